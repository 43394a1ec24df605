//! Reads a formula's switches off its expression.

use std::f64::consts::PI;

use super::program::Program;
use crate::{Expr, Op, Result, Subexpression};

/// A switch with more branches than this stays whole, since every two of them are searched for crossings.
const MOST_BRANCHES: usize = 16;

/// A function at whose zeros a formula is not smooth.
pub struct Switch {
    pub value: Program,
    /// Along each input.
    pub derivatives: Vec<Option<Program>>,
    /// Whether the formula may jump there, or be cut off.
    pub may_jump: bool,
}

/// Whether an operation is constant between its jumps.
pub fn is_flat(op: Op) -> bool {
    use Op::*;
    let compares = matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
    compares || matches!(op, Sign | Signbit | Floor | Ceil | Trunc | Round | FloorDivide)
}

/// Expressions that between them vanish wherever this part does, and change sign there if any can.
fn zeros(parts: &[Subexpression], index: usize) -> Vec<Expr> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![index], Vec::new());
    while let Some(index) = pending.pop() {
        let Subexpression { expr, op, operands, .. } = &parts[index];
        match op {
            _ if seen.contains(&index) => {}
            Some(Op::Exp | Op::Cosh) => {}
            Some(Op::Abs | Op::Square | Op::Sqrt | Op::Pow | Op::Negative | Op::Positive | Op::Divide) => {
                pending.push(operands[0]);
            }
            Some(Op::Multiply | Op::Maximum | Op::Minimum | Op::Clip) => pending.extend(operands),
            Some(Op::Where) => pending.extend(&operands[1..]),
            Some(op) if is_flat(*op) => {}
            _ => found.push(expr.clone()),
        }
        seen.push(index);
    }
    found
}

/// An expression with each choice of its maxima, minima and conditions. Along the line where it changes from one to
/// another, interval arithmetic could not tell whether it rises or falls.
fn branches(whole: &Expr) -> Vec<Expr> {
    let mut found: Vec<Vec<Expr>> = Vec::new();
    for Subexpression { expr, op, operands, .. } in whole.subexpressions() {
        let of = |indices: &[usize]| indices.iter().flat_map(|&index| found[index].clone()).collect::<Vec<_>>();
        let choices = match op {
            Some(Op::Maximum | Op::Minimum | Op::Fmax | Op::Fmin | Op::Clip) => Some(of(&operands)),
            Some(Op::Where) => Some(of(&operands[1..])),
            Some(op) if !is_flat(op) && of(&operands).len() > operands.len() => {
                let lists = operands.iter().fold(vec![Vec::new()], |lists: Vec<Vec<Expr>>, &index| {
                    let longer = |list: &Vec<Expr>, next: &Expr| [list, std::slice::from_ref(next)].concat();
                    lists.iter().flat_map(|list| found[index].iter().map(move |next| longer(list, next))).collect()
                });
                lists.into_iter().map(|list| Expr::apply(op, list).ok()).collect()
            }
            _ => None,
        };
        found.push(choices.filter(|choices| choices.len() <= MOST_BRANCHES).unwrap_or_else(|| vec![expr]));
    }
    found.pop().expect("the last part is the whole")
}

/// The switches of a formula that read any of the first `axes` names, each after those within it.
pub fn switches(formula: &Expr, names: &[String], axes: usize) -> Result<Vec<Switch>> {
    let (parts, mut found) = (formula.subexpressions(), Vec::<(Expr, bool)>::new());
    for Subexpression { op, operands, .. } in &parts {
        let Some(op) = *op else { continue };
        let operand = |number: usize| &parts[operands[number]].expr;
        let is_polynomial = || {
            let power = operand(1).as_constant().map(|power| power.to_complex().re);
            power.is_some_and(|power| power >= 0.0 && power.fract() == 0.0)
        };
        let (a, b) = (operand(0), operand(operands.len() - 1));
        let (values, may_jump) = match op {
            Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual => (vec![a - b], true),
            Op::Maximum | Op::Minimum | Op::Fmax | Op::Fmin => (vec![a - b], true),
            Op::Clip => (vec![a - operand(1), a - b], true),
            Op::Sign | Op::Signbit | Op::Atan2 => (vec![a.clone()], true),
            Op::Copysign => (vec![a.clone(), b.clone()], true),
            Op::Floor | Op::Ceil | Op::Trunc => (vec![(PI * a).sin()], true),
            Op::Round => (vec![(PI * a).cos()], true),
            Op::FloorDivide | Op::Remainder | Op::Fmod => (vec![(PI * a / b).sin()], true),
            Op::Pow if is_polynomial() => continue,
            Op::Abs | Op::Sqrt | Op::Cbrt | Op::Pow | Op::Reciprocal => (zeros(&parts, operands[0]), false),
            Op::Log | Op::Log2 | Op::Log10 => (zeros(&parts, operands[0]), false),
            Op::Divide => (zeros(&parts, operands[1]), false),
            Op::Log1p => (vec![a + 1.0], false),
            Op::Asin | Op::Acos | Op::Acosh | Op::Atanh => (vec![a - 1.0, a + 1.0], false),
            Op::Tan => (vec![a.cos()], false),
            _ => continue,
        };
        let values = if axes > 1 { values.iter().flat_map(branches).collect() } else { values };
        // One that is level between its jumps, as `floor(x) - 2` is, has no seams but those.
        let is_level = |value: &Expr, name: &String| {
            let is_zero =
                |derivative: Expr| derivative.as_constant().is_some_and(|derivative| derivative.to_complex().re == 0.0);
            !value.variables().contains(name) || value.derivative(name).is_ok_and(is_zero)
        };
        for value in values.into_iter().filter(|value| !names[..axes].iter().all(|name| is_level(value, name))) {
            match found.iter_mut().find(|(known, _)| *known == value) {
                Some(known) => known.1 |= may_jump,
                None => found.push((value, may_jump)),
            }
        }
    }
    let prepare = |(value, may_jump): (Expr, bool)| {
        let read = value.variables();
        let derivative = |name: &String| read.contains(name).then(|| Ok(Program::new(&value.derivative(name)?, names)));
        let derivatives = names.iter().map(|name| derivative(name).transpose()).collect::<Result<_>>()?;
        Ok(Switch { value: Program::new(&value, names), derivatives, may_jump })
    };
    found.into_iter().map(prepare).collect()
}
