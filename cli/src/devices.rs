//! Choosing a device, and `ndgpu devices`.

use std::io::Write;

use anyhow::{Context, Result};
use clap::{Arg, ArgMatches, Command, arg};
use ndgpu::{Backend, Device, DeviceInfo, Limits};
use serde_json::{Value, json};

const JSON_VERSION: u32 = 1;

/// The options that every subcommand takes.
pub fn options() -> [Arg; 3] {
    [
        arg!(--backend <NAME>)
            .help("auto, vulkan, metal, dx12, gl, or cpu for a software adapter [env: NDGPU_BACKEND]"),
        arg!(--device <WHICH>)
            .help("An index from `ndgpu devices`, or part of a name [env: NDGPU_DEVICE]")
            .allow_negative_numbers(true),
        arg!(-i - -interactive).help("In a terminal, list the devices and ask unless a valid one is chosen"),
    ]
    .map(|option| option.global(true))
}

pub fn open(arguments: &ArgMatches) -> Result<Device> {
    let mut options = Device::options().backend(backend(arguments)?).interactive(arguments.get_flag("interactive"));
    if let Some(device) = arguments.get_one::<String>("device") {
        options = options.device(device);
    }
    Ok(options.open()?)
}

fn backend(arguments: &ArgMatches) -> Result<Backend> {
    let variable = std::env::var_os("NDGPU_BACKEND").unwrap_or_default();
    match (arguments.get_one::<String>("backend"), variable.to_string_lossy().trim()) {
        (Some(name), _) => Ok(name.parse()?),
        (None, "") => Ok(Backend::Auto),
        (None, name) => name.parse().context("NDGPU_BACKEND"),
    }
}

pub fn command() -> Command {
    Command::new("devices").about("List the devices, best first").arg(arg!(--json "Print JSON"))
}

struct Entry {
    index: usize,
    info: DeviceInfo,
    /// The limits and whether f64 is native, which depend on the profile and are known once the device is open.
    opened: ndgpu::Result<(Limits, bool)>,
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let backend = backend(arguments)?;
    let open = |index| Device::new(backend, index).map(|device| (*device.limits(), device.has_native_f64()));
    let listed = ndgpu::devices(backend).into_iter().enumerate();
    let entries: Vec<_> = listed.map(|(index, info)| Entry { index, info, opened: open(index) }).collect();
    if entries.iter().all(|entry| entry.opened.is_err()) {
        // With no device to use, the library's error says why, and what to install.
        open(0)?;
    }
    if arguments.get_flag("json") {
        let devices: Vec<_> = entries.iter().map(Entry::to_json).collect();
        writeln!(out, "{:#}", json!({ "version": JSON_VERSION, "devices": devices }))?;
    } else {
        entries.iter().try_for_each(|entry| entry.print(out))?;
    }
    Ok(())
}

impl Entry {
    fn print(&self, out: &mut dyn Write) -> std::io::Result<()> {
        writeln!(out, "{}: {}\n   driver     {}", self.index, self.info, self.info.driver)?;
        let (limits, native_f64) = match &self.opened {
            Ok(opened) => opened,
            Err(error) => return writeln!(out, "   unusable   {error}"),
        };
        let subgroup = match self.info.subgroup_size {
            None => "unknown".into(),
            Some((least, most)) if least == most => least.to_string(),
            Some((least, most)) => format!("{least} to {most}"),
        };
        let mebibytes = |bytes: u64| (bytes as f64 / f64::from(1 << 20)).round();
        let [memory, buffer, binding] =
            [limits.max_memory, limits.max_buffer_size, limits.max_binding_size].map(mebibytes);
        writeln!(out, "   f64        {}", if *native_f64 { "native" } else { "emulated" })?;
        writeln!(out, "   subgroup   {subgroup}")?;
        writeln!(out, "   limits     {memory} MiB of arrays, {buffer} MiB a buffer, {binding} MiB a binding")
    }

    fn to_json(&self) -> Value {
        let opened = self.opened.as_ref().ok();
        json!({
            "index": self.index,
            "name": self.info.name,
            "backend": self.info.backend.name(),
            "kind": self.info.kind.to_string(),
            "driver": self.info.driver,
            "subgroup_size": self.info.subgroup_size,
            "native_f64": opened.map(|(_, native_f64)| native_f64),
            "limits": opened.map(|(limits, _)| json!({
                "max_memory": limits.max_memory,
                "max_buffer_size": limits.max_buffer_size,
                "max_binding_size": limits.max_binding_size,
                "max_bindings": limits.max_bindings,
                "max_workgroups": limits.max_workgroups,
                "max_workgroup_size": limits.max_workgroup_size,
                "max_workgroup_memory": limits.max_workgroup_memory,
            })),
            "error": self.opened.as_ref().err().map(ToString::to_string),
        })
    }
}
