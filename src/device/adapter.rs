//! Listing the adapters of each backend.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use super::gpu::serialize;
use super::process;
use crate::error::{Error, Result, error};

/// A graphics API, or a way of choosing among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Every backend.
    #[default]
    Auto,
    /// Vulkan.
    Vulkan,
    /// Apple's Metal.
    Metal,
    /// Direct3D 12.
    Dx12,
    /// OpenGL or OpenGL ES.
    Gl,
    /// A browser's WebGPU.
    WebGpu,
    /// The software adapters of every backend.
    Cpu,
}

impl Backend {
    const ALL: [Backend; 7] = [Self::Auto, Self::Vulkan, Self::Metal, Self::Dx12, Self::Gl, Self::WebGpu, Self::Cpu];

    /// Its spelling in `NDGPU_BACKEND`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Vulkan => "vulkan",
            Self::Metal => "metal",
            Self::Dx12 => "dx12",
            Self::Gl => "gl",
            Self::WebGpu => "webgpu",
            Self::Cpu => "cpu",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        Self::ALL.into_iter().find(|backend| backend.name() == name).ok_or_else(|| {
            let valid = Self::ALL.map(Self::name).join(", ");
            let hint = match name.as_str() {
                "cuda" | "opencl" => ". ndgpu reaches the same GPUs through their graphics drivers: use auto",
                _ => "",
            };
            error!(Value, "unknown backend {text:?}; the backends are {valid}{hint}")
        })
    }
}

/// What sort of hardware an adapter is, from the most preferred to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A virtual GPU, or one whose driver doesn't say.
    Other,
    /// A driver that runs on the CPU.
    Software,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Other => "other",
            Self::Software => "software",
        })
    }
}

/// An adapter, as its driver describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The adapter's name.
    pub name: String,
    /// The API that it is reached through. Never `Auto` or `Cpu`.
    pub backend: Backend,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The driver's name and version.
    pub driver: String,
    /// The least and greatest number of invocations in a subgroup (a warp), if the driver tells.
    pub subgroup_size: Option<(u32, u32)>,
    /// Whether it has 64-bit floats and integers. A profile may still emulate them.
    pub native_f64: bool,
    /// The bytes of memory that it can use, if the driver tells.
    pub memory: Option<u64>,
}

impl DeviceInfo {
    pub(super) fn new(info: &wgpu::AdapterInfo, features: wgpu::Features) -> Self {
        let backend = match info.backend {
            wgpu::Backend::Vulkan => Backend::Vulkan,
            wgpu::Backend::Metal => Backend::Metal,
            wgpu::Backend::Dx12 => Backend::Dx12,
            wgpu::Backend::Gl => Backend::Gl,
            wgpu::Backend::BrowserWebGpu | wgpu::Backend::Noop => Backend::WebGpu,
        };
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => DeviceKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => DeviceKind::Integrated,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceKind::Other,
            wgpu::DeviceType::Cpu => DeviceKind::Software,
        };
        // On GL, wgpu reports the range that any GPU might have.
        let knows_subgroups = backend != Backend::Gl && info.subgroup_min_size > 0;
        Self {
            name: info.name.clone(),
            backend,
            kind,
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            subgroup_size: knows_subgroups.then_some((info.subgroup_min_size, info.subgroup_max_size)),
            native_f64: features.contains(super::profile::WIDE_FEATURES),
            memory: None,
        }
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}, {}]", self.name, self.backend, self.kind)
    }
}

/// The devices of a backend, best first: discrete GPUs, then integrated ones, then software adapters.
pub fn devices(backend: Backend) -> Vec<DeviceInfo> {
    adapters(backend).into_iter().map(|adapter| adapter.info.clone()).collect()
}

pub(super) struct Adapter {
    pub raw: wgpu::Adapter,
    pub info: DeviceInfo,
}

/// GL comes last, since the same hardware has more features through any other API.
const APIS: [(Backend, wgpu::Backends); 5] = [
    (Backend::Vulkan, wgpu::Backends::VULKAN),
    (Backend::Metal, wgpu::Backends::METAL),
    (Backend::Dx12, wgpu::Backends::DX12),
    (Backend::WebGpu, wgpu::Backends::BROWSER_WEBGPU),
    (Backend::Gl, wgpu::Backends::GL),
];

pub(super) fn adapters(backend: Backend) -> Vec<&'static Adapter> {
    // Each API is loaded once, and only if it is asked for.
    static FOUND: [OnceLock<Vec<Adapter>>; APIS.len()] = [const { OnceLock::new() }; APIS.len()];
    let mut found: Vec<_> = (APIS.iter().zip(&FOUND))
        .filter(|((api, _), _)| *api == backend || matches!(backend, Backend::Auto | Backend::Cpu))
        .flat_map(|((_, backends), found)| found.get_or_init(|| enumerate(*backends)))
        .filter(|adapter| backend != Backend::Cpu || adapter.info.kind == DeviceKind::Software)
        .collect();
    found.sort_by_key(|adapter| adapter.info.kind);
    found
}

fn enumerate(backends: wgpu::Backends) -> Vec<Adapter> {
    // A browser lists no adapters: it chooses one.
    if cfg!(target_family = "wasm") || !wgpu::Instance::enabled_backend_features().contains(backends) {
        return Vec::new();
    }
    let _turn = serialize(backends == wgpu::Backends::GL);
    process::before_loading_drivers();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let listed = pollster::block_on(instance.enumerate_adapters(backends));
    process::after_loading_drivers(None);
    listed
        .into_iter()
        .filter(|raw| raw.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS))
        .map(|raw| {
            let memory = super::memory::of_adapter(&raw);
            Adapter { info: DeviceInfo { memory, ..DeviceInfo::new(&raw.get_info(), raw.features()) }, raw }
        })
        .collect()
}
