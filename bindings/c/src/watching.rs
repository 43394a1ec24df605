//! Capturing and timing what a function of the caller's does, and a device's counters.

use std::ffi::{CStr, c_char, c_void};

use ndgpu::{Recording, Result};

use crate::device::ndgpu_device;
use crate::handle::{get, handle};
use crate::pointer::{create, give, text, write_text};
use crate::status::{NDGPU_OK, guard, invalid, ndgpu_last_error, ndgpu_status};

/// Operations that can be run again with no planning and no allocation.
pub struct ndgpu_recording;
handle!(ndgpu_recording => Recording);

/// Calls ndgpu, and returns NDGPU_OK or the code of the call that failed, which is passed on.
pub type ndgpu_work = Option<unsafe extern "C" fn(context: *mut c_void) -> ndgpu_status>;

unsafe fn call(work: ndgpu_work, context: *mut c_void, status: &mut ndgpu_status) -> Result<()> {
    *status = work.ok_or_else(|| invalid("`work` is null"))?(context);
    match *status {
        NDGPU_OK => Ok(()),
        _ => Err(invalid(format!("`work` failed: {}", CStr::from_ptr(ndgpu_last_error()).to_string_lossy()))),
    }
}

fn first_failure(first: ndgpu_status, second: ndgpu_status) -> ndgpu_status {
    if first == NDGPU_OK { second } else { first }
}

/// Calls `work(context)`, and records what this thread does on the device meanwhile. It must read no array and draw
/// no random numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_device_capture(
    device: *mut ndgpu_device,
    work: ndgpu_work,
    context: *mut c_void,
    out: *mut *mut ndgpu_recording,
) -> ndgpu_status {
    let mut status = NDGPU_OK;
    let own = create(out, || Ok(get(device, "device")?.capture(|| call(work, context, &mut status))?.0));
    first_failure(status, own)
}

/// Queues the operations again. They read the same arrays as they are now, and write the same arrays.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_recording_replay(recording: *mut ndgpu_recording) -> ndgpu_status {
    guard(|| get(recording, "recording")?.replay())
}

/// Calls `work(context)`, and writes a table of the time that each kernel took, as `snprintf` would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_device_time_kernels(
    device: *mut ndgpu_device,
    work: ndgpu_work,
    context: *mut c_void,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> ndgpu_status {
    let mut status = NDGPU_OK;
    let own = guard(|| {
        let (timings, ()) = get(device, "device")?.time_kernels(|| call(work, context, &mut status))?;
        write_text(&timings.to_string(), buffer, capacity, length)
    });
    first_failure(status, own)
}

/// One of the device's counters: "bytes_in_use", "peak_bytes_in_use", "bytes_pooled", "buffers_created",
/// "shaders_compiled", "dispatches" or "submissions".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_device_stat(
    device: *mut ndgpu_device,
    key: *const c_char,
    out: *mut u64,
) -> ndgpu_status {
    give(out, || {
        let (stats, key) = (get(device, "device")?.stats(), text(key, "key")?);
        let found = stats.by_name().find(|&(name, _)| name == key).map(|(_, value)| value);
        let names = || stats.by_name().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        found.ok_or_else(|| invalid(format!("unknown key {key:?}; the keys are {}", names())))
    })
}
