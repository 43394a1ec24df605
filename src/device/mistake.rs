//! Finds where a shader that failed to compile went wrong.

use super::gpu::Gpu;
use super::{Shader, Shared, process};
use crate::error::{Result, error};

/// Shader compilers recurse, and the caller's thread may have little stack. This much holds the deepest source that the
/// linker accepts. Only the pages that are touched cost memory.
const COMPILER_STACK_BYTES: usize = 64 << 20;

pub(super) fn with_compiler_stack<T: Send>(gpu: &Gpu, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    gpu.ensure_alive()?;
    let work = || {
        process::exempt_this_thread();
        work()
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("ndgpu compiler".into()).stack_size(COMPILER_STACK_BYTES);
        let compiler = builder
            .spawn_scoped(scope, work)
            .map_err(|cause| error!(OutOfMemory, "no thread can be started to compile a shader: {cause}"))?;
        compiler.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs the calls that compile a shader, which leave its module in their argument.
pub(super) fn compiling<T: Send>(
    shared: &Shared,
    shader: &Shader,
    text: &str,
    calls: impl FnOnce(&mut Option<wgpu::ShaderModule>) -> T + Send,
) -> Result<T> {
    with_compiler_stack(&shared.gpu, || compile_here(shared, shader, text, calls))
}

fn compile_here<T>(
    shared: &Shared,
    shader: &Shader,
    text: &str,
    calls: impl FnOnce(&mut Option<wgpu::ShaderModule>) -> T,
) -> Result<T> {
    let mut module = None;
    shared.gpu.scoped(|| calls(&mut module)).map_err(|cause| {
        let messages = module.map(|module| pollster::block_on(module.get_compilation_info()).messages);
        let Some(first) = messages.unwrap_or_default().into_iter().next() else { return cause };
        match shader.user.as_ref().and_then(|user| Some((user, find_mistake(text, shared)?))) {
            Some((user, (message, offsets))) => user.explain(text.len(), &message, &offsets),
            None => error!(Shader, "the {} shader does not compile: {}", shader.name, first.message),
        }
    })
}

/// What is wrong with a module, and the byte offsets that it concerns, the most telling first.
fn find_mistake(source: &str, shared: &Shared) -> Option<(String, Vec<usize>)> {
    use std::error::Error;

    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
    use wgpu::naga::{Span, front};

    let start = |span: Span| Some(span.to_range()?.start);
    let module = match front::wgsl::parse_str(source) {
        Ok(module) => module,
        Err(mistake) => {
            let parts: Vec<_> = [mistake.message()].into_iter().chain(mistake.notes()).collect();
            return Some((parts.join("; "), mistake.labels().filter_map(|(span, _)| start(span)).collect()));
        }
    };
    let mut capabilities = Capabilities::all();
    capabilities.set(Capabilities::SUBGROUP, shared.gpu.device.features().contains(wgpu::Features::SUBGROUP));
    capabilities.set(Capabilities::FLOAT64 | Capabilities::SHADER_INT64, shared.native_wide);
    let mistake = Validator::new(ValidationFlags::all(), capabilities).validate(&module).err()?;
    let causes = std::iter::successors(Some(mistake.as_inner() as &dyn Error), |&cause| cause.source());
    let mut offsets: Vec<_> = mistake.spans().filter_map(|&(span, _)| start(span)).collect();
    offsets.reverse();
    Some((causes.map(ToString::to_string).collect::<Vec<_>>().join(": "), offsets))
}
