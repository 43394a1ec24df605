//! A wgpu device whose failures come back as errors.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::pace::{self, Pace};
use super::process;
use crate::error::{Error, Result, ensure, error};

pub(super) type Turn = Option<ReentrantMutexGuard<'static, ()>>;

/// Takes this thread's turn at GL, where wgpu panics if a thread waits long for the context.
/// It must be taken before any other lock.
pub(super) fn serialize(is_gl: bool) -> Turn {
    static GL: ReentrantMutex<()> = ReentrantMutex::new(());
    is_gl.then(|| GL.lock())
}

/// A value that holds wgpu objects, and so needs a turn at GL to be dropped.
pub(super) struct Serialized<T> {
    value: Option<T>,
    is_gl: bool,
}

impl<T> Serialized<T> {
    pub fn new(value: T, is_gl: bool) -> Self {
        Self { value: Some(value), is_gl }
    }
}

impl<T> Deref for Serialized<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("only drop takes the value")
    }
}

impl<T> Drop for Serialized<T> {
    fn drop(&mut self) {
        if process::is_forked() {
            return std::mem::forget(self.value.take());
        }
        let _turn = serialize(self.is_gl);
        self.value = None;
    }
}

pub(super) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub is_gl: bool,
    pub pace: Pace,
    lost: Arc<OnceLock<Error>>,
    /// Whether nothing outside ndgpu has seen the device or its buffers.
    is_private: AtomicBool,
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // This empties wgpu's list of buffers, which it would otherwise go through as each one is dropped.
        if cfg!(not(target_family = "wasm")) && *self.is_private.get_mut() && self.wait(None).is_ok() {
            let _ = self.unwinding(|| self.device.destroy());
        }
    }
}

fn lost(cause: &str) -> Error {
    error!(DeviceLost, "the device was lost, and its arrays with it: {cause}")
}

pub(super) fn out_of_memory() -> Error {
    error!(OutOfMemory, "the device is out of memory")
}

pub(super) fn refusal(cause: &wgpu::Error) -> Error {
    if let wgpu::Error::OutOfMemory { .. } = cause {
        return out_of_memory();
    }
    // wgpu spreads an error's causes over several indented lines.
    error!(
        Device,
        "the device refused some work: {}",
        cause.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
    )
}

