//! Opening a device, from choices in code and in the environment.

use std::io::IsTerminal;
use std::str::FromStr;
use std::sync::Arc;

use parking_lot::Mutex;

use super::adapter::{adapters, devices};
use super::batch::Batcher;
use super::choose::{Terminal, Wanted, choose, none_found};
use super::gpu::{Gpu, Serialized, serialize};
use super::pool::Pool;
use super::profile::WIDE_FEATURES;
use super::queue::Engine;
use super::receipt::Receipts;
use super::{Backend, Device, DeviceInfo, Limits, Profile, Shared, TuningChoices, import, process, tuning_file};
use crate::error::{Error, Result, ensure, error};

/// How to choose and configure a device. What is left unset comes from the environment.
///
/// ```
/// use ndgpu::{Backend, Device, Profile};
/// let device = Device::options().backend(Backend::Auto).index(0).profile(Profile::Portable).open()?;
/// assert!(!device.has_native_f64());
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// [`open`](Self::open) returns [`Device`](crate::ErrorKind::Device) if the backend has no adapter or the driver
/// refuses it, and [`Value`](crate::ErrorKind::Value) if an environment variable has a value that it doesn't know.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DeviceOptions {
    backend: Option<Backend>,
    wanted: Option<Wanted>,
    interactive: bool,
    profile: Option<Profile>,
    fusion: Option<bool>,
    checks: Option<bool>,
    small_size: Option<usize>,
    avoids_subgroups: bool,
    caps: Option<Limits>,
    choices: Option<TuningChoices>,
}

/// A variable's value, unless it is unset or blank.
pub(super) fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn setting<T: FromStr<Err = Error> + Default>(in_code: Option<T>, name: &str) -> Result<T> {
    match (in_code, variable(name)) {
        (Some(value), _) => Ok(value),
        (None, Some(text)) => text.parse().map_err(|error: Error| error.during(name)),
        (None, None) => Ok(T::default()),
    }
}

fn switch(in_code: Option<bool>, name: &str) -> Result<Option<bool>> {
    match (in_code, variable(name).map(|value| value.to_lowercase()).as_deref()) {
        (Some(_), _) | (_, None) => Ok(in_code),
        (_, Some("1" | "on" | "true")) => Ok(Some(true)),
        (_, Some("0" | "off" | "false")) => Ok(Some(false)),
        (_, Some(other)) => Err(error!(Value, "{name}: {other:?} is neither 0 nor 1")),
    }
}

impl DeviceOptions {
    /// Looks among this backend's devices, in place of `NDGPU_BACKEND`.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// Takes this index in the backend's list, in place of `NDGPU_DEVICE`.
    /// One that doesn't exist gives a warning and the first device.
    pub fn index(self, index: usize) -> Self {
        Self { wanted: Some(Wanted::Index(index)), ..self }
    }

    /// Takes the first device whose name contains this, in any letter case, in place of `NDGPU_DEVICE`.
    pub fn name(self, part: &str) -> Self {
        Self { wanted: Some(Wanted::Name(part.into())), ..self }
    }

    /// Takes an index or part of a name, read as `NDGPU_DEVICE` is.
    pub fn device(self, index_or_name: &str) -> Self {
        Self { wanted: Some(Wanted::IndexOrName(index_or_name.into())), ..self }
    }

    /// Lists the devices and asks when the choice is missing or invalid, if standard input is a terminal.
    pub fn interactive(self, interactive: bool) -> Self {
        Self { interactive, ..self }
    }

    /// Uses this profile, in place of `NDGPU_PROFILE`.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Sets whether elementwise operations are deferred and fused, in place of `NDGPU_FUSION`. Left alone, they are,
    /// but small work gets a fused kernel only once it has recurred often enough to repay the compiling.
    pub fn fusion(self, fusion: bool) -> Self {
        Self { fusion: Some(fusion), ..self }
    }

    /// Sets whether all of ndgpu's own shaders keep wgpu's run-time checks, in place of `NDGPU_CHECKS`. By default they
    /// do so only in a debug build. Users' shaders always keep them.
    pub fn checks(self, checks: bool) -> Self {
        Self { checks: Some(checks), ..self }
    }

    /// Makes arrays of this many elements fuse as large ones do. It is for tests.
    #[doc(hidden)]
    pub fn small_size(self, elements: usize) -> Self {
        Self { small_size: Some(elements), ..self }
    }

    /// Keeps kernels from using subgroups, which must change no result. It is for tests.
    #[doc(hidden)]
    pub fn without_subgroups(self) -> Self {
        Self { avoids_subgroups: true, ..self }
    }

    /// Lowers each limit to at most that in `caps`. Start from [`Limits::UNLIMITED`].
    pub fn cap_limits(self, caps: Limits) -> Self {
        Self { caps: Some(caps), ..self }
    }

