//! Host memory that a device reads and writes where it lies.
//!
//! Only adapters that share the host's memory import it. A discrete GPU would fetch each operand over its bus at every
//! use, which is far slower than one copy.

#[cfg(any(target_os = "linux", windows))]
mod vulkan;

use std::ops::Range;

use super::gpu::Serialized;
use super::{Device, DeviceKind, Profile};
use crate::error::Result;
#[cfg(any(target_os = "linux", windows))]
use vulkan as backend;

#[cfg(not(any(target_os = "linux", windows)))]
mod backend {
    pub fn open(_: &wgpu::Adapter, _: &wgpu::DeviceDescriptor) -> Option<(wgpu::Device, wgpu::Queue)> {
        None
    }

    pub unsafe fn import(_: &wgpu::Device, _: *mut u8, _: u64) -> Option<wgpu::Buffer> {
        None
    }
}

/// Memory is imported in whole pages. No system has smaller ones, so rounding to these reaches nothing unmapped.
const PAGE: usize = 4096;

fn may_import(kind: DeviceKind, profile: Profile) -> bool {
    matches!(kind, DeviceKind::Integrated | DeviceKind::Software) && profile != Profile::Portable
}

/// Opens a device that can import memory, if this adapter can and should.
pub(super) fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
    kind: DeviceKind,
    profile: Profile,
) -> Option<(wgpu::Device, wgpu::Queue)> {
    may_import(kind, profile).then(|| backend::open(adapter, descriptor))?
}

/// A buffer over the pages that hold some of the host's bytes. Dropping it ends the device's access to them.
pub(crate) struct Import {
    device: Device,
    buffer: Serialized<wgpu::Buffer>,
    /// Where the first of those bytes lies in the buffer.
    pub offset: u64,
}

impl Import {
    /// `None` if the device can't import them.
    ///
    /// # Safety
    ///
    /// The bytes must stay allocated while it lives. Work that is queued on its buffer may write only bytes that the
    /// caller may write, and must be [waited for](Self::wait) before the host uses them again.
    pub unsafe fn new(device: &Device, bytes: Range<*mut u8>) -> Option<Self> {
        let (gpu, offset) = (&device.0.gpu, bytes.start.addr() % PAGE);
        let size = (offset + (bytes.end.addr() - bytes.start.addr())).checked_next_multiple_of(PAGE)? as u64;
        if !may_import(device.info().kind, device.profile()) || size > device.limits().max_buffer_size {
            return None;
        }
        // SAFETY: these are the pages that hold the caller's bytes.
        let import = || unsafe { backend::import(&gpu.device, bytes.start.wrapping_sub(offset), size) };
        let buffer = Serialized::new(gpu.scoped(import).ok()??, gpu.is_gl);
        Some(Self { device: device.clone(), buffer, offset: offset as u64 })
    }

    pub fn buffer(&self) -> wgpu::Buffer {
        self.buffer.clone()
    }

    /// Waits until the device has done with the bytes, and the host can see what it wrote. Work on an application's
    /// buffer, as this one counts, has always been submitted.
    pub fn wait(&self) -> Result<()> {
        let gpu = &self.device.0.gpu;
        let barrier = gpu.scoped(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let to_host = wgpu::BufferTransition { buffer: &*self.buffer, state: wgpu::BufferUses::MAP_READ };
            encoder.transition_resources([to_host].into_iter(), std::iter::empty());
            gpu.queue.submit([encoder.finish()])
        });
        // If the barrier is refused, earlier work may still be running.
        gpu.wait(barrier.clone().ok().flatten()).and(barrier.map(drop))
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        let gpu = &self.device.0.gpu;
        // A device that is lost touches nothing.
        let _ = gpu.scoped(|| self.buffer.destroy()).and_then(|()| gpu.poll());
    }
}
