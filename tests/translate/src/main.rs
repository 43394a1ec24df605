//! Translates the shaders in a folder of `NDGPU_DUMP` for Vulkan, Metal and Direct3D: `ndgpu-translate FOLDER`.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use naga::Module;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const GENERATORS: [&str; 10] =
    ["contraction", "gather", "map", "merge", "raw", "reduce", "scan", "scatter", "search", "stencil"];

/// Also tells whether it is portable. One with native 64-bit types is only ever generated for Vulkan.
fn check(path: &Path) -> Result<(Module, ModuleInfo, bool)> {
    let module = naga::front::wgsl::parse_str(&std::fs::read_to_string(path)?)?;
    let validate = |capabilities| {
        Validator::new(ValidationFlags::all(), capabilities).validate(&module).map_err(|cause| format!("{cause:?}"))
    };
    let portable = validate(Capabilities::default());
    let (is_portable, wide) = (portable.is_ok(), Capabilities::FLOAT64 | Capabilities::SHADER_INT64);
    let info = portable.or_else(|_| validate(Capabilities::default() | wide))?;
    Ok((module, info, is_portable))
}

/// Tells whether it went to all three.
fn translate(path: &Path) -> Result<bool> {
    let (module, info, is_portable) = check(path)?;
    spv::write_vec(&module, &info, &Default::default(), None)?;
    if is_portable {
        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (_, metal) = msl::write_string(&module, &info, &options, &Default::default())?;
        let (options, pipeline) = Default::default();
        let direct3d = hlsl::Writer::new(String::new(), &options, &pipeline).write(&module, &info, None)?;
        // A failure in an entry point is reported apart from the module's.
        metal.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        direct3d.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    }
    Ok(is_portable)
}

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).ok_or("usage: ndgpu-translate FOLDER")?;
    let mut by_generator: BTreeMap<String, Vec<PathBuf>> = GENERATORS.map(|name| (name.into(), Vec::new())).into();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let (generator, _fingerprint) = name.rsplit_once('-').ok_or_else(|| format!("{name} is not a shader"))?;
        by_generator.entry(generator.into()).or_default().push(entry.path());
    }
    for (generator, mut paths) in by_generator {
        // The tests of raw kernels make mistakes on purpose.
        paths.retain(|path| generator != "raw" || check(path).is_ok());
        let mut everywhere = 0;
        for path in &paths {
            everywhere += usize::from(translate(path).map_err(|cause| format!("{}: {cause}", path.display()))?);
        }
        println!("{generator}: {} shaders to SPIR-V, and {everywhere} of them to MSL and HLSL", paths.len());
        if everywhere == 0 {
            return Err(format!("no {generator} shader without 64-bit types was dumped").into());
        }
    }
    Ok(())
}
