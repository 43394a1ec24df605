//! `ndgpu einsum`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgMatches, Command, arg, value_parser};
use ndgpu::{Array, Einsum, EinsumPlan, Optimize};

use crate::files::{Input, Output, blame};
use crate::{devices, print, timings};

pub fn command() -> Command {
    Command::new("einsum")
        .about("Contract arrays, as numpy.einsum does")
        .arg(
            arg!(<SUBSCRIPTS> "Such as 'ik,kj->ij', in quotes, or the shell takes > for itself")
                .allow_hyphen_values(true),
        )
        .arg(arg!(<FILE>... "A .npy file for each operand").value_parser(value_parser!(PathBuf)))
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
    let (output, device) = (Output::chosen(arguments)?, devices::open(arguments)?);
    let load = |(number, path)| Input::load(&device, format!("operand {number}"), path);
    let inputs = files.map(PathBuf::as_path).enumerate().map(load).collect::<Result<Vec<_>>>()?;

    let operands: Vec<_> = inputs.iter().map(|input| &input.array).collect();
    let optimize = arguments.get_one::<Optimize>("optimize").expect("it has a default");
    let mut einsum = Einsum::new(subscripts).optimize(optimize.clone());
    if let Some(&elements) = arguments.get_one("memory-limit") {
        einsum = einsum.memory_limit(elements);
    }
    let plan = einsum.plan(&operands).map_err(|error| blame(error, &inputs))?;
    let result = timings::if_asked(arguments, &device, || plan.run(&operands)?.eval().cloned())?;
    if arguments.get_flag("explain") {
        explain(&plan, &inputs, &result, out)?;
    }
    output.write(&result, out)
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
