//! How much memory an adapter has, which wgpu doesn't tell.

use super::{DeviceInfo, DeviceKind};

/// The most that arrays may take. A device that shares the host's memory may have more than its adapter tells.
pub(super) fn ceiling(info: &DeviceInfo) -> u64 {
    // Where nothing tells, this still refuses absurd sizes at once, and the driver refuses the rest.
    const UNKNOWN: u64 = 256 << 30;
    if info.kind == DeviceKind::Discrete { info.memory } else { of_host() }.unwrap_or(UNKNOWN)
}

#[cfg(unix)]
fn of_host() -> Option<u64> {
    // SAFETY: `sysconf` only reads a setting of the system's.
    let [pages, page] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    u64::try_from(pages).ok()?.checked_mul(page.try_into().ok()?)
}

#[cfg(not(unix))]
fn of_host() -> Option<u64> {
    None
}

/// The bytes of the adapter's own memory, or of the host's that it may use, where the backend tells.
pub(super) fn of_adapter(adapter: &wgpu::Adapter) -> Option<u64> {
    on_vulkan(adapter).or_else(|| on_dx12(adapter)).filter(|&bytes| bytes > 0)
}

#[cfg(any(windows, target_os = "linux", target_os = "android"))]
fn on_vulkan(adapter: &wgpu::Adapter) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    // SAFETY: the handles are only queried, while the guard keeps them alive.
    let properties = unsafe {
        let raw = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        raw.shared_instance().raw_instance().get_physical_device_memory_properties(raw.raw_physical_device())
    };
    let heaps = properties.memory_heaps_as_slice().iter();
    heaps.filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0).map(|heap| heap.size).max()
}

#[cfg(not(any(windows, target_os = "linux", target_os = "android")))]
fn on_vulkan(_: &wgpu::Adapter) -> Option<u64> {
    None
}

#[cfg(windows)]
fn on_dx12(adapter: &wgpu::Adapter) -> Option<u64> {
    // SAFETY: the adapter is only queried, while the guard keeps it alive.
    let description = unsafe { adapter.as_hal::<wgpu::hal::api::Dx12>()?.raw_adapter().GetDesc2() }.ok()?;
    let is_discrete = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
    Some(if is_discrete { description.DedicatedVideoMemory } else { description.SharedSystemMemory } as u64)
}

#[cfg(not(windows))]
fn on_dx12(_: &wgpu::Adapter) -> Option<u64> {
    None
}
