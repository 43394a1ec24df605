//! `ndgpu einsum`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgMatches, Command, arg, value_parser};
use ndgpu::Array;

use crate::files::{Input, Output, blame};
use crate::{devices, print};

pub fn command() -> Command {
    Command::new("einsum")
        .about("Contract arrays, as numpy.einsum does")
        .arg(
            arg!(<SUBSCRIPTS> "Such as 'ik,kj->ij', in quotes, or the shell takes > for itself")
                .allow_hyphen_values(true),
        )
        .arg(arg!(<FILE>... "A .npy file for each operand").value_parser(value_parser!(PathBuf)))
        .arg(Output::option())
        .arg(arg!(--explain "Also describe the contraction and the work that it took"))
        .after_help("Example: ndgpu einsum 'ik,kj->ij' a.npy b.npy -o c.npy")
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let subscripts = arguments.get_one::<String>("SUBSCRIPTS").expect("it is required");
    let files = arguments.get_many::<PathBuf>("FILE").expect("it is required");
    let (output, device) = (Output::chosen(arguments)?, devices::open(arguments)?);
    let load = |(number, path)| Input::load(&device, format!("operand {number}"), path);
    let inputs = files.map(PathBuf::as_path).enumerate().map(load).collect::<Result<Vec<_>>>()?;

    let operands: Vec<_> = inputs.iter().map(|input| &input.array).collect();
    let result = ndgpu::einsum(subscripts, &operands).map_err(|error| blame(error, &inputs))?;
    if arguments.get_flag("explain") {
        explain(subscripts, &inputs, result.eval()?, out)?;
    }
    output.write(&result, out)
}

/// `subscripts` have passed the library's checks.
fn explain(subscripts: &str, inputs: &[Input], result: &Array, out: &mut dyn Write) -> Result<()> {
    let subscripts = subscripts.replace(char::is_whitespace, "");
    let (terms, output) = match subscripts.split_once("->") {
        Some((terms, output)) => (terms, output.into()),
        None => (subscripts.as_str(), implicit_output(&subscripts)),
    };
    let labels: Vec<_> = terms.split(',').zip(inputs).map(|(term, input)| axis_labels(term, &input.array)).collect();
    let mut summed = BTreeMap::new();
    for (labels, input) in labels.iter().zip(inputs) {
        for (label, &extent) in labels.chars().zip(input.array.shape()) {
            // An axis of length 1 is broadcast to the label's other axes.
            summed
                .entry(label)
                .and_modify(|known| *known = if *known == 1 { extent } else { *known })
                .or_insert(extent);
        }
    }
    let output_labels = axis_labels(&output, result);
    summed.retain(|label, _| !output_labels.contains(*label));

    writeln!(out, "contraction  {terms}->{output}")?;
    for input in inputs {
        writeln!(out, "{:<12} {}, from {}", input.name, print::summary(&input.array), input.path.display())?;
    }
    writeln!(out, "result       {}", print::summary(result))?;
    if let [a, b] = &labels[..] {
        writeln!(out, "kind         {}", ndgpu::compile_plan(&output_labels, a, b).kind())?;
    }
    let sums: Vec<_> = summed.iter().map(|(label, extent)| format!("{label} = {extent}")).collect();
    writeln!(out, "summed over  {}", if sums.is_empty() { "nothing".into() } else { sums.join(", ") })?;
    let products = summed.values().fold(result.size() as u128, |count, &extent| count.saturating_mul(extent as u128));
    writeln!(out, "terms        {products}")?;
    writeln!(out, "device       {}, profile {}", result.device(), result.device().profile())?;
    let stats = result.device().stats();
    Ok(writeln!(out, "shaders      {}\ndispatches   {}", stats.shaders_compiled, stats.dispatches)?)
}

/// NumPy's rule: any ellipsis, then the labels that appear once, in order.
fn implicit_output(terms: &str) -> String {
    let mut once: Vec<_> = terms.chars().filter(|&label| label != ',' && terms.matches(label).count() == 1).collect();
    once.sort_unstable();
    if terms.contains("...") { "..." } else { "" }.chars().chain(once).collect()
}

/// One character for each axis. Those under an ellipsis get control characters, counted from its end.
fn axis_labels(term: &str, array: &Array) -> String {
    let hidden = array.ndim() - term.replace("...", "").chars().count();
    term.replace("...", &(0..hidden as u8).rev().map(char::from).collect::<String>())
}
