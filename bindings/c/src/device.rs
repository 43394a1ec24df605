//! Devices.

use std::ffi::c_char;

use ndgpu::{Device, DeviceOptions, Result};

use crate::handle::{get, handle};
use crate::pointer::{create, give, list, text, write_text};
use crate::status::{guard, invalid, ndgpu_status};

/// An open GPU or software adapter.
pub struct ndgpu_device;
handle!(ndgpu_device => Device);

/// The process's shared device, which NDGPU_BACKEND and NDGPU_DEVICE choose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_default_device(out: *mut *mut ndgpu_device) -> ndgpu_status {
    #[expect(clippy::redundant_closure, reason = "messages name the function that holds the closure")]
    create(out, || ndgpu::default_device())
}

/// Opens a new device, whose arrays don't mix with another's. Each option is one of "backend=NAME",
/// "device=INDEX_OR_NAME", "profile=NAME" and "fusion=0" or 1, and wins over the NDGPU_ variable of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_device_open(
    options: *const *const c_char,
    count: usize,
    out: *mut *mut ndgpu_device,
) -> ndgpu_status {
    create(out, || {
        let mut options = list(options, count, "options")?.iter();
        options.try_fold(Device::options(), |so_far, &option| with_option(so_far, text(option, "options")?))?.open()
    })
}

fn with_option(options: DeviceOptions, option: &str) -> Result<DeviceOptions> {
    match option.split_once('=') {
        Some(("backend", name)) => Ok(options.backend(name.parse()?)),
        Some(("device", index_or_name)) => Ok(options.device(index_or_name)),
        Some(("profile", name)) => Ok(options.profile(name.parse()?)),
        Some(("fusion", switch @ ("0" | "1"))) => Ok(options.fusion(switch == "1")),
        _ => Err(invalid(format!("unknown option {option:?}; use backend=, device=, profile=, fusion=0 or fusion=1"))),
    }
}

/// How many devices a backend has: "auto", "vulkan", "metal", "dx12", "gl" or "cpu".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_device_count(backend: *const c_char, out: *mut usize) -> ndgpu_status {
    give(out, || Ok(ndgpu::devices(text(backend, "backend")?.parse()?).len()))
}

/// Writes the device's "name", "backend" or "profile" as `snprintf` would: cut to `capacity` bytes with the zero at
/// the end. `length`, unless it is NULL, receives the whole length without the zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_device_info(
    device: *mut ndgpu_device,
    key: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> ndgpu_status {
    guard(|| {
        let device = get(device, "device")?;
        let value = match text(key, "key")? {
            "name" => device.info().name.as_str(),
            "backend" => device.info().backend.name(),
            "profile" => device.profile().name(),
            key => return Err(invalid(format!("unknown key {key:?}; use name, backend or profile"))),
        };
        write_text(value, buffer, capacity, length)
    })
}

/// Submits the queued work, without waiting for it.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_device_flush(device: *mut ndgpu_device) -> ndgpu_status {
    guard(|| get(device, "device")?.flush())
}

/// Waits for the queued work.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_device_synchronize(device: *mut ndgpu_device) -> ndgpu_status {
    guard(|| get(device, "device")?.synchronize())
}
