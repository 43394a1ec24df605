//! Compiled shaders, and their cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use lru::LruCache;

use super::Recorder;
use super::gpu::{Gpu, Serialized};
use super::options::variable;
use crate::error::{Result, error, warn};

/// A module whose entry point is `main`. Binding 0 holds its parameters, and the storage buffers follow.
pub(crate) struct Shader {
    /// Ours, and never a user's text: it names files and driver objects.
    pub name: &'static str,
    pub source: String,
    /// For each storage buffer, whether the shader writes it.
    pub writes: Vec<bool>,
}

#[derive(Clone)]
pub(crate) struct Pipeline(pub(super) Arc<Serialized<Compiled>>);

pub(super) struct Compiled {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

/// Keeps all that a key feeds to a hasher, so that keys of any type are compared whole.
struct KeyBytes(Vec<u8>);

impl Hasher for KeyBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        fingerprint(&self.0)
    }
}

fn fingerprint(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

pub(super) struct PipelineCache(LruCache<Vec<u8>, Pipeline>);

impl Default for PipelineCache {
    fn default() -> Self {
        Self(LruCache::new(const { NonZeroUsize::new(1024).unwrap() }))
    }
}

impl Recorder<'_> {
    /// The pipeline for `key`, which must determine the shader. A shader that fails joins no batch.
    pub fn pipeline(&mut self, key: &impl Hash, generate: impl FnOnce() -> Result<Shader>) -> Result<Pipeline> {
        let mut bytes = KeyBytes(Vec::with_capacity(512));
        key.hash(&mut bytes);
        let shared = &self.device().0;
        let compiled = self.engine.pipelines.0.try_get_or_insert(bytes.0, || {
            let shader = generate()?;
            dump(&shader);
            shared.counters.shaders.fetch_add(1, Ordering::Relaxed);
            Ok(Pipeline(Arc::new(Serialized::new(compile(&shared.gpu, &shader)?, shared.gpu.is_gl))))
        });
        compiled.cloned()
    }
}

fn dump(shader: &Shader) {
    let Some(folder) = variable("NDGPU_DUMP") else { return };
    let path = Path::new(&folder).join(format!("{}-{:016x}.wgsl", shader.name, fingerprint(shader.source.as_bytes())));
    if let Err(cause) = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, &shader.source)) {
        warn(&format!("NDGPU_DUMP: cannot write {}: {cause}", path.display()));
    }
}

fn compile(gpu: &Gpu, shader: &Shader) -> Result<Compiled> {
    let (device, label) = (&gpu.device, Some(shader.name));
    let storage = shader.writes.iter().map(|&writes| wgpu::BufferBindingType::Storage { read_only: !writes });
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> = (0..).zip([wgpu::BufferBindingType::Uniform].into_iter().chain(storage)).map(entry).collect();

    let mut module = None;
    let compiled = gpu.scoped(|| {
        let source = wgpu::ShaderSource::Wgsl(shader.source.as_str().into());
        let module = module.insert(device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }));
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        Compiled { pipeline, layout }
    });
    compiled.map_err(|cause| {
        let messages = module.map(|module| pollster::block_on(module.get_compilation_info()).messages);
        match messages.unwrap_or_default().first() {
            Some(first) => error!(Shader, "the {} shader does not compile: {}", shader.name, first.message),
            None => cause,
        }
    })
}
