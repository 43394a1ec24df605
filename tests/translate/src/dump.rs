//! Translates the shaders in a folder of `NDGPU_DUMP`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use naga::back::{msl, spv};
use naga::valid::{Capabilities, ModuleInfo};
use naga::{Module, front};

use crate::aliases::merge_aliases;
use crate::{Result, hlsl, validate};

#[rustfmt::skip]
const GENERATORS: [&str; 22] = [
    "compaction", "contraction", "factorisation", "fft", "gather", "map", "merge", "raw", "reduce", "scan", "scatter",
    "search", "sort", "spectral", "stencil", "tally", "fold", "update", "forest", "pairs", "spline", "window",
];

const OPTIONAL: Capabilities = Capabilities::FLOAT64.union(Capabilities::SHADER_INT64).union(Capabilities::SUBGROUP);

/// Also tells whether it is portable. One with native 64-bit types or subgroups goes only to SPIR-V.
fn read(path: &Path) -> Result<(Module, ModuleInfo, bool)> {
    let module = front::wgsl::parse_str(&std::fs::read_to_string(path)?)?;
    let portable = validate(&module, Capabilities::empty());
    let is_portable = portable.is_ok();
    let info = portable.or_else(|_| validate(&module, OPTIONAL))?;
    Ok((module, info, is_portable))
}

pub fn write_msl(module: &Module, info: &ModuleInfo) -> Result<()> {
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (_, metal) = msl::write_string(module, info, &options, &Default::default())?;
    Ok(metal.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}

/// Tells whether it went to all three.
fn translate(path: &Path, is_users: bool) -> Result<bool> {
    let (module, info, is_portable) = read(path)?;
    spv::write_vec(&module, &info, &Default::default(), None)?;
    if is_portable {
        write_msl(&module, &info)?;
        // Firefox gives naga the source as it is, so ours must not depend on the merging.
        if !is_users {
            hlsl::write(&module)?;
        }
        std::fs::write(path.with_extension("hlsl"), hlsl::write(&merge_aliases(module))?)?;
    } else {
        validate(&merge_aliases(module), OPTIONAL)?;
    }
    Ok(is_portable)
}

pub fn check(folder: &Path) -> Result<()> {
    let mut by_generator: BTreeMap<String, Vec<PathBuf>> = GENERATORS.map(|name| (name.into(), Vec::new())).into();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if let Some((generator, _fingerprint)) = name.strip_suffix(".wgsl").and_then(|stem| stem.rsplit_once('-')) {
            by_generator.entry(generator.into()).or_default().push(entry.path());
        }
    }
    for (generator, mut paths) in by_generator {
        let is_users = generator == "raw";
        // The tests of raw kernels make mistakes on purpose.
        paths.retain(|path| !is_users || read(path).is_ok());
        let mut everywhere = 0;
        for path in &paths {
            let is_portable = translate(path, is_users).map_err(|cause| format!("{}: {cause}", path.display()))?;
            everywhere += usize::from(is_portable);
        }
        println!("{generator}: {} shaders to SPIR-V, and {everywhere} of them to MSL and HLSL", paths.len());
        if everywhere == 0 {
            return Err(format!("no {generator} shader without 64-bit types was dumped").into());
        }
    }
    Ok(())
}
