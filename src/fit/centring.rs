//! Fits polynomials that lie far from their origin.
//!
//! There the user's coefficients are nearly interchangeable, and they pass through infinity as the polynomial's value
//! at the origin passes through zero. So the fit moves coefficients about the middle of the range, and converts them.

use std::sync::Arc;

use super::model::Inputs;
use super::node::{Kind, Node};
use super::parameter::independent;
use super::shape::Frame;
use super::{Cost, FitResult, Parameter, Shape, Status};
use crate::Result;
use crate::minimise::dual::{Dual, Varying};
use crate::minimise::scalar::Outcome;
use crate::minimise::{Monitor, bilinear, matrix};

pub struct FarPolynomial<'a> {
    node: &'a Node,
    shape: Shape,
    frame: Frame,
    /// Of its free coefficients, among the cost's parameters.
    indices: Vec<usize>,
    /// The same of the free parameters that its coefficients follow from.
    pub sources: Vec<usize>,
    /// Whether all its coefficients are free, and are used for nothing else.
    pub is_independent: bool,
}

pub fn far_polynomials(cost: &Cost) -> Vec<FarPolynomial<'_>> {
    let mut nodes: Vec<(&Node, (f64, f64))> = Vec::new();
    for (term, node) in
        cost.terms.iter().flat_map(|term| term.node.descendants().into_iter().map(move |node| (term, node)))
    {
        let axis = term.model.axes.iter().find(|axis| node.is_of(&axis.name)).expect("it has an observable");
        if !nodes.iter().any(|(known, _)| std::ptr::eq(*known, node)) {
            nodes.push((node, axis.span()));
        }
    }
    let arguments = nodes.iter().flat_map(|(node, _)| &node.arguments);
    let mut uses: Vec<Parameter> = arguments.flat_map(|argument| independent(std::slice::from_ref(argument))).collect();
    uses.extend(cost.constrained());
    let mut found = Vec::new();
    for (node, span) in nodes {
        let Kind::Shape(shape) = node.kind else { continue };
        let Some(leading) = shape.leading_arguments().filter(|_| shape.is_far_from(span)) else { continue };
        let coefficients = &node.arguments[leading..];
        let index = |parameter: &Parameter| cost.parameters().iter().position(|free| free == parameter);
        let indices: Vec<_> = coefficients.iter().filter_map(index).collect();
        let sources: Vec<_> = independent(coefficients).iter().filter_map(index).collect();
        let is_own = |coefficient: &Parameter| uses.iter().filter(|used| *used == coefficient).count() == 1;
        let is_independent = indices.len() == coefficients.len() && coefficients.iter().all(is_own);
        if !sources.is_empty() {
            found.push(FarPolynomial { node, shape, frame: Frame::of(span), indices, sources, is_independent });
        }
    }
    found
}

impl FarPolynomial<'_> {
    fn basis(&self) -> Vec<Vec<f64>> {
        self.shape.basis(1 + self.indices.len(), self.frame)
    }

    /// Replaces the user's coefficients by the centred ones.
    fn centre(&self, point: &mut [f64]) {
        let given: Vec<_> = [1.0].into_iter().chain(self.indices.iter().map(|&index| point[index])).collect();
        let basis = self.basis();
        let centred = |power: usize| basis.iter().zip(&given).map(|(row, part)| row[power] * part).sum::<f64>();
        (1..).zip(&self.indices).for_each(|(power, &index)| point[index] = centred(power) / centred(0));
    }

    /// The user's coefficient of an order from 1 up, by back substitution from the centred ones.
    fn own_coefficient(&self, centred: &[Dual], order: usize) -> Dual {
        let mut powers = [&[1.0.into()], centred].concat();
        for (order, row) in self.basis().iter().enumerate().rev() {
            powers[order] = powers[order] / row[order];
            (0..order).for_each(|lower| powers[lower] = powers[lower] - powers[order] * row[lower]);
        }
        powers[order] / powers[0]
    }

    /// Undoes [`centre`](Self::centre), for a minimum and its covariances.
    fn restore(&self, outcome: &mut Outcome) {
        let count = outcome.values.len();
        let mut own: Vec<_> = (0..count).map(|index| Varying::variable(&outcome.values, index)).collect();
        let centred: Vec<_> = self.indices.iter().map(|&index| own[index].clone()).collect();
        for (order, &index) in (1..).zip(&self.indices) {
            own[index] = Varying::of(&centred, count, |centred| self.own_coefficient(centred, order));
            outcome.values[index] = own[index].value;
        }
        for entries in outcome.covariance.iter_mut().flat_map(|found| [&mut found.matrix, &mut found.plain]) {
            *entries = matrix(count, |a, b| bilinear(entries, &own[a].gradient, &own[b].gradient));
        }
    }
}

