//! Finds where a shader that failed to compile went wrong.

/// What is wrong with a module, and the byte offsets that it concerns, the most telling first.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn find_mistake(source: &str, native_wide: bool) -> Option<(String, Vec<usize>)> {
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
    let mut capabilities = Capabilities::all() - Capabilities::SUBGROUP;
    capabilities.set(Capabilities::FLOAT64 | Capabilities::SHADER_INT64, native_wide);
    let mistake = Validator::new(ValidationFlags::all(), capabilities).validate(&module).err()?;
    let causes = std::iter::successors(Some(mistake.as_inner() as &dyn Error), |&cause| cause.source());
    let mut offsets: Vec<_> = mistake.spans().filter_map(|&(span, _)| start(span)).collect();
    offsets.reverse();
    Some((causes.map(ToString::to_string).collect::<Vec<_>>().join(": "), offsets))
}

/// The browser build has no WGSL compiler of its own.
#[cfg(target_family = "wasm")]
pub(crate) fn find_mistake(_source: &str, _native_wide: bool) -> Option<(String, Vec<usize>)> {
    None
}
