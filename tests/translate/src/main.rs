//! Translates the shaders in a folder of `NDGPU_DUMP` for Vulkan, Metal and Direct3D: `ndgpu-translate FOLDER`.
//!
//! It takes a sample of each generator's shaders, or all of them when `NDGPU_TEST_FULL=1`.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const GENERATORS: [&str; 10] =
    ["contraction", "gather", "map", "merge", "raw", "reduce", "scan", "scatter", "search", "stencil"];
const SAMPLE: usize = 40;

/// Tells whether it went to all three. One with native 64-bit types is only ever generated for Vulkan.
fn translate(path: &Path) -> Result<bool> {
    let module = naga::front::wgsl::parse_str(&std::fs::read_to_string(path)?)?;
    let validate = |capabilities| {
        Validator::new(ValidationFlags::all(), capabilities).validate(&module).map_err(|e| format!("{e:?}"))
    };
    let portable = validate(Capabilities::default());
    let is_portable = portable.is_ok();
    let info =
        portable.or_else(|_| validate(Capabilities::default() | Capabilities::FLOAT64 | Capabilities::SHADER_INT64))?;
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
    let most = if std::env::var("NDGPU_TEST_FULL").is_ok_and(|value| value == "1") { usize::MAX } else { SAMPLE };
    for (generator, mut paths) in by_generator {
        paths.sort();
        paths.truncate(most);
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