fn centred_tree(node: &Node, polynomials: &[FarPolynomial]) -> Arc<Node> {
    let found = polynomials.iter().find(|polynomial| std::ptr::eq(polynomial.node, node));
    let kind = found.map_or_else(|| node.kind.clone(), |found| Kind::Centred(found.shape.in_powers(), found.frame));
    Arc::new(Node {
        kind,
        parts: node.parts.iter().map(|part| centred_tree(part, polynomials)).collect(),
        ..node.clone()
    })
}

/// A cost in centred coefficients, and the way back.
pub struct Centring<'a> {
    pub cost: Cost,
    /// Of those coefficients.
    pub indices: Vec<usize>,
    polynomials: Vec<FarPolynomial<'a>>,
}

impl Centring<'_> {
    pub fn restore(&self, outcome: &mut Outcome) {
        self.polynomials.iter().for_each(|polynomial| polynomial.restore(outcome));
    }
}

impl Cost {
    /// It starts at the same density. `None` if no polynomial needs it.
    pub(super) fn centring(&self, start: &[f64]) -> Result<Option<Centring<'_>>> {
        let polynomials: Vec<_> = far_polynomials(self).into_iter().filter(|found| found.is_independent).collect();
        let (mut start, indices) =
            (start.to_vec(), polynomials.iter().flat_map(|p| p.indices.clone()).collect::<Vec<_>>());
        polynomials.iter().for_each(|polynomial| polynomial.centre(&mut start));
        if indices.is_empty() || !start.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        let inputs = Inputs { start, ..(*self.inputs).clone() };
        let cost = self.rewritten(inputs, &indices, |node| centred_tree(node, &polynomials))?;
        Ok(Some(Centring { cost, indices, polynomials }))
    }

    /// The fit from a point, by way of centred coefficients. `None` if there are none, or if they leave their bounds.
    pub(super) fn fit_centred(&self, start: &[f64], monitor: &Monitor) -> Result<Option<FitResult>> {
        let Some(centring) = self.centring(start)? else { return Ok(None) };
        let Centring { cost, indices, .. } = &centring;
        let mut outcome = cost.fit(monitor)?;
        let centred = FitResult::new(cost, &outcome, Status::new(cost, &outcome)?);
        centring.restore(&mut outcome);
        let is_inside = |&index: &usize| {
            let (value, (low, high)) = (outcome.values[index], self.bounds()[index]);
            value.is_finite() && (low..=high).contains(&value)
        };
        if !indices.iter().all(is_inside) {
            return Ok(None);
        }
        let mut result = FitResult::new(self, &outcome, centred.status.clone());
        // At a high degree the rounding of the user's coefficients makes another polynomial.
        let noise = if self.is_noisy() { 0.1 } else { 0.01 };
        if !self.at(&outcome.values)?.is_ok_and(|cost| (cost.value - result.fval).abs() < noise) {
            result.status.converged = false;
            let advice = "use a Chebyshev on the observable's bounds";
            result.status.problems.push(format!("float64 cannot hold the coefficients of this polynomial; {advice}"));
        }
        Ok(Some(FitResult { centred: Some((Box::new(centred), indices.clone())), ..result }))
    }
}
