//! `ndgpu-radv FILE.wgsl...` compiles shaders of `NDGPU_DUMP` with RADV, and prints a line of JSON for each, with the
//! compiler's statistics and machine code. `RADV_FORCE_FAMILY` names a card, which need not be there.

mod driver;

use anyhow::{Context, Result, anyhow};
use ash::vk;
use wgpu::naga::back::spv;
use wgpu::naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::naga::{AddressSpace, front};

use driver::{Driver, Spirv};

/// The SPIR-V that wgpu gives a driver which has robust buffer access, in a release build of ndgpu.
fn translate(source: &str) -> Result<Spirv> {
    let module = front::wgsl::parse_str(source).map_err(|cause| anyhow!(cause.emit_to_string(source)))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    let is_checked = !source.lines().any(|line| line.starts_with("// Trusted:"));
    let index = if is_checked { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
    let options = spv::Options {
        lang_version: (1, 5),
        bounds_check_policies: BoundsCheckPolicies {
            index,
            buffer: BoundsCheckPolicy::Unchecked,
            ..Default::default()
        },
        force_loop_bounding: is_checked,
        emit_int_div_checks: is_checked,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        fake_missing_bindings: true,
        ..Default::default()
    };
    let bindings = module.global_variables.iter().filter_map(|(_, variable)| {
        let kind = match variable.space {
            AddressSpace::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
            _ => vk::DescriptorType::STORAGE_BUFFER,
        };
        Some((variable.binding.as_ref()?.binding, kind))
    });
    Ok(Spirv { words: spv::write_vec(&module, &info, &options, None)?, bindings: bindings.collect() })
}

fn main() -> Result<()> {
    let driver = Driver::open().context("cannot open RADV")?;
    for path in std::env::args().skip(1) {
        let compile = || driver.compile(&translate(&std::fs::read_to_string(&path)?)?);
        let (statistics, code) = compile().with_context(|| path.clone())?;
        println!("{}", serde_json::json!({ "file": path, "statistics": statistics, "code": code }));
    }
    Ok(())
}
