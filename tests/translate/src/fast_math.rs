//! Checks that fast-math changes nothing in the shader library but roundings.
//!
//! Metal compiles with it. LLVM then turns a mask of a float's bits back into a comparison of floats, and folds that as
//! if there were no infinity, NaN or negative zero. Here clang stands in for Apple's compiler: naga's MSL of every
//! operation on floats is built twice, and both programs get the same special values.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use naga::back::msl;
use naga::valid::Capabilities;
use naga::{Function, Handle, Module, ScalarKind, Type, TypeInner};

use crate::{Result, library, validate, whole_library};

const FLOATS: [&str; 5] = ["f16", "f32", "f64", "c64", "c128"];
/// What generators and raw kernels call, beside the operations and casts.
const PRIMITIVES: [&str; 3] = ["gradual_add", "iszero", "ldexp"];
const MAX_CASES: usize = 2000;
/// Regrouping moves the last places, and more of them where a result cancels. A folded test moves them all.
const TOLERANCE: f64 = 1e-5;

type Words = [u32; 4];

/// A function, with the dtypes of its operands and result.
struct Probe {
    name: String,
    operands: Vec<&'static str>,
    result: &'static str,
}

impl Probe {
    fn new(module: &Module, function: &Function, operations: &[&str]) -> Option<Self> {
        let name = function.name.clone()?;
        let (stem, suffix) = name.rsplit_once('_')?;
        let source = stem.strip_prefix("cast_").and_then(|rest| rest.strip_suffix("_to"));
        let is_wanted = match source {
            Some(source) => FLOATS.contains(&source) || FLOATS[..3].contains(&suffix),
            None => FLOATS.contains(&suffix) && operations.contains(&stem) && !stem.starts_with("fast_"),
        };
        // Dtypes share WGSL's types, and the name tells them apart.
        let dtype = |ty: Handle<Type>, named: &str| match module.types[ty].inner {
            TypeInner::Scalar(scalar) => match scalar.kind {
                ScalarKind::Bool => "bool",
                ScalarKind::Float if named == "f16" => "f16",
                ScalarKind::Float => "f32",
                ScalarKind::Sint => "i32",
                _ => "u32",
            },
            TypeInner::Vector { scalar, .. } if scalar.kind == ScalarKind::Float => "c64",
            TypeInner::Vector { .. } if FLOATS.contains(&named) => "f64",
            TypeInner::Vector { .. } => "u64",
            _ => "c128",
        };
        is_wanted.then(|| Self {
            operands: function.arguments.iter().map(|operand| dtype(operand.ty, source.unwrap_or(suffix))).collect(),
            result: dtype(function.result.as_ref().expect("an operation has a result").ty, suffix),
            name: name.clone(),
        })
    }

    /// A WGSL expression that calls it on `trial`, and gives four words.
    fn call(&self) -> String {
        let words = |dtype| match dtype {
            "c128" => ("", ""),
            "f64" | "c64" | "u64" => (".xy", ", 0u, 0u"),
            _ => (".x", ", 0u, 0u, 0u"),
        };
        let operand = |(place, dtype)| format!("from_bits_{dtype}(trial.operands[{place}]{})", words(dtype).0);
        let operands: Vec<_> = self.operands.iter().copied().enumerate().map(operand).collect();
        format!("vec4u(to_bits_{}({}({})){})", self.result, self.name, operands.join(", "), words(self.result).1)
    }

    /// Every combination of special values, or an even spread of them.
    fn cases(&self) -> Vec<[Words; 3]> {
        let lists: Vec<_> = self.operands.iter().map(|dtype| samples(dtype)).collect();
        let combinations: usize = lists.iter().map(Vec::len).product();
        let case = |number: usize| {
            // A prime step meets no combination twice.
            let (mut rest, mut operands) = (number * 7919 % combinations, [Words::default(); 3]);
            for (operand, list) in operands.iter_mut().zip(&lists) {
                (*operand, rest) = (list[rest % list.len()], rest / list.len());
            }
            operands
        };
        (0..combinations.min(MAX_CASES)).map(case).collect()
    }
}

