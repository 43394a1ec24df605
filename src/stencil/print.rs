//! Prints a description: term by term if it is a weighted sum, and otherwise as a formula.

use std::fmt;

use num_complex::Complex64;

use super::description::Description;
use super::descriptor::MAX_STENCIL_RANK;
use super::scheme::Scheme;
use crate::dtype::Scalar;
use crate::expr::{Expr, Graph, Op, Part, Variable};
use crate::layout::Tuple;
use crate::work::Tap;

/// A formula that reuses its parts can expand to any number of terms.
const MAX_TERMS: usize = 1 << 14;

#[derive(Clone)]
struct Term {
    factor: Complex64,
    /// The number of an input.
    coefficient: Option<usize>,
    tap: Option<Tap>,
}

impl Term {
    const ONE: Self = Self { factor: Complex64::ONE, coefficient: None, tap: None };

    fn times(&self, other: &Term) -> Option<Term> {
        let is_linear =
            self.coefficient.and(other.coefficient).is_none() && self.tap.as_ref().and(other.tap.as_ref()).is_none();
        let is_real = self.factor.im == 0.0 && other.factor.im == 0.0;
        is_linear.then(|| Term {
            factor: if is_real { (self.factor.re * other.factor.re).into() } else { self.factor * other.factor },
            coefficient: self.coefficient.or(other.coefficient),
            tap: self.tap.clone().or_else(|| other.tap.clone()),
        })
    }
}

fn expand(part: Part, operands: Vec<Option<Vec<Term>>>, scheme: &Scheme) -> Option<Vec<Term>> {
    let mut operands = operands.into_iter().collect::<Option<Vec<_>>>()?;
    let scaled = |terms: &[Term], by: &Term| terms.iter().map(|term| term.times(by)).collect::<Option<Vec<_>>>();
    let number = |factor: Complex64| Term { factor, ..Term::ONE };
    let terms = match (part, operands.as_mut_slice()) {
        (Part::Constant(value), _) => vec![number(value.to_complex())],
        (Part::Variable(variable), _) => match scheme.tap_of(variable)? {
            tap if scheme.inputs[tap.field].is_field() => vec![Term { tap: Some(tap.clone()), ..Term::ONE }],
            tap => vec![Term { coefficient: Some(tap.field), ..Term::ONE }],
        },
        (Part::Call(Op::Negative), [only]) => scaled(only, &number(-Complex64::ONE))?,
        (Part::Call(op @ (Op::Add | Op::Subtract)), [left, right]) => {
            left.extend(scaled(right, &number(if op == Op::Add { 1.0 } else { -1.0 }.into()))?);
            std::mem::take(left)
        }
        (Part::Call(Op::Multiply), [left, right]) => match (left.as_slice(), right.as_slice()) {
            (terms, [by]) | ([by], terms) => scaled(terms, by)?,
            _ => return None,
        },
        (Part::Call(Op::Divide), [left, right]) => match right.as_slice() {
            [Term { factor, coefficient: None, tap: None }] if factor.im == 0.0 => {
                left.iter().map(|term| Term { factor: term.factor / factor.re, ..term.clone() }).collect()
            }
            _ => return None,
        },
        _ => return None,
    };
    (terms.len() <= MAX_TERMS).then_some(terms)
}

/// `in_0` for the first field, and `coef_0` for the first coefficient.
fn name(scheme: &Scheme, input: usize) -> String {
    let is_field = scheme.inputs[input].is_field();
    let number = scheme.inputs[..input].iter().filter(|other| other.is_field() == is_field).count();
    format!("{}_{number}", if is_field { "in" } else { "coef" })
}

fn cell(scheme: &Scheme, tap: &Tap) -> Expr {
    let slots = [&[0; MAX_STENCIL_RANK][tap.offset.len()..], &tap.offset].concat();
    Expr::subscripted(&name(scheme, tap.field), if scheme.inputs[tap.field].is_field() { &slots } else { &[] })
}

/// A line for each term, if the description is a weighted sum of cells.
fn term_lines(expr: &Expr, scheme: &Scheme) -> Option<Vec<String>> {
    let mut terms = Graph::new([expr]).walk(|part, operands| Ok(expand(part, operands, scheme))).ok()?.remove(0)?;
    terms.sort_by_key(|term| term.tap.as_ref().map(|tap| tap.field));
    let line = |Term { factor, coefficient, tap }: &Term| {
        let number = if factor.im == 0.0 { Scalar::Float(factor.re) } else { Scalar::Complex(*factor) };
        let factor = (*factor != Complex64::ONE).then(|| format!("factor({number})*"));
        let coefficient = coefficient.map(|input| format!("coef({})*", scheme.inputs[input].array()));
        Some(format!(
            "{}{}{}",
            factor.unwrap_or_default(),
            coefficient.unwrap_or_default(),
            cell(scheme, tap.as_ref()?)
        ))
    };
    terms.iter().map(line).collect()
}

/// Offsets are shown in four slots, `[w, z, y, x]`, where x is the last axis. The size is that of the interior.
impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "stencil description")?;
        let Ok(scheme) = Scheme::new(&[self], &[]) else {
            return if self.is_empty() { write!(f, "  empty") } else { write!(f, "  {}", self.expr) };
        };
        let lines = term_lines(&self.expr, &scheme);
        let renamed = |variable: &Variable| scheme.tap_of(variable).map(|tap| cell(&scheme, tap));
        match &lines {
            Some(lines) => writeln!(f, "  {}", lines.join(" +\n  "))?,
            None => writeln!(f, "  {}", self.expr.replace_variables(renamed))?,
        }

        writeln!(f, "\nassigned arrays")?;
        for (number, input) in scheme.inputs.iter().enumerate().filter(|(_, input)| input.is_field() || lines.is_none())
        {
            let (name, array) = (name(&scheme, number), input.array());
            writeln!(f, "  {name}: shape={}, dtype={} array", Tuple(array.shape()), array.dtype())?;
        }

        let interior = |(length, [low, high]): (usize, [usize; 2])| length.saturating_sub(low + high);
        let counts: Vec<_> = scheme.lengths().into_iter().zip(scheme.reach(|_| true)).map(interior).collect();
        let [x, y, z, w] = [0, 1, 2, 3].map(|back| counts.iter().rev().nth(back).copied().unwrap_or(1));
        write!(f, "\ncomputation size\n  nx = {x}, ny = {y}, nz = {z}, nw = {w}")
    }
}
