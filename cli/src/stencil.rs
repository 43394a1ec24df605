//! `ndgpu stencil`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Command, arg, value_parser};
use ndgpu::stencil::{Kernel, create_descriptor, create_kernel, parse};
use ndgpu::{Array, Device};

use crate::devices;
use crate::files::{Input, Output, blame};

pub fn command() -> Command {
    let stencil = "A sum of cells times numbers, such as 'u[-1,0] + u[1,0] - 2*u[0,0]'. Indices are offsets";
    let steps = "Update the first array N times, keeping its border [default: one pass, with a border of zeros]";
    Command::new("stencil")
        .about("Apply a stencil, once or for many steps")
        .arg(arg!(<STENCIL>).help(stencil).allow_hyphen_values(true))
        .arg(arg!(<ARRAY>... "A .npy file for each name in the stencil").value_name("NAME=FILE"))
        .arg(Output::option())
        .arg(arg!(--steps <N>).help(steps).value_parser(value_parser!(u64)).allow_negative_numbers(true))
        .after_help("Example: ndgpu stencil 'u + 0.2 * (u[-1] - 2*u + u[1])' u=x.npy --steps 100 -o y.npy")
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let text = arguments.get_one::<String>("STENCIL").expect("it is required");
    let steps = arguments.get_one::<u64>("steps").copied();
    let output = Output::chosen(arguments)?;
    let inputs = load(arguments.get_many("ARRAY").expect("it is required"), &devices::open(arguments)?)?;
    let named: Vec<_> = inputs.iter().map(|input| (input.name.as_str(), &input.array)).collect();
    let description = parse(text, &named).map_err(|error| blame(error, &inputs))?;

    for (number, (name, _)) in named.iter().enumerate() {
        let is_unused = parse(text, &[&named[..number], &named[number + 1..]].concat()).is_ok();
        if is_unused {
            let is_stepped = number == 0 && steps.is_some();
            ensure!(!is_stepped, "--steps updates the first array, {name}, but the stencil does not read it");
            log::warn!("the stencil does not read {name}");
        }
    }
    let result = match steps {
        None => create_kernel(&description, None).and_then(|kernel| kernel.execute()),
        Some(steps) => step(text, &named, steps),
    };
    output.write(&result.map_err(|error| blame(error, &inputs))?, out)
}

fn load<'a>(assignments: impl Iterator<Item = &'a String>, device: &Device) -> Result<Vec<Input<'a>>> {
    let mut inputs = Vec::<Input>::new();
    for assignment in assignments {
        let (name, path) = (assignment.split_once('='))
            .filter(|(name, path)| !name.is_empty() && !path.is_empty())
            .with_context(|| format!("expected NAME=FILE, such as u=x.npy, but found {assignment:?}"))?;
        ensure!(inputs.iter().all(|input| input.name != name), "the name {name} is given twice");
        inputs.push(Input::load(device, name.into(), Path::new(path))?);
    }
    Ok(inputs)
}

/// Steps the first array back and forth between two buffers, which both hold its border.
fn step(text: &str, named: &[(&str, &Array)], steps: u64) -> ndgpu::Result<Array> {
    let (name, first) = named[0];
    let states = [first.clone(), first.copy()?];
    let kernel = |from: usize| -> ndgpu::Result<Kernel> {
        let description = parse(text, &[&[(name, &states[from])], &named[1..]].concat())?;
        create_kernel(&description, Some(&create_descriptor(&states[1 - from])?.at([])?))
    };
    let kernels = [kernel(0)?, kernel(1)?];
    (0..steps).zip(kernels.iter().cycle()).try_fold(first.clone(), |_, (_, kernel)| kernel.execute())
}