fn samples(dtype: &str) -> Vec<Words> {
    let signed = |sizes: &[f64]| sizes.iter().flat_map(|&size| [size, -size]).collect::<Vec<_>>();
    let specials = [f64::NAN, f64::INFINITY, 0.0, 1.0, 2.5];
    let reals = |more: &[f64]| signed(&[&specials[..], &[0.3, 3.0, 100.0, 1e30, 1e-30], more].concat());
    let single = |x: f64| [(x as f32).to_bits(), 0, 0, 0];
    let double = |x: f64| [x.to_bits() as u32, (x.to_bits() >> 32) as u32, 0, 0];
    let pairs = |tiny: f64| {
        let parts = signed(&[&specials[..], &[tiny]].concat());
        parts.iter().flat_map(|&re| parts.iter().map(move |&im| (re, im))).collect::<Vec<_>>()
    };
    match dtype {
        "bool" => vec![[0; 4], [1, 0, 0, 0]],
        "f16" => [0x7e00, 0x7c00, 0, 1, 0x3ff, 0x400, 0x34cd, 0x3c00, 0x4100, 0x4200, 0x7bff]
            .into_iter()
            .flat_map(|bits| [[bits, 0, 0, 0], [bits | 0x8000, 0, 0, 0]])
            .collect(),
        "f32" => reals(&[1e-45, 1e-40, 1.2e-38, 1.5e-38, 3.4e38]).into_iter().map(single).collect(),
        "f64" => reals(&[1e-40, 1e39, 5e-324, 1e-310, 2.3e-308, 1.7e308]).into_iter().map(double).collect(),
        "c64" => pairs(1e-40).into_iter().map(|(re, im)| [single(re)[0], single(im)[0], 0, 0]).collect(),
        "c128" => (pairs(1e-310).into_iter().map(|(re, im)| (double(re), double(im))))
            .map(|(re, im)| [re[0], re[1], im[0], im[1]])
            .collect(),
        _ => [0, 1, -1, 100, -127, -140].map(|n: i32| [n as u32, (n >> 31) as u32, 0, 0]).into(),
    }
}

/// The real numbers that a value is made of. Other dtypes give their words, which must agree exactly.
fn parts(dtype: &str, words: Words) -> Vec<f64> {
    let single = |word: u32| f64::from(f32::from_bits(word));
    let double = |at: usize| f64::from_bits(u64::from(words[at]) | u64::from(words[at + 1]) << 32);
    match dtype {
        "f32" => vec![single(words[0])],
        "c64" => vec![single(words[0]), single(words[1])],
        "f64" => vec![double(0)],
        "c128" => vec![double(0), double(2)],
        "f16" if words[0] & 0x7fff > 0x7c00 => vec![f64::NAN],
        _ => vec![words[0].into(), words[1].into()],
    }
}

fn agree(dtype: &str, strict: Words, fast: Words) -> bool {
    let tolerance = if FLOATS[1..].contains(&dtype) { TOLERANCE } else { 0.0 };
    parts(dtype, strict).into_iter().zip(parts(dtype, fast)).all(|(a, b)| {
        (a.is_nan() && b.is_nan()) || a.to_bits() == b.to_bits() || (a - b).abs() < tolerance * a.abs().min(b.abs())
    })
}

fn find_probes() -> Result<Vec<Probe>> {
    // In the table of operations, a row's second word is the name.
    let rows = include_str!("../../../src/expr/op.rs").lines().filter(|line| line.ends_with("\";"));
    let names = rows.filter_map(|row| Some(row.split_whitespace().nth(1)?.trim_start_matches("r#")));
    let (operations, module): (Vec<_>, _) = (names.chain(PRIMITIVES).collect(), whole_library()?);
    let probes: Vec<_> = module.functions.iter().filter_map(|(_, f)| Probe::new(&module, f, &operations)).collect();
    match probes.iter().any(|probe| probe.name == "isinf_f32") {
        true => Ok(probes),
        false => Err("the table of operations was not understood".into()),
    }
}

