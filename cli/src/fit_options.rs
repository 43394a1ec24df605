//! The options of `ndgpu fit`.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches, Command, arg, value_parser};
use ndgpu::sas::{
    Columns, DecimalMark, FitOptions, Precision, Prior, QUnit, ReadOptions, ResolutionChoice, Value, built_in_models,
};

/// The values of a parameter that `--profile` asks for.
#[derive(Clone)]
pub struct Scan {
    pub name: String,
    pub values: Vec<f64>,
}

impl FromStr for Scan {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('=').and_then(|(name, range)| {
            let mut parts = range.splitn(3, ':').map(str::trim);
            let (low, high): (f64, f64) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            let count: u32 = parts.next().unwrap_or("11").parse().ok().filter(|count| (2..=10_000).contains(count))?;
            let inner = (0..count - 1).map(|step| low + (high - low) * f64::from(step) / f64::from(count - 1));
            Some(Self { name: name.trim().into(), values: inner.chain([high]).collect() })
        });
        parsed.ok_or("write it as radius=100:140, or with a count from 2 to 10000 as radius=100:140:21")
    }
}

pub fn command() -> Command {
    let list = |option: Arg| option.action(ArgAction::Append).value_delimiter(',');
    let number = |option: Arg| option.value_parser(value_parser!(f64)).allow_negative_numbers(true);
    let further = |option: Arg| option.action(ArgAction::Append).conflicts_with("json");
    let batch = |option: Arg| option.conflicts_with_all(["json", "list", "minos", "profile", "propagate"]);
    let built_in: Vec<_> = built_in_models().collect();
    let model = format!(
        "A model file, P@S, a sum or product, a model or plugin of sasmodels, or one of {}. Repeat it for a model for each data set",
        built_in.join(", ")
    );
    let output = "Write .json, the curve as .csv, or a plot as .png or .svg. NAME alone gives NAME.json, .csv and .png";
    Command::new("fit")
        .about("Fit a scattering model to measured curves")
        .arg(
            arg!(<DATA>... "canSAS XML, column text, NXcanSAS, 2-D text or SESANS. Several are fitted jointly")
                .value_parser(value_parser!(PathBuf)),
        )
        .arg(arg!(-m --model <MODEL>).help(model).required_unless_present("list").action(ArgAction::Append))
        .arg(arg!(-o --output <FILE>).help(output).value_parser(value_parser!(PathBuf)).action(ArgAction::Append))
        .arg(arg!(--json "Print JSON instead of a table"))
        .next_help_heading(
            "Parameters (SLDs and widths such as radius_pd vary only if given a start, bounds or a prior)",
        )
        .arg(list(arg!(--start <START> "Vary a parameter from this value").value_name("NAME=VALUE")))
        .arg(list(arg!(--bounds <BOUNDS> "Vary it within these. Either may be left out").value_name("NAME=LOW:HIGH")))
        .arg(list(arg!(--prior <PRIOR> "Vary it, with what another measurement says").value_name("NAME=MEAN+-SIGMA")))
        .arg(list(arg!(--fix <FIX> "Hold it at this value, or else at its default").value_name("NAME[=VALUE]")))
        .arg(list(arg!(--separate <NAME> "Give it a value of its own in each data set")))
        .arg(
            arg!(--constrain <CONSTRAINT> "Make it a formula of others. Any NAME[2] is for the second data set alone")
                .value_name("NAME=FORMULA")
                .action(ArgAction::Append),
        )
        .next_help_heading("Batches")
        .arg(batch(arg!(--each "Fit each file, or each of its data sets, by itself, and print one table")))
        .arg(batch(arg!(--chain "Like --each, but start each fit where the last one ended")))
        .next_help_heading("Errors")
        .arg(arg!(--minos "Also find asymmetric errors, from the profile of χ²"))
        .arg(
            further(arg!(--profile <SCAN> "Print the rise of χ² at 11 values, or at COUNT"))
                .value_name("NAME=LOW:HIGH[:COUNT]")
                .value_parser(Scan::from_str),
        )
        .arg(further(arg!(--propagate <FORMULA> "Print a formula of the parameters, with its error")))
        .next_help_heading("Data")
        .arg(
            arg!(--list "Show the data sets and the lines that were not used, and fit nothing")
                .conflicts_with_all(["output", "json"]),
        )
        .arg(arg!(--dataset <WHICH> "A data set's name, number or part of its title").action(ArgAction::Append))
        .arg(arg!(--joint "Fit all of a file's data sets at once"))
        .arg(list(number(arg!(--weights <WEIGHTS> "A factor on each data set's χ²"))))
        .arg(number(arg!(--"q-min" <Q> "Leave out smaller q, in 1/Å")))
        .arg(number(arg!(--"q-max" <Q> "Leave out larger q, in 1/Å")))
        .arg(
            arg!(--resolution <KIND> "file, none, a dq/q such as 5%, or slit=LENGTH[,WIDTH]")
                .default_value("file")
                .value_parser(ResolutionChoice::from_str),
        )
        .next_help_heading("Ambiguous files")
        .arg(arg!(--"q-unit" <UNIT> "The file's unit of q, such as 1/nm").value_parser(QUnit::from_str))
        .arg(
            arg!(--columns <LIST> "What each column holds: q, I, dI, dq, dql, dqw or -")
                .value_parser(Columns::from_str)
                .allow_hyphen_values(true),
        )
        .arg(arg!(--decimal <MARK> "point or comma").value_parser(DecimalMark::from_str))
        .arg(arg!(--"skip-bad-rows" "Leave out rows that cannot be read, with a warning"))
        .next_help_heading("The computation")
        .arg(
            arg!(--precision <TYPE> "single or double [default: double where the device has it]")
                .value_parser(Precision::from_str),
        )
        .arg(number(arg!(--cutoff <WEIGHT> "Leave out mesh points that weigh no more than this [default: 0]")))
        .arg(arg!(--"max-iterations" <N> "Give up after so many [default: 200]").value_parser(value_parser!(usize)))
        .arg(arg!(--"no-search" "Only go downhill from the start, without scanning the sizes"))
        .after_help(
            "Example: ndgpu fit silica.txt --model sphere --start radius=120,radius_pd=0.1 --fix sld=3.5 -o fit",
        )
}

