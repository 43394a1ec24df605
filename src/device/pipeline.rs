//! Compiled shaders, and their cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use lru::LruCache;

use super::gpu::Serialized;
use super::options::variable;
use super::pace::Budget;
use super::verdict::Doubts;
use super::{Recorder, Shared, capture};
use crate::error::{Error, Result, warn};

/// A module whose entry point is `main`. Binding 0 holds its parameters, and the storage buffers follow.
pub(crate) struct Shader {
    /// Ours, and never a user's text: it names files and driver objects.
    pub name: &'static str,
    pub source: String,
    /// For each storage buffer, whether the shader writes it.
    pub writes: Vec<bool>,
}

impl Shader {
    fn full_name(&self) -> String {
        format!("{}-{:016x}", self.name, fingerprint(self.source.as_bytes()))
    }
}

/// Makes a user's error from a compiler's message and the byte offsets that it concerns, the most telling first.
pub(crate) type Explain = Box<dyn FnOnce(&str, &[usize]) -> Error + Send>;

type Generate<'a> = &'a dyn Fn() -> Result<(Shader, Option<Explain>)>;

#[derive(Clone)]
pub(crate) struct Pipeline(pub(super) Arc<Serialized<Compiled>>);

pub(super) struct Compiled {
    pub name: String,
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub budget: Arc<Budget>,
    is_users: bool,
    /// A browser tells only later whether it compiles.
    pub doubts: Doubts,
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

#[cfg(test)]
impl PipelineCache {
    pub fn all(&self) -> impl Iterator<Item = &Pipeline> {
        self.0.iter().map(|(_, pipeline)| pipeline)
    }
}

impl Pipeline {
    /// Whether it is a user's, and a browser has yet to accept it.
    pub(super) fn is_on_trial(&self) -> bool {
        self.0.is_users && !self.0.doubts.are_cleared()
    }

    /// Ready when the shader is known to compile, which a browser tells only later.
    pub async fn accepted(self) -> Result<()> {
        #[cfg(target_family = "wasm")]
        self.0.doubts.clone().outcome().await?;
        Ok(())
    }
}

impl Recorder<'_> {
    /// The pipeline for `key`, which must determine the shader. A shader that is known to fail joins no batch.
    pub fn pipeline(&mut self, key: &impl Hash, generate: impl Fn() -> Result<Shader>) -> Result<Pipeline> {
        self.users_pipeline(key, &|| Ok((generate()?, None)))
    }

    /// Like [`pipeline`](Self::pipeline), for a shader that may hold a user's mistake.
    pub fn users_pipeline(&mut self, key: &impl Hash, generate: Generate) -> Result<Pipeline> {
        let mut bytes = KeyBytes(Vec::with_capacity(512));
        key.hash(&mut bytes);
        self.find_or_compile(bytes, generate)
    }

    fn find_or_compile(&mut self, bytes: KeyBytes, generate: Generate) -> Result<Pipeline> {
        let shared = &self.device().0;
        if let Some(pipeline) = self.engine.pipelines.0.get(&bytes.0) {
            if capture::is_capturing() {
                capture::note(&generate()?.0);
            }
            return pipeline.0.doubts.failure().map_or_else(|| Ok(pipeline.clone()), Err);
        }
        let (shader, explain) = generate()?;
        dump(&shader);
        capture::note(&shader);
        shared.counters.shaders.fetch_add(1, Ordering::Relaxed);
        let pipeline = Pipeline(Arc::new(Serialized::new(compile(shared, &shader, explain)?, shared.gpu.is_gl)));
        self.engine.pipelines.0.put(bytes.0, pipeline.clone());
        Ok(pipeline)
    }
}

fn dump(shader: &Shader) {
    let Some(folder) = variable("NDGPU_DUMP") else { return };
    let path = Path::new(&folder).join(shader.full_name() + ".wgsl");
    if let Err(cause) = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, &shader.source)) {
        warn(&format!("NDGPU_DUMP: cannot write {}: {cause}", path.display()));
    }
}

fn compile(shared: &Shared, shader: &Shader, explain: Option<Explain>) -> Result<Compiled> {
    let gpu = &shared.gpu;
    let (device, label) = (&gpu.device, Some(shader.name));
    let storage = shader.writes.iter().map(|&writes| wgpu::BufferBindingType::Storage { read_only: !writes });
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> = (0..).zip([wgpu::BufferBindingType::Uniform].into_iter().chain(storage)).map(entry).collect();

    let is_users = explain.is_some();
    let create = |module: &mut Option<wgpu::ShaderModule>| {
        let source = wgpu::ShaderSource::Wgsl(shader.source.as_str().into());
        // Source that doesn't parse goes on as it is, for wgpu to refuse.
        #[cfg(windows)]
        let source = wgpu::naga::front::wgsl::parse_str(&shader.source).map_or(source, |module| {
            wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(super::aliases::merge_aliases(module)))
        });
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
            // Ours write workgroup memory before they read it, and some backends would have one invocation clear it all.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: is_users,
                ..Default::default()
            },
            cache: None,
        });
        (pipeline, layout)
    };
    #[cfg(target_family = "wasm")]
    let ((pipeline, layout), doubts) = gpu.compiling((shader, explain), create)?;
    #[cfg(not(target_family = "wasm"))]
    let ((pipeline, layout), doubts) =
        (super::mistake::compiling(shared, (shader, explain), create)?, Doubts::default());
    let budget = Budget::new(shared.info.kind, shared.limits.max_submission_work);
    Ok(Compiled { name: shader.full_name(), pipeline, layout, budget, is_users, doubts })
}