impl Gpu {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let is_gl = device.adapter_info().backend == wgpu::Backend::Gl;
        Self { is_gl, device, queue, pace: Pace::default(), lost: Arc::default(), is_private: false.into() }
    }

    /// Only for a device of our own. On an application's, the loss shows when a readback fails.
    pub fn take_charge(&self) {
        self.is_private.store(true, Ordering::Relaxed);
        let loss = self.lost.clone();
        self.device.set_device_lost_callback(move |reason, message| {
            loss.get_or_init(|| lost(format!("{reason:?} {message}").trim()));
        });
    }

    /// Notes that the application is given the device, or something that needs it.
    pub fn expose(&self) -> &Self {
        self.is_private.store(false, Ordering::Relaxed);
        self
    }

    pub fn ensure_alive(&self) -> Result<()> {
        process::ensure_not_forked()?;
        ensure!(!process::is_exiting(), DeviceLost, "the process is exiting");
        self.lost.get().cloned().map_or(Ok(()), Err)
    }

    /// Runs wgpu calls inside error scopes, which belong to this thread.
    #[cfg(not(target_family = "wasm"))]
    pub fn scoped<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        self.ensure_alive()?;
        let [outer, middle, inner] = [Internal, Validation, OutOfMemory].map(|kind| self.device.push_error_scope(kind));
        let value = self.unwinding(calls);
        let errors = [inner, middle, outer].map(|scope| pollster::block_on(scope.pop()));
        self.ensure_alive()?;
        errors.into_iter().flatten().next().map_or(value, |cause| Err(refusal(&cause)))
    }

    /// Runs wgpu calls, and settles `status` if they succeed.
    #[cfg(not(target_family = "wasm"))]
    pub fn tracked<T>(&self, status: &super::status::Status, calls: impl FnOnce() -> T) -> Result<T> {
        self.scoped(calls).inspect(|_| status.settle(Ok(())))
    }

    /// wgpu panics when it finds that a device is gone.
    fn unwinding<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(calls)).map_err(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("wgpu panicked");
            self.lose(cause)
        })
    }

    /// Fails all further use, and gives the error.
    pub fn lose(&self, cause: &str) -> Error {
        self.lost.get_or_init(|| lost(cause)).clone()
    }

    /// A shader of our own over one storage buffer, outside the cache and the counts.
    pub fn small_kernel(
        &self,
        label: &str,
        source: &str,
        buffer: &wgpu::Buffer,
    ) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
        let (device, label, source) = (&self.device, Some(label), wgpu::ShaderSource::Wgsl(source.into()));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        let layout = &pipeline.get_bind_group_layout(0);
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries });
        (pipeline, bind_group)
    }

    /// Runs the callbacks of finished work, without waiting.
    pub fn poll(&self) -> Result<()> {
        self.drive(wgpu::PollType::Poll)
    }

    /// Waits for one submission, or for all of them.
    pub fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.drive(wgpu::PollType::Wait { submission_index: submission, timeout: None })
    }

    fn drive(&self, how: wgpu::PollType) -> Result<()> {
        let _turn = serialize(self.is_gl);
        self.ensure_alive()?;
        let start = pace::now();
        let status = self.unwinding(|| self.device.poll(how))?;
        if cfg!(not(target_family = "wasm")) {
            self.pace.waited(pace::now() - start);
        }
        self.ensure_alive()?;
        status.map(drop).map_err(|cause| error!(Device, "waiting for the device failed: {cause}"))
    }

    pub fn create_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor { label: Some("ndgpu"), size, usage, mapped_at_creation };
        self.scoped(|| self.device.create_buffer(&descriptor))
    }

    /// Submits what `prepare` encodes, and waits for the bytes that `source` then holds at `offset`.
    pub fn read_now<const N: usize>(
        &self,
        source: &wgpu::Buffer,
        offset: u64,
        prepare: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<[u8; N]> {
        let staging = self.create_buffer(N as u64, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)?;
        let (sender, mapped) = std::sync::mpsc::channel();
        let submission = self.scoped(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            prepare(&mut encoder);
            encoder.copy_buffer_to_buffer(source, offset, &staging, 0, N as u64);
            let submission = self.queue.submit([encoder.finish()]);
            staging.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
            submission
        })?;
        self.wait(submission)?;
        // Another thread's poll may be the one that runs the callback.
        let view = mapped.recv().ok().and_then(|_| staging.get_mapped_range(..).ok());
        view.and_then(|view| view.first_chunk().copied()).ok_or_else(|| lost("a buffer could not be mapped"))
    }
}

#[cfg(test)]
mod tests {
    use crate::{DType, Device, ErrorKind};

    /// A real loss can't be staged, so a callback that `poll` runs panics in its place.
    #[test]
    fn a_panic_in_poll_is_a_lost_device() {
        let device = Device::options().open().unwrap();
        let ones = device.ones(&[4], DType::F32).unwrap();
        let pending = ones.read::<f32>().unwrap();
        device.wgpu_queue().on_submitted_work_done(|| panic!("Parent device is {}", "lost"));
        let errors =
            [device.synchronize().unwrap_err(), pending.wait().unwrap_err(), ones.to_vec::<f32>().unwrap_err()];
        for error in errors {
            assert!(error.kind() == ErrorKind::DeviceLost && error.to_string().contains("Parent device"), "{error}");
        }
        assert_eq!(Device::options().open().unwrap().ones(&[], DType::F32).unwrap().item(), Ok(1.0f32));
    }
}
