//! Compiles shaders, and keeps them. None of it needs the device's lock.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use parking_lot::Mutex;

use super::gpu::{Serialized, serialize};
use super::options::variable;
use super::pace::Budget;
use super::status::Dependencies;
use super::{Device, Shader, Shared};
use crate::error::{Result, warn};

#[derive(Clone)]
pub(crate) struct Pipeline(pub(super) Arc<Serialized<Compiled>>);

pub(super) struct Compiled {
    pub name: String,
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub budget: Arc<Budget>,
    is_users: bool,
    /// A browser tells only later whether it compiles.
    pub dependencies: Dependencies,
}

/// Keeps all that a key feeds to a hasher, so that keys of any type are compared whole.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key(Vec<u8>);

impl Key {
    pub fn new(key: &impl Hash) -> Self {
        let mut bytes = Self(Vec::with_capacity(512));
        key.hash(&mut bytes);
        bytes
    }
}

impl Hasher for Key {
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

/// A thread that needs a shader which another is compiling waits at its entry.
type Entry = Arc<OnceLock<Result<Pipeline>>>;

pub(super) struct Cache(Mutex<LruCache<Key, Entry>>);

impl Default for Cache {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(const { NonZeroUsize::new(1024).unwrap() })))
    }
}

#[cfg(test)]
impl Cache {
    pub fn all(&self) -> Vec<Pipeline> {
        self.0.lock().iter().filter_map(|(_, entry)| entry.get()?.clone().ok()).collect()
    }
}

impl Pipeline {
    /// Whether it is a user's, and a browser has yet to accept it.
    pub(super) fn is_on_trial(&self) -> bool {
        self.0.is_users && !self.0.dependencies.are_cleared()
    }

    /// Ready when the shader is known to compile, which a browser tells only later.
    pub async fn accepted(self) -> Result<()> {
        #[cfg(target_family = "wasm")]
        self.0.dependencies.clone().outcome().await?;
        Ok(())
    }
}

impl Device {
    /// A shader that is known to fail is an error, so that it joins no batch.
    pub(super) fn find_pipeline(&self, key: &Key) -> Result<Option<Pipeline>> {
        let found = self.0.pipelines.0.lock().get(key).and_then(|entry| entry.get()?.clone().ok());
        found.as_ref().and_then(|pipeline| pipeline.0.dependencies.failure()).map_or(Ok(found), Err)
    }

    /// The pipeline for `key`, which must determine the shader. It is compiled unless it is there already.
    pub(crate) fn compile(&self, key: &Key, shader: &Shader) -> Result<Pipeline> {
        let shared = &self.0;
        // A forked child would wait for a thread that it lacks.
        shared.gpu.ensure_alive()?;
        let _turn = serialize(shared.gpu.is_gl);
        let entry = shared.pipelines.0.lock().get_or_insert(key.clone(), Entry::default).clone();
        let compiled = entry.get_or_init(|| {
            let module = shader.link(self)?;
            let name = format!("{}-{:016x}", shader.name, fingerprint(module.as_bytes()));
            dump(&name, &module);
            shared.counters.shaders.fetch_add(1, Ordering::Relaxed);
            Ok(Pipeline(Arc::new(Serialized::new(create_pipeline(shared, shader, name, &module)?, shared.gpu.is_gl))))
        });
        // Memory may have been short, so a failure is not kept.
        compiled.clone().inspect_err(|_| drop(shared.pipelines.0.lock().pop(key)))
    }

    /// Compiles them side by side, except on GL, which has one context.
    pub(super) fn compile_all(&self, shaders: &[(Key, Shader)]) -> Result<()> {
        let compile = |(key, shader): &(Key, Shader)| self.compile(key, shader).map(drop);
        #[cfg(not(target_family = "wasm"))]
        if !self.0.gpu.is_gl {
            std::thread::scope(|scope| {
                // What fails there, or gets no thread, is tried again below.
                for shader in &shaders[1..] {
                    let _ = std::thread::Builder::new().spawn_scoped(scope, || compile(shader));
                }
                compile(&shaders[0])
            })?;
        }
        shaders.iter().try_for_each(compile)
    }
}

