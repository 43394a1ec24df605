//! Sums of densities: what their coefficients refer to, and adding without underflow.

use super::builder::Builder;
use super::density::{Axis, Density, Link};
use super::state::Slot;
use crate::fit::Parameter;
use crate::fit::node::{Kind, Node};
use crate::fit::parameter::Reference;
use crate::{Expr, Result};

/// Stands for the logarithm of zero where infinity would give NaN. Float32 holds it.
pub const LOWEST_LOG: f64 = -1e30;
/// Float32's exponential overflows at 88.
const HIGHEST_LOG: f64 = 80.0;

impl Builder<'_> {
    /// The axes with the range that a coefficient refers to, if that is not the one in use.
    fn other_range(&self, coefficient: &Parameter, axes: &[Axis]) -> Option<Vec<Axis>> {
        let reference: &Reference = self.inputs.reference(coefficient).filter(|_| self.heeds_references)?;
        let moved = |axis: &Axis| reference.get(&axis.name).map_or(axis.clone(), |intervals| axis.over(intervals));
        let others: Vec<_> = axes.iter().map(moved).collect();
        others.iter().zip(axes).any(|(other, axis)| other.intervals != axis.intervals).then_some(others)
    }

    /// Numbers in proportion to what each part of a sum has in the range in use, and whether any had to be converted.
    /// Those of an extended sum are its yields there.
    fn amounts(&mut self, node: &Node, scope: &[Axis]) -> Result<(Vec<Expr>, bool)> {
        let mut amounts: Vec<_> = node.arguments.iter().map(|a| self.argument(a)).collect::<Result<_>>()?;
        let axes = Axis::own(scope, node);
        let mut ranges: Vec<_> = node.arguments.iter().map(|argument| self.other_range(argument, &axes)).collect();
        if !node.is_extended() {
            amounts.push(amounts.iter().fold(Expr::from(1.0), |rest, fraction| rest - fraction));
            ranges = vec![ranges.into_iter().flatten().next(); amounts.len()];
        }
        for ((amount, part), range) in amounts.iter_mut().zip(&node.parts).zip(&ranges) {
            if let Some(range) = range {
                *amount = &*amount / self.probability(part, &axes, range)?;
            }
        }
        Ok((amounts, ranges.iter().any(Option::is_some)))
    }

    /// The integral over the range of `over`, of a node that is normalised over that of `scope`.
    fn probability(&mut self, node: &Node, scope: &[Axis], over: &[Axis]) -> Result<Expr> {
        let parts = |builder: &mut Self| {
            node.parts.iter().map(|part| builder.probability(part, scope, over)).collect::<Result<Vec<_>>>()
        };
        let total = match node.kind {
            Kind::Sum => {
                let terms = parts(self)?.into_iter().zip(self.fractions(node, scope)?);
                terms.map(|(part, fraction)| part * fraction).reduce(|a, b| a + b)
            }
            _ if node.factorises() && !node.is_conditional() => parts(self)?.into_iter().reduce(|a, b| a * b),
            _ => return self.ratio_of_integrals(node, scope, over),
        };
        Ok(total.expect("there is a part"))
    }

    /// The number of events that an extended sum expects in the range in use. It may be zero.
    pub fn total_yield(&mut self, node: &Node, scope: &[Axis]) -> Result<Slot> {
        let total = self.amounts(node, scope)?.0.into_iter().reduce(|a, b| a + b).expect("there is a part");
        require!(self.read_by(&total).is_empty(), "{}: a yield cannot have a value for each event", self.subject);
        self.derive(&total)
    }

    /// Like [`total_yield`](Self::total_yield), where there are events.
    pub fn total(&mut self, node: &Node, scope: &[Axis]) -> Result<Slot> {
        let total = self.total_yield(node, scope)?;
        self.step(true, move |state| {
            let total = state.slots[total.0].value;
            require!(total > 0.0, "the yields must have a positive sum, not {total}");
            Ok(())
        })?;
        Ok(total)
    }

    /// The share of each part of a sum, in the range in use.
    pub fn fractions(&mut self, node: &Node, scope: &[Axis]) -> Result<Vec<Expr>> {
        let (amounts, are_converted) = self.amounts(node, scope)?;
        let total = amounts.iter().cloned().reduce(|a, b| a + b).expect("there is a part");
        let total = match node.is_extended() {
            true if self.read_by(&total).is_empty() => self.total(node, scope)?.expr(),
            false if !are_converted => return Ok(amounts),
            _ => total,
        };
        Ok(amounts.iter().map(|amount| amount / &total).collect())
    }

    pub(super) fn sum(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        let mut terms = Vec::new();
        for (part, fraction) in node.parts.iter().zip(self.fractions(node, scope)?) {
            let part = self.lower(part, scope)?;
            if node.parts.len() == 1 {
                return Ok(part);
            }
            let coefficient = self.early(fraction * part.scale.expr())?;
            let slot = self.read_by(&coefficient).is_empty().then(|| self.derive(&coefficient)).transpose()?;
            self.signs = self.signs.take().zip(slot).map(|(signs, slot)| [signs, vec![slot]].concat());
            terms.push((coefficient, part));
        }
        Ok(self.add(terms))
    }

    /// The sum of bodies, each with its coefficient. The greatest of their logarithms is taken out of each, and becomes
    /// that of the sum. It cancels, so it needs no derivatives.
    pub(super) fn add(&mut self, terms: Vec<(Expr, Density)>) -> Density {
        let log_of = |part: &Density| part.log.clone().unwrap_or(0.0.into());
        let level = |(_, part): &(Expr, Density)| match &part.factor {
            Some(factor) => factor.equal(0.0).r#where(Expr::from(LOWEST_LOG).promote(factor), log_of(part)),
            None => log_of(part),
        };
        let levels: Vec<_> = terms.iter().map(level).collect();
        let top = levels.iter().cloned().reduce(|a, b| a.maximum(b)).expect("there is a term");
        let (has_logs, base) = (terms.iter().any(|(_, part)| part.log.is_some()), top.maximum(LOWEST_LOG));
        let weights: Vec<Expr> = match &levels[..] {
            // The greater of two has the weight 1, which saves an exponential.
            [a, b] if terms.iter().all(|(_, part)| part.factor.is_none()) => {
                let (is_first, lesser) = (a.greater_equal(b), (a.minimum(b) - &base).exp());
                vec![is_first.r#where(1.0, &lesser), is_first.r#where(&lesser, 1.0)]
            }
            _ => {
                let weight = |(_, part): &(Expr, Density)| match (log_of(part) - &base, &part.factor) {
                    (log, Some(_)) => log.minimum(HIGHEST_LOG).exp(),
                    (log, None) => log.exp(),
                };
                terms.iter().map(weight).collect()
            }
        };

        let (mut sum, mut links) = (self.uniform(), Vec::new());
        for ((coefficient, part), weight) in terms.into_iter().zip(weights) {
            let mut term = part.factor.iter().fold(coefficient.clone(), |term, factor| term * factor);
            if has_logs {
                let name = format!("f{}", self.fresh_id());
                term = term * Expr::variable(&name);
                links.push(Link::Function { name, value: weight.clone(), arguments: vec![(log_of(&part), weight)] });
            }
            sum.factor = sum.factor.into_iter().chain([term]).reduce(|a, b| a + b);
            sum.formula = sum.formula.into_iter().chain(part.formula.map(|f| coefficient * f)).reduce(|a, b| a + b);
            sum.links.extend(part.links);
            sum.landmarks.extend(part.landmarks);
        }
        if has_logs {
            let name = format!("f{}", self.fresh_id());
            sum.log = Some(Expr::variable(&name));
            links.push(Link::Function { name, value: top, arguments: Vec::new() });
        }
        sum.links.extend(links);
        sum
    }
}
