//! What differs in a browser, where nothing may wait. Errors arrive in later tasks, and settle statuses there.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use wasm_bindgen_futures::js_sys::{Function, Reflect, global};
use wasm_bindgen_futures::spawn_local;
use wasm_bindgen_futures::wasm_bindgen::{JsCast, JsValue};

use super::batch::Batcher;
use super::gpu::{Gpu, refusal};
use super::status::{Dependencies, Promise, Status};
use super::{Buffer, Device, DeviceInfo, DeviceOptions, Shader};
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

/// Whether the browser's WGSL has `subgroup_id`, which came later than subgroups and which wgpu doesn't ask about.
pub(super) fn numbers_subgroups() -> bool {
    let get = |object: &JsValue, name: &str| Reflect::get(object, &name.into()).ok();
    let ask = || {
        let features = get(&get(&get(&global().into(), "navigator")?, "gpu")?, "wgslLanguageFeatures")?;
        let has: Function = get(&features, "has")?.dyn_into().ok()?;
        has.call1(&features, &JsValue::from("subgroup_id")).ok()?.as_bool()
    };
    ask().unwrap_or(false)
}

impl Status {
    /// Settles it with the outcome of a task.
    pub fn settle_later(&self, outcome: impl Future<Output = Result<()>> + 'static) {
        let status = self.clone();
        spawn_local(async move { status.settle(outcome.await) });
    }
}

impl Gpu {
    /// The browser has nothing to say yet. A buffer or a mapping that failed shows in the status of its batch.
    pub fn scoped<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        self.ensure_alive().map(|()| calls())
    }

    /// Runs wgpu calls, whose errors settle `status` later.
    pub fn tracked<T>(&self, status: &Status, calls: impl FnOnce() -> T) -> Result<T> {
        let (value, outcome) = self.with_outcome(calls)?;
        status.settle_later(outcome);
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

    /// Runs the calls that compile a shader. A mistake in it settles the dependencies later.
    pub fn compiling<T>(
        &self,
        shader: &Shader,
        module_text: &str,
        calls: impl FnOnce(&mut Option<wgpu::ShaderModule>) -> T,
    ) -> Result<(T, Dependencies)> {
        let (mut module, name, status) = (None, shader.name, Status::default());
        let (user, length) = (shader.user.clone(), module_text.len());
        let (value, outcome) = self.with_outcome(|| calls(&mut module))?;
        status.settle_later(async move {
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
            Err(user.map_or_else(
                || error!(Shader, "the {name} shader does not compile: {message}"),
                |user| user.explain(length, message, &offsets),
            ))
        });
        Ok((value, Dependencies::from(&status)))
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
        let (device, submitted, done) =
            (self.clone(), self.compute_owed().and(self.flush()), Promise(Status::default()));
        let (unreported, finished) = (std::mem::take(&mut *self.0.unreported.lock()), Dependencies::from(&done.0));
        self.0.gpu.queue.on_submitted_work_done(move || done.0.settle(Ok(())));
        async move {
            submitted?;
            for dependencies in unreported.dependencies() {
                let _ = dependencies.clone().outcome().await;
            }
            let outcome = finished.outcome().await;
            device.0.gpu.ensure_alive().and(outcome).and_then(|()| unreported.report())
        }
    }
}

/// Mapped memory is outside the module's, so the browser's own staging saves two copies.
pub(super) fn upload(
    device: &Device,
    batcher: &mut Batcher,
    buffer: &Buffer,
    start: u64,
    mut data: &[u8],
) -> Result<()> {
    // A queue write would run ahead of the batch. A refusal is no fault of this upload.
    let _ = batcher.submit(device);
    let (gpu, status) = (&device.0.gpu, Status::default());
    gpu.tracked(&status, || {
        for part in buffer.locate(start..start + data.len() as u64) {
            let length = part.length() as usize;
            let (words, rest) = data[..length].split_at(length - length % 4);
            data = &data[length..];
            gpu.queue.write_buffer(&part.buffer, part.bytes.start, words);
            if !rest.is_empty() {
                let last: [u8; 4] = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
                gpu.queue.write_buffer(&part.buffer, part.bytes.start + words.len() as u64, &last);
            }
        }
    })?;
    buffer.poison().mark(&crate::layout::ByteSet::all(), &Dependencies::from(&status));
    device.0.unreported.lock().watch(&status, buffer.creation().clone());
    Ok(())
}