pub fn reading(arguments: &ArgMatches) -> ReadOptions {
    ReadOptions {
        q_unit: arguments.get_one("q-unit").copied(),
        columns: arguments.get_one("columns").cloned(),
        decimal: arguments.get_one("decimal").copied(),
        skip_bad_rows: arguments.get_flag("skip-bad-rows"),
    }
}

pub fn fitting(arguments: &ArgMatches) -> Result<FitOptions> {
    let texts = |option| arguments.get_many::<String>(option).unwrap_or_default();
    let usual = FitOptions::default();
    let number = |option, usual: &f64| *arguments.get_one(option).unwrap_or(usual);
    let start = |text: &String| match assignment(text) {
        (name, Some(value)) => Ok((name, value)),
        _ => None.with_context(|| format!("--start takes NAME=VALUE, such as radius=120.5, not {text:?}")),
    };
    let bounds = |text: &String| {
        let end = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
        let parsed = text.split_once('=').and_then(|(name, ends)| {
            let (low, high) = ends.split_once(':')?;
            Some((name.trim().into(), end(low, f64::NEG_INFINITY)?..=end(high, f64::INFINITY)?))
        });
        parsed.with_context(|| format!("--bounds takes NAME=LOW:HIGH, such as radius=50:200, not {text:?}"))
    };
    let prior = |text: &String| {
        let parsed = text.replace('±', "+-").split_once('=').and_then(|(name, numbers)| {
            let (mean, sigma) = numbers.split_once("+-")?;
            Some((name.trim().into(), Prior { mean: mean.trim().parse().ok()?, sigma: sigma.trim().parse().ok()? }))
        });
        parsed.with_context(|| format!("--prior takes NAME=MEAN+-SIGMA, such as sld=3.5+-0.1, not {text:?}"))
    };
    let constraint = |text: &String| {
        let parsed = text.split_once('=').map(|(name, formula)| (name.trim().into(), formula.trim().into()));
        parsed.with_context(|| format!("--constrain takes NAME=FORMULA, such as length=2*radius, not {text:?}"))
    };
    Ok(FitOptions {
        start: texts("start").map(start).collect::<Result<_>>()?,
        bounds: texts("bounds").map(bounds).collect::<Result<_>>()?,
        priors: texts("prior").map(prior).collect::<Result<_>>()?,
        fixed: texts("fix").map(|text| assignment(text)).collect(),
        separate: texts("separate").cloned().collect(),
        constraints: texts("constrain").map(constraint).collect::<Result<_>>()?,
        weights: arguments.get_many("weights").unwrap_or_default().copied().collect(),
        q: number("q-min", usual.q.start())..=number("q-max", usual.q.end()),
        resolution: *arguments.get_one("resolution").expect("it has a default"),
        cutoff: number("cutoff", &usual.cutoff),
        max_iterations: arguments.get_one("max-iterations").copied().unwrap_or(usual.max_iterations),
        search: !arguments.get_flag("no-search"),
    })
}

fn assignment(text: &str) -> (String, Option<Value>) {
    let Some((name, value)) = text.split_once('=') else { return (text.trim().into(), None) };
    let value = value.trim();
    (name.trim().into(), Some(value.parse().map_or_else(|_| value.into(), Value::Number)))
}
