//! `ndgpu stencil`.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{ArgAction, ArgMatches, Command, arg, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use ndgpu::stencil::{Boundary, Description, create_kernel_with, create_stepper, parse_all, parse_updates};
use ndgpu::{Array, Device, Error, Operand};

use crate::files::{Input, Output, blame, save_all};
use crate::{devices, timings};

pub fn command() -> Command {
    let stencil =
        "A formula of cells, such as 'u[-1,0] + u[1,0] - 2*u'. Indices are offsets. Commas list several results";
    let steps = "Update the first array, or one array for each result, N times [default: one pass into new arrays]";
    let boundary = "What lies beyond the edges: interior (cells that need it are not computed), constant[=VALUE], \
                    nearest, wrap, reflect or mirror. ',' separates axes, and ':' an axis's two sides";
    Command::new("stencil")
        .about("Apply a stencil, once or for many steps")
        .arg(arg!(<STENCIL>).help(stencil).allow_hyphen_values(true))
        .arg(arg!(<ARRAY>... "A .npy file or a number for each name in the stencil").value_name("NAME=FILE"))
        .arg(Output::option().action(ArgAction::Append))
        .arg(arg!(--steps <N>).help(steps).value_parser(value_parser!(u64)).allow_negative_numbers(true))
        .arg(arg!(--boundary <MODE>).help(boundary).default_value("interior"))
        .arg(timings::option())
        .after_help("Example: ndgpu stencil 'u + k * laplacian(u)' u=x.npy k=0.2 --steps 100 --boundary wrap -o y.npy")
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let text = arguments.get_one::<String>("STENCIL").expect("it is required");
    let boundary: Boundary = arguments.get_one::<String>("boundary").expect("it has a default").parse()?;
    let files = Output::chosen(arguments)?;
    let device = devices::open(arguments)?;
    let Names { operands, inputs } = load(arguments.get_many("ARRAY").expect("it is required"), &device)?;
    // An error is one line here, so the excerpt under it is left off.
    let blame = |error: Error| blame(Error::new(error.kind(), error.to_string().lines().next().unwrap_or("")), &inputs);

    let descriptions = parse_all(text, &operands).map_err(blame)?;
    let count = descriptions.len();
    ensure!(files.len() <= count, "there are {} output files, but the number of results is {count}", files.len());
    let steps = arguments.get_one::<u64>("steps").copied();
    point_out_unread(text, &inputs, &descriptions, steps.is_some())?;

    let once = |description| create_kernel_with(description, None, &boundary)?.execute();
    let results = timings::if_asked(arguments, &device, || match steps {
        None => descriptions.iter().map(once).collect(),
        Some(steps) => step(text, &operands, &boundary, steps),
    });
    let outputs = if files.is_empty() { (0..count).map(|_| Output::Print).collect() } else { files };
    let results = results.map_err(blame)?;
    save_all(out, |report| outputs.iter().zip(results).try_for_each(|(output, result)| output.write(&result, report)))
}

#[derive(Default)]
struct Names<'a> {
    operands: Vec<(&'a str, Operand)>,
    inputs: Vec<Input<'a>>,
}

fn load<'a>(assignments: impl Iterator<Item = &'a String>, device: &Device) -> Result<Names<'a>> {
    let mut names = Names::default();
    for assignment in assignments {
        let (name, value) = (assignment.split_once('='))
            .filter(|(name, value)| !name.is_empty() && !value.is_empty())
            .with_context(|| format!("expected NAME=FILE, such as u=x.npy, but found {assignment:?}"))?;
        if let Some(number) = crate::files::number(value) {
            names.operands.push((name, number.into()));
        } else {
            let input = Input::load(device, name.into(), Path::new(value))?;
            names.operands.push((name, (&input.array).into()));
            names.inputs.push(input);
        }
    }
    Ok(names)
}

/// An unread array in the place of an updated one means that the arrays are in the wrong order.
fn point_out_unread(text: &str, inputs: &[Input], descriptions: &[Description], is_stepped: bool) -> Result<()> {
    let fields = inputs.iter().filter(|input| input.array.ndim() > 0);
    let updated: Vec<_> =
        fields.take(if is_stepped { descriptions.len() } else { 0 }).map(|input| &input.name).collect();
    for Input { name, array, .. } in inputs {
        if !descriptions.iter().any(|description| description.reads(array)) {
            ensure!(
                updated.first() != Some(&name),
                "--steps updates {name}, the first array, but the stencil does not read it"
            );
            // The weights of `correlate` are named, but they are compiled in and not read.
            let is_named =
                text.split(|symbol: char| !symbol.is_alphanumeric() && symbol != '_').any(|word| word == name);
            if !updated.contains(&name) && !is_named {
                log::warn!("the stencil does not read {name}");
            }
        }
    }
    Ok(())
}

fn step(text: &str, operands: &[(&str, Operand)], boundary: &Boundary, steps: u64) -> ndgpu::Result<Vec<Array>> {
    let updates = parse_updates(text, operands)?;
    let mut stepper = create_stepper(updates.iter().map(|(field, next)| (field, next.clone())), boundary)?;
    // It draws on standard error, and only if that is a terminal.
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len} steps, {eta} left").expect("the template is valid");
    let bar = ProgressBar::new(steps).with_style(style);
    let outcome = stepper.run_with(steps, |done| {
        bar.set_position(done);
        ControlFlow::Continue(())
    });
    let outcome = outcome.and_then(|_| updates[0].0.array().device().synchronize());
    bar.finish_and_clear();
    outcome.map(|()| updates.iter().map(|(field, _)| field.array().clone()).collect())
}