/// A kernel that runs one trial, whose layout `metal/run.cpp` knows.
fn to_msl(probes: &[Probe], hides_bits: bool) -> Result<String> {
    let arm = |(number, probe): (usize, &Probe)| format!("case {number}u: {{ trial.result = {}; }}\n", probe.call());
    let source = format!(
        "struct Trial {{ result: vec4u, operands: array<vec4u, 3>, choice: vec4u }}
         @group(0) @binding(0) var<storage, read_write> trial: Trial;
         @compute @workgroup_size(1)
         fn run_trial() {{ opaque_zero = trial.choice.y; switch trial.choice.x {{ {} default: {{}} }} }}",
        probes.iter().enumerate().map(arm).collect::<String>()
    );
    let linked = library()?.link(&source).replace("MAY_FOLD = true", &format!("MAY_FOLD = {hides_bits}"));
    let module = naga::front::wgsl::parse_str(&linked)?;
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    Ok(msl::write_string(&module, &validate(&module, Capabilities::empty())?, &options, &Default::default())?.0)
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(std::process::Stdio::inherit()).output()?;
    if output.status.success() { Ok(output.stdout) } else { Err(format!("{command:?} failed").into()) }
}

fn build(clang: &str, scratch: &Path, name: &str, flags: &[&str]) -> Result<PathBuf> {
    let (metal, program) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("metal"), scratch.join(name));
    let mut command = Command::new(clang);
    // As in Metal, a literal is a float.
    command.args(["-std=c++20", "-w", "-fdeclspec", "-Xclang", "-cl-single-precision-constant"]).args(flags);
    output_of(command.arg("-I").arg(&metal).arg("-I").arg(scratch).arg(metal.join("run.cpp")).arg("-o").arg(&program))?;
    Ok(program)
}

/// An example for each function that fast-math changes.
fn changes(clang: &str, scratch: &Path, probes: &[Probe], hides_bits: bool) -> Result<BTreeMap<String, String>> {
    std::fs::write(scratch.join("kernel.metal"), to_msl(probes, hides_bits)?)?;
    let strict = build(clang, scratch, "strict", &["-O0", "-ffp-contract=off"])?;
    let fast = build(clang, scratch, "fast", &["-O2", "-ffast-math", "-fno-vectorize", "-fno-slp-vectorize"])?;

    let cases: Vec<_> =
        (0..).zip(probes).flat_map(|(number, probe)| probe.cases().into_iter().map(move |x| (number, x))).collect();
    let trials = cases.iter().flat_map(|&(number, [a, b, c])| [[0; 4], a, b, c, [number, 0, 0, 0]]);
    std::fs::write(scratch.join("trials"), trials.flatten().flat_map(u32::to_ne_bytes).collect::<Vec<_>>())?;
    let mut changed = BTreeMap::new();
    for subnormals in ["kept", "flushed"] {
        let run = |program: &Path| -> Result<Vec<Words>> {
            let bytes = output_of(Command::new(program).arg(subnormals).stdin(File::open(scratch.join("trials"))?))?;
            let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
            assert_eq!(words.len(), 4 * cases.len(), "each trial has a result");
            Ok(words.as_chunks().0.into())
        };
        for ((&(number, operands), strict), fast) in cases.iter().zip(run(&strict)?).zip(run(&fast)?) {
            let probe = &probes[number as usize];
            if !agree(probe.result, strict, fast) {
                let operands: Vec<_> = probe.operands.iter().zip(operands).map(|(dtype, x)| parts(dtype, x)).collect();
                let [strict, fast] = [strict, fast].map(|result| parts(probe.result, result));
                let example = format!("{operands:?} gives {fast:?}, not {strict:?}, with subnormals {subnormals}");
                changed.entry(probe.name.clone()).or_insert(example);
            }
        }
    }
    Ok(changed)
}

pub fn check(clang: &str, scratch: &Path) -> Result<()> {
    let probes = find_probes()?;
    let (exposed, changed) = (changes(clang, scratch, &probes, false)?.len(), changes(clang, scratch, &probes, true)?);
    changed.iter().for_each(|(name, example)| println!("{name} of {example}"));
    println!("fast-math changes {} of {} functions, and {exposed} without the barrier", changed.len(), probes.len());
    match (exposed, changed.len()) {
        (0, _) => Err(format!("{clang} folds no test of bits, so it would pass anything: use a later one").into()),
        (_, 0) => Ok(()),
        _ => Err("a test of a float's bits must get them from `to_bits`".into()),
    }
}
