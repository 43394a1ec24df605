//! Checks ndgpu's shaders for the platforms that this machine lacks.
//!
//! - `ndgpu-translate dump FOLDER` translates the library and a folder of `NDGPU_DUMP` for Vulkan, Metal and Direct3D.
//!   It leaves each shader's HLSL beside it, for those who have a compiler.
//! - `ndgpu-translate fast-math CLANG SCRATCH` checks that the library computes the same under fast-math.

// `aliases.rs` finds naga as `wgpu::naga`.
extern crate naga;
extern crate self as wgpu;

#[path = "../../../src/device/aliases.rs"]
mod aliases;
mod dump;
mod fast_math;
mod hlsl;
#[allow(dead_code)]
#[path = "../../../src/wgsl/items.rs"]
mod items;
#[path = "../../../src/wgsl/lexer.rs"]
#[allow(dead_code)]
mod lexer;
#[path = "../../../src/wgsl/linker.rs"]
mod linker;
#[path = "../../../src/wgsl/template.rs"]
mod template;

use std::error::Error;
use std::path::Path;

use naga::Module;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn validate(module: &Module, capabilities: Capabilities) -> Result<ModuleInfo> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default() | capabilities);
    Ok(validator.validate(module).map_err(|cause| format!("{cause:?}"))?)
}

/// The shader library with emulated 64-bit types, as Metal and Direct3D get it.
fn library() -> Result<linker::Library> {
    let (shaders, mut files) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders"), Vec::new());
    for folder in ["math", "bits", "random", "special"] {
        for entry in std::fs::read_dir(shaders.join(folder))? {
            let path = entry?.path();
            files.push((path.display().to_string(), std::fs::read_to_string(path)?));
        }
    }
    files.sort();
    let files: Vec<_> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
    Ok(linker::Library::parse(&files, false)?)
}

/// Every item of the library, and so whatever a kernel may link.
fn whole_library() -> Result<Module> {
    let library = library()?;
    let mentions = library.vocabulary().collect::<Vec<_>>().join(" ");
    let linked = library.link(&mentions);
    Ok(naga::front::wgsl::parse_str(&linked[..linked.len() - mentions.len()])?)
}

fn main() -> Result<()> {
    // naga recurses, and the tests' shaders go as deep as ndgpu allows. This is the stack that it compiles on.
    let worker = std::thread::Builder::new().stack_size(64 << 20).spawn(|| run().map_err(|cause| cause.to_string()))?;
    Ok(worker.join().map_err(|_| "the translation panicked")??)
}

fn run() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["dump", folder] => {
            hlsl::check_aliases()?;
            let library = whole_library()?;
            hlsl::write(&library).map_err(|cause| format!("the library, as HLSL: {cause}"))?;
            let info = validate(&library, Capabilities::empty())?;
            dump::write_msl(&library, &info).map_err(|cause| format!("the library, as MSL: {cause}"))?;
            dump::check(Path::new(folder))
        }
        ["fast-math", clang, scratch] => fast_math::check(clang, Path::new(scratch)),
        _ => Err("usage: ndgpu-translate dump FOLDER | fast-math CLANG SCRATCH".into()),
    }
}
