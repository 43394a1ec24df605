//! `ndgpu einsum`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{ArgMatches, Command, arg, value_parser};
use ndgpu::{Array, Device, Einsum, EinsumPlan, Optimize, Subscript};

use crate::files::{Input, Output, blame, number, save_all};
use crate::{devices, print, timings};

pub fn command() -> Command {
    Command::new("einsum")
        .about("Contract arrays, as numpy.einsum does")
        .arg(
            arg!(<SUBSCRIPTS> "Such as 'ik,kj->ij', in quotes, or the shell takes > for itself")
                .allow_hyphen_values(true),
        )
        .arg(
            arg!(<FILE>... "A .npy file or a number for each operand")
                .value_parser(value_parser!(PathBuf))
                .allow_negative_numbers(true),
        )
        .arg(Output::option())
        .arg(
            arg!(--optimize <ORDER> "auto, greedy, optimal, false for left to right, or a path such as '1,2 0,1'")
                .value_parser(order)
                .default_value("auto"),
        )
        .arg(
            arg!(--"memory-limit" <ELEMENTS> "The most elements that temporaries may hold at once")
                .value_parser(value_parser!(usize)),
        )
        .arg(arg!(--explain "Also print the plan and the work that it took"))
        .arg(timings::option())
        .after_help("Example: ndgpu einsum 'ik,kj->ij' a.npy b.npy -o c.npy")
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let subscripts = arguments.get_one::<String>("SUBSCRIPTS").expect("it is required");
    let files = arguments.get_many::<PathBuf>("FILE").expect("it is required");
    let (outputs, device) = (Output::chosen(arguments)?, devices::open(arguments)?);
    let load = |(number, path)| operand(&device, format!("operand {number}"), path);
    let inputs = files.map(PathBuf::as_path).enumerate().map(load).collect::<Result<Vec<_>>>()?;

    let operands: Vec<_> = inputs.iter().map(|input| &input.array).collect();
    let optimize = arguments.get_one::<Optimize>("optimize").expect("it has a default");
    let mut einsum = expression(subscripts)?.optimize(optimize.clone());
    if let Some(&elements) = arguments.get_one("memory-limit") {
        einsum = einsum.memory_limit(elements);
    }
    let plan = einsum.plan(&operands).map_err(|error| blame(error, &inputs))?;
    let result = timings::if_asked(arguments, &device, || plan.run(&operands)?.eval().cloned())?;
    save_all(out, |report| {
        if arguments.get_flag("explain") {
            explain(&plan, &inputs, &result, report)?;
        }
        outputs.first().unwrap_or(&Output::Print).write(&result, report)
    })
}

fn operand<'a>(device: &Device, name: String, path: &'a Path) -> Result<Input<'a>> {
    match path.to_str().and_then(number) {
        Some(value) => Ok(Input { name, path, array: device.full(&[], value, value.default_dtype())? }),
        None => Input::load(device, name, path),
    }
}

/// NumPy's subscripts, or lists of numbers in their place, as in `[0,1],[1,2]->[0,2]`.
fn expression(text: &str) -> Result<Einsum> {
    let bare: String = text.split_whitespace().collect();
    if !bare.starts_with('[') {
        return Ok(Einsum::new(text));
    }
    let label =
        |label: &str| if label == "..." { Some(Subscript::Ellipsis) } else { label.parse().ok().map(Subscript::Label) };
    let list = |labels: &str| labels.split_terminator(',').map(label).collect::<Option<Vec<_>>>();
    let lists =
        |side: &str| side.strip_prefix('[')?.strip_suffix(']')?.split("],[").map(list).collect::<Option<Vec<_>>>();
    let einsum = match bare.split_once("->").map(|(inputs, output)| (lists(inputs), lists(output))) {
        None => lists(&bare).map(|inputs| Einsum::from_lists(inputs, None)),
        Some((Some(inputs), Some(mut output))) if output.len() == 1 => Some(Einsum::from_lists(inputs, output.pop())),
        Some(_) => None,
    };
    einsum.with_context(|| format!("{text:?} is not lists of labels, such as [0,1],[1,2]->[0,2]"))
}

fn order(text: &str) -> Result<Optimize> {
    if !text.trim_start().starts_with(|symbol: char| symbol.is_ascii_digit()) {
        return Ok(text.parse()?);
    }
    let step = |positions: &str| positions.split(',').map(str::parse).collect();
    Ok(Optimize::Path(text.split_whitespace().map(step).collect::<Result<_, _>>()?))
}

fn explain(plan: &EinsumPlan, inputs: &[Input], result: &Array, out: &mut dyn Write) -> Result<()> {
    for input in inputs {
        writeln!(out, "{:<12} {}, from {}", input.name, print::summary(&input.array), input.path.display())?;
    }
    writeln!(out, "result       {}\n{plan}", print::summary(result))?;
    writeln!(out, "device       {}, profile {}", result.device(), result.device().profile())?;
    let stats = result.device().stats();
    Ok(writeln!(out, "shaders      {}\ndispatches   {}", stats.shaders_compiled, stats.dispatches)?)
}
