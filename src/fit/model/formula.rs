//! Takes the exponentials out of a user's formula, so that its far tails keep their logarithms.

use super::builder::Builder;
use super::density::Density;
use crate::{Expr, Op, Subexpression};

/// How many operations are taken apart. The rest is computed as it is written.
const MOST_STEPS: usize = 200;

struct Splitter<'a, 'b> {
    builder: &'a mut Builder<'b>,
    parts: &'a [Subexpression],
    steps: usize,
    /// Something with the dtype of the events.
    like: &'a Expr,
}

impl Builder<'_> {
    /// The density of a formula. `like` is one of its observables.
    pub(super) fn formula(&mut self, expr: &Expr, like: &Expr) -> Density {
        let parts = expr.subexpressions();
        let mut density = Splitter { builder: self, parts: &parts, steps: 0, like }.split(parts.len() - 1, true);
        density.formula = Some(expr.clone());
        density
    }
}

impl Splitter<'_, '_> {
    /// Under a condition no sum is split, since the derivatives of its terms would count where they may be NaN.
    fn split(&mut self, index: usize, splits_sums: bool) -> Density {
        self.steps += 1;
        let found = if self.steps < MOST_STEPS { self.take_apart(index, splits_sums) } else { None };
        let whole = || Density { factor: Some(self.parts[index].expr.promote(self.like)), ..self.builder.uniform() };
        found.filter(|density| density.log.is_some()).unwrap_or_else(whole)
    }

    fn take_apart(&mut self, index: usize, splits_sums: bool) -> Option<Density> {
        let (parts, uniform) = (self.parts, self.builder.uniform());
        let operands = &parts[index].operands;
        Some(match parts[index].op? {
            Op::Positive => self.split(operands[0], splits_sums),
            Op::Exp => Density { log: Some(parts[operands[0]].expr.promote(self.like)), ..uniform },
            Op::Multiply => self.split(operands[0], splits_sums).times(self.split(operands[1], splits_sums)),
            Op::Divide => {
                let divisor = self.split(operands[1], splits_sums);
                let (factor, log) = (divisor.factor.as_ref().map(|f| 1.0 / f), divisor.log.as_ref().map(|log| -log));
                self.split(operands[0], splits_sums).times(Density { factor, log, ..divisor })
            }
            Op::Where => {
                let [a, b] = [1, 2].map(|number| self.split(operands[number], false));
                let choose = |a: Option<Expr>, b: Option<Expr>, otherwise: f64| {
                    let or = |part: Option<Expr>| part.unwrap_or_else(|| Expr::from(otherwise).promote(self.like));
                    (a.is_some() || b.is_some()).then(|| parts[operands[0]].expr.r#where(or(a), or(b)))
                };
                Density { factor: choose(a.factor, b.factor, 1.0), log: choose(a.log, b.log, 0.0), ..uniform }
            }
            Op::Add if splits_sums => {
                let (mut indices, mut first) = (Vec::new(), index);
                while parts[first].op == Some(Op::Add) {
                    indices.push(parts[first].operands[1]);
                    first = parts[first].operands[0];
                }
                let terms = indices.into_iter().chain([first]).map(|index| (Expr::from(1.0), self.split(index, true)));
                let terms: Vec<_> = terms.collect();
                // A term that has no exponential does not underflow.
                terms.iter().all(|(_, term)| term.log.is_some()).then(|| self.builder.add(terms))?
            }
            _ => return None,
        })
    }
}
