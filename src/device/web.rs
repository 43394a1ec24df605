//! What differs in a browser, where nothing may wait. Errors arrive in later tasks, and settle verdicts there.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use wasm_bindgen_futures::spawn_local;

use super::gpu::{Gpu, refusal};
use super::pipeline::{Explain, Shader};
use super::verdict::{Doubts, Promise, Verdict};
use super::{Buffer, Device, DeviceInfo, DeviceOptions, Recorder};
use crate::error::{Error, Result, error};

type Outcome = Pin<Box<dyn Future<Output = Result<()>>>>;

pub(super) fn cannot_wait() -> Error {
    error!(Device, "a browser cannot wait for the device; use the async form")
}

/// Finishes work that turns out to need no waiting.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => Err(cannot_wait()),
    }
}

impl Verdict {
    /// Settles it with the outcome of a task.
    pub fn settle_later(&self, outcome: impl Future<Output = Result<()>> + 'static) {
        let verdict = self.clone();
        spawn_local(async move { verdict.settle(outcome.await) });
    }
}

impl Gpu {
    /// The browser has nothing to say yet. A buffer or a mapping that failed shows in the verdict of its batch.
    pub fn scoped<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        self.ensure_alive().map(|()| calls())
    }

    /// Runs wgpu calls, whose errors settle `verdict` later.
    pub fn judged<T>(&self, verdict: &Verdict, calls: impl FnOnce() -> T) -> Result<T> {
        let (value, outcome) = self.with_outcome(calls)?;
        verdict.settle_later(outcome);
        Ok(value)
    }

    fn with_outcome<T>(&self, calls: impl FnOnce() -> T) -> Result<(T, Outcome)> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        self.ensure_alive()?;
        let [outer, middle, inner] = [Internal, Validation, OutOfMemory].map(|kind| self.device.push_error_scope(kind));
        let value = calls();
        let errors = [inner, middle, outer].map(wgpu::ErrorScopeGuard::pop);
        let outcome = async move {
            for error in errors {
                error.await.map_or(Ok(()), |cause| Err(refusal(&cause)))?;
            }
            Ok(())
        };
        Ok((value, Box::pin(outcome)))
    }

    /// Runs the calls that compile a shader. A mistake in it settles the doubts later.
    pub fn compiling<T>(
        &self,
        (shader, explain): (&Shader, Option<Explain>),
        calls: impl FnOnce(&mut Option<wgpu::ShaderModule>) -> T,
    ) -> Result<(T, Doubts)> {
        let (mut module, name, verdict) = (None, shader.name, Verdict::default());
        let (value, outcome) = self.with_outcome(|| calls(&mut module))?;
        verdict.settle_later(async move {
            let Err(cause) = outcome.await else { return Ok(()) };
            let Some(module) = module else { return Err(cause) };
            let messages = module.get_compilation_info().await.messages;
            let is_error =
                |message: &wgpu::CompilationMessage| message.message_type == wgpu::CompilationMessageType::Error;
            let Some(first) = messages.iter().position(is_error) else {
                return Err(error!(Shader, "the {name} shader does not compile: {cause}"));
            };
            // The notes that follow an error point at more places that it concerns.
            let offsets: Vec<_> =
                messages[first..].iter().filter_map(|note| Some(note.location?.offset as usize)).collect();
            let message = messages[first].message.trim();
            Err(explain.map_or_else(
                || error!(Shader, "the {name} shader does not compile: {message}"),
                |explain| explain(message, &offsets),
            ))
        });
        Ok((value, Doubts::from(&verdict)))
    }
}

impl DeviceOptions {
    /// Opens a new device on the adapter that the browser chooses.
    pub async fn open_async(&self, power_preference: wgpu::PowerPreference) -> Result<Device> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() });
        let adapter = adapter.await.map_err(|_| {
            error!(Device, "the browser has WebGPU but offers no adapter: the GPU may be blocked, or acceleration off")
        })?;
        let info = DeviceInfo::new(&adapter.get_info(), adapter.features());
        let request = adapter.request_device(&self.descriptor(&adapter)?);
        let (device, queue) = request.await.map_err(|cause| error!(Device, "cannot open {info}: {cause}"))?;
        let gpu = Gpu::new(device, queue);
        gpu.take_charge();
        self.finish(gpu, info)
    }
}

impl Device {
    /// Sends the recorded work to the queue at the call. The future is ready when that work is done, and gives
    /// the first failure that no read has reported.
    ///
    /// Recording never waits in a browser, so a long loop awaits this for back-pressure.
    pub fn synchronize_async(&self) -> impl Future<Output = Result<()>> + use<> {
        let (device, submitted, done) = (self.clone(), self.flush(), Promise(Verdict::default()));
        let (unreported, finished) = (std::mem::take(&mut *self.0.unreported.lock()), Doubts::from(&done.0));
        self.0.gpu.queue.on_submitted_work_done(move || done.0.settle(Ok(())));
        async move {
            submitted?;
            for doubts in unreported.doubts() {
                let _ = doubts.clone().outcome().await;
            }
            let outcome = finished.outcome().await;
            device.0.gpu.ensure_alive().and(outcome).and_then(|()| unreported.report())
        }
    }
}

impl Recorder<'_> {
    /// Writes `data` at the start of `buffer`. The rest of its last word is overwritten too.
    ///
    /// Mapped memory is outside the module's, so the browser's own staging saves two copies.
    pub fn upload(&mut self, buffer: &std::sync::Arc<Buffer>, data: &[u8]) -> Result<()> {
        // A queue write would run ahead of the batch. A refusal is no fault of this upload.
        let _ = self.submit();
        let (gpu, verdict) = (&self.device().0.gpu, Verdict::default());
        let (words, rest) = data.split_at(data.len() - data.len() % 4);
        gpu.judged(&verdict, || {
            gpu.queue.write_buffer(&buffer.raw(), 0, words);
            if !rest.is_empty() {
                let last: [u8; 4] = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
                gpu.queue.write_buffer(&buffer.raw(), words.len() as u64, &last);
            }
        })?;
        buffer.poison().mark(&crate::layout::ByteSet::all(), &Doubts::from(&verdict));
        self.device().0.unreported.lock().watch(&verdict, buffer.creation().clone());
        self.tape_upload(buffer, data);
        Ok(())
    }
}