    /// Uses these parameters, in place of the adapter's tuning file. A browser keeps the built-in ones.
    #[doc(hidden)]
    pub fn tuning(self, choices: TuningChoices) -> Self {
        Self { choices: Some(choices), ..self }
    }

    /// Opens a new device. Its arrays don't mix with another's, even on the same adapter.
    pub fn open(&self) -> Result<Device> {
        ensure!(cfg!(not(target_family = "wasm")), Device, "a browser cannot wait for a device; use open_async");
        process::ensure_not_forked()?;
        let backend = setting(self.backend, "NDGPU_BACKEND")?;
        let listed = devices(backend);
        if listed.is_empty() {
            return Err(none_found(backend, &devices(Backend::Auto)));
        }
        let wanted = self.wanted.clone().or_else(|| variable("NDGPU_DEVICE").map(Wanted::IndexOrName));
        let index = if self.interactive && std::io::stdin().is_terminal() {
            let terminal = Terminal { input: &mut std::io::stdin().lock(), output: &mut std::io::stderr() };
            choose(&listed, wanted.as_ref(), Some(terminal))
        } else {
            choose(&listed, wanted.as_ref(), None)
        };

        let adapter = adapters(backend)[index];
        let descriptor = self.descriptor(&adapter.raw)?;
        let _turn = serialize(adapter.info.backend == Backend::Gl);
        let (device, queue) =
            import::open(&adapter.raw, &descriptor, adapter.info.kind, setting(self.profile, "NDGPU_PROFILE")?)
                .map_or_else(|| pollster::block_on(adapter.raw.request_device(&descriptor)), Ok)
                .map_err(|cause| error!(Device, "cannot open {}: {cause}", adapter.info))?;
        let gpu = Gpu::new(device, queue);
        gpu.take_charge();
        self.finish(gpu, adapter.info.clone())
    }

    pub(super) fn descriptor(&self, adapter: &wgpu::Adapter) -> Result<wgpu::DeviceDescriptor<'static>> {
        let mut descriptor = wgpu::DeviceDescriptor { label: Some("ndgpu"), ..Default::default() };
        if setting(self.profile, "NDGPU_PROFILE")? == Profile::Portable {
            descriptor.required_limits = descriptor.required_limits.or_worse_values_from(&adapter.limits());
        } else {
            descriptor.required_features = Device::wanted_features(adapter);
            descriptor.required_limits = Device::wanted_limits(adapter);
        }
        Ok(descriptor)
    }

    /// Like [`Device::from_wgpu`], with this profile, fusion and limits.
    pub fn wrap(&self, device: wgpu::Device, queue: wgpu::Queue) -> Result<Device> {
        let info = DeviceInfo::new(&device.adapter_info(), device.features());
        self.finish(Gpu::new(device, queue), info)
    }

    pub(super) fn finish(&self, gpu: Gpu, info: DeviceInfo) -> Result<Device> {
        let _turn = serialize(gpu.is_gl);
        let profile = setting(self.profile, "NDGPU_PROFILE")?;
        let limits = Limits::new(&gpu.device.limits(), &info, profile, &self.caps.unwrap_or(Limits::UNLIMITED))?;
        let is_gl = gpu.is_gl;
        let built_in = profile.tuning(info.kind);
        let apply = |choices: TuningChoices| Ok((choices.applied_to(built_in, &limits)?, choices));
        let (tuning, choices) = match self.choices.clone() {
            Some(choices) => apply(choices)?,
            None => tuning_file::load(&info, profile, apply).unwrap_or_else(|| (built_in.clone(), Default::default())),
        };
        let subgroups = !self.avoids_subgroups
            && profile != Profile::Portable
            && gpu.device.features().contains(wgpu::Features::SUBGROUP);
        #[cfg(target_family = "wasm")]
        let subgroups = subgroups && super::web::numbers_subgroups();
        let shared = Shared {
            subgroups,
            tuning,
            choices,
            keeps_subnormals: Default::default(),
            native_wide: profile != Profile::Portable && gpu.device.features().contains(WIDE_FEATURES),
            fusion: switch(self.fusion, "NDGPU_FUSION")?,
            checks_all: switch(self.checks, "NDGPU_CHECKS")?.unwrap_or(cfg!(debug_assertions)),
            small_size: self.small_size.unwrap_or(1 << 15),
            engine: Mutex::new(Engine::new(Batcher::new(&gpu, Receipts::if_needed(&gpu, &info, profile)?)?)),
            pipelines: Default::default(),
            constants: Default::default(),
            pool: Arc::new(Pool::new(&info, limits.max_buffer_size)),
            orphans: Default::default(),
            shared_buffers: Mutex::default(),
            unreported: Mutex::default(),
            staging: Arc::default(),
            counters: Default::default(),
            gpu,
            info,
            profile,
            limits,
        };
        let device = Device(Arc::new(Serialized::new(shared, is_gl)));
        process::after_loading_drivers(Some(&device));
        Ok(device)
    }
}
