//! Devices.

use std::ffi::c_char;
use std::fmt::Display;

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

/// Writes a fact about the device as `snprintf` would: cut to `capacity` bytes with the zero at the end. `length`,
/// unless it is NULL, receives the whole length without the zero.
///
/// The keys are "name", "backend", "kind", "driver" and "profile"; and, as decimal numbers, "native_f64" (0 or 1),
/// "subgroup_size" (the greatest, or 0 if unknown), "memory" (in bytes, or 0 if unknown), "max_memory",
/// "max_buffer_size", "max_binding_size", "max_bindings", "max_workgroups", "max_workgroup_size" and
/// "max_workgroup_memory".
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
        let (key, info, limits) = (text(key, "key")?, device.info(), device.limits());
        let facts: [(&str, &dyn Display); 15] = [
            ("name", &info.name),
            ("backend", &info.backend.name()),
            ("kind", &info.kind),
            ("driver", &info.driver),
            ("profile", &device.profile().name()),
            ("native_f64", &u8::from(device.has_native_f64())),
            ("subgroup_size", &info.subgroup_size.map_or(0, |(_, greatest)| greatest)),
            ("memory", &info.memory.unwrap_or(0)),
            ("max_memory", &limits.max_memory),
            ("max_buffer_size", &limits.max_buffer_size),
            ("max_binding_size", &limits.max_binding_size),
            ("max_bindings", &limits.max_bindings),
            ("max_workgroups", &limits.max_workgroups),
            ("max_workgroup_size", &limits.max_workgroup_size),
            ("max_workgroup_memory", &limits.max_workgroup_memory),
        ];
        let unknown = || invalid(format!("unknown key {key:?}; use {}", facts.map(|(key, _)| key).join(", ")));
        let (_, value) = facts.iter().find(|(known, _)| *known == key).ok_or_else(unknown)?;
        write_text(&value.to_string(), buffer, capacity, length)
    })
}

/// Submits the queued work, without waiting for it.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_device_flush(device: *mut ndgpu_device) -> ndgpu_status {
    guard(|| get(device, "device")?.flush())
}

/// Gives the driver back the buffers that are kept for reuse.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_device_free_unused_memory(device: *mut ndgpu_device) -> ndgpu_status {
    guard(|| get(device, "device")?.free_unused_memory())
}

/// Waits for the queued work, and returns the first fault on the device that no read has reported.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_device_synchronize(device: *mut ndgpu_device) -> ndgpu_status {
    guard(|| get(device, "device")?.synchronize())
}