fn dump(name: &str, module: &str) {
    let Some(folder) = variable("NDGPU_DUMP") else { return };
    let path = Path::new(&folder).join(format!("{name}.wgsl"));
    if let Err(cause) = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, module)) {
        warn(&format!("NDGPU_DUMP: cannot write {}: {cause}", path.display()));
    }
}

/// The checks that wgpu adds to a shader. A browser makes them all in any case.
fn checks(shader: &Shader, checks_all: bool) -> wgpu::ShaderRuntimeChecks {
    wgpu::ShaderRuntimeChecks::all(checks_all || !shader.is_trusted || shader.user.is_some())
}

fn create_pipeline(shared: &Shared, shader: &Shader, name: String, text: &str) -> Result<Compiled> {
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

    let is_users = shader.user.is_some();
    let create = |module: &mut Option<wgpu::ShaderModule>| {
        let source = wgpu::ShaderSource::Wgsl(text.into());
        // Source that doesn't parse goes on as it is, for wgpu to refuse.
        #[cfg(windows)]
        let source = wgpu::naga::front::wgsl::parse_str(text).map_or(source, |module| {
            wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(super::aliases::merge_aliases(module)))
        });
        let (descriptor, checks) = (wgpu::ShaderModuleDescriptor { label, source }, checks(shader, shared.checks_all));
        // SAFETY: checks are dropped only for a shader that is all ours, and whose generator vouches that it stays in
        // bounds, ends its loops and divides by no zero, whatever its operands hold.
        let module = module.insert(unsafe { device.create_shader_module_trusted(descriptor, checks) });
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
    let ((pipeline, layout), dependencies) = gpu.compiling(shader, text, create)?;
    #[cfg(not(target_family = "wasm"))]
    let ((pipeline, layout), dependencies) =
        (super::mistake::compiling(shared, shader, text, create)?, Dependencies::default());
    let budget = Budget::new(shared.info.kind, shared.limits.max_submission_work);
    Ok(Compiled { name, pipeline, layout, budget, is_users, dependencies })
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::error::error;

    fn empty_shader() -> Shader {
        let source = "@compute @workgroup_size(1) fn main() {}".into();
        Shader { name: "empty", source, writes: vec![], user: None, is_trusted: false }
    }

    #[test]
    fn only_trusted_shaders_that_are_all_ours_lose_their_checks() {
        let trusted = || Shader { is_trusted: true, ..empty_shader() };
        let users = Shader { user: Some(crate::device::UserSource { text: "".into(), entry: "kernel" }), ..trusted() };
        for (shader, checks_all, is_checked) in
            [(trusted(), false, false), (trusted(), true, true), (empty_shader(), false, true), (users, false, true)]
        {
            let kept = checks(&shader, checks_all);
            assert_eq!([kept.bounds_checks, kept.force_loop_bounding, kept.int_div_checks], [is_checked; 3]);
        }
    }

    #[test]
    fn a_slow_shader_holds_up_neither_the_device_nor_other_shaders() {
        let device = &Device::options().backend(crate::Backend::Cpu).open().unwrap();
        if device.0.gpu.is_gl {
            return;
        }
        let slow = device.0.pipelines.0.lock().get_or_insert(Key::new(&"slow"), Entry::default).clone();
        let ((begin, begun), (end, ended)) = (mpsc::channel(), mpsc::channel());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                slow.get_or_init(|| {
                    begin.send(()).unwrap();
                    ended.recv().unwrap();
                    device.compile(&Key::new(&"stand-in"), &empty_shader())
                });
            });
            begun.recv().unwrap();
            let waiting = scope.spawn(|| {
                device.enqueue(|queue| {
                    let pipelines = ["slow", "quick"].map(|key| queue.pipeline(&key, &empty_shader).unwrap());
                    pipelines.iter().all(Option::is_some).then_some(()).ok_or(error!(Shader, "not yet"))
                })
            });
            while device.find_pipeline(&Key::new(&"quick")).unwrap().is_none() {
                std::thread::yield_now();
            }
            let x = device.array(&[1, 2], &[2]).unwrap();
            assert_eq!((x * 2).sum(..).unwrap().item(), Ok(6i64));
            assert!(!waiting.is_finished());
            end.send(()).unwrap();
            assert_eq!(waiting.join().unwrap(), Ok(()));
        });
    }
}
