//! Fits polynomials that lie far from their origin.
//!
//! There the user's coefficients are nearly interchangeable, and they pass through infinity as the polynomial's value
//! at the origin passes through zero. So the fit moves coefficients about the middle of the range, and converts them.

use std::sync::Arc;

use super::metric::dot;
use crate::Result;
use crate::fit::model::Inputs;
use crate::fit::node::{Kind, Node};
use crate::fit::parameter::independent;
use crate::fit::shape::Frame;
use crate::fit::{Cost, FitResult, Parameter, Shape};

pub struct FarPolynomial<'a> {
    node: &'a Node,
    shape: Shape,
    frame: Frame,
    /// Of its free coefficients, among the cost's parameters.
    places: Vec<usize>,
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
        let place = |parameter: &Parameter| cost.parameters().iter().position(|free| free == parameter);
        let places: Vec<_> = coefficients.iter().filter_map(place).collect();
        let sources: Vec<_> = independent(coefficients).iter().filter_map(place).collect();
        let is_own = |coefficient: &Parameter| uses.iter().filter(|used| *used == coefficient).count() == 1;
        let is_independent = places.len() == coefficients.len() && coefficients.iter().all(is_own);
        if !sources.is_empty() {
            found.push(FarPolynomial { node, shape, frame: Frame::of(span), places, sources, is_independent });
        }
    }
    found
}

impl FarPolynomial<'_> {
    fn basis(&self) -> Vec<Vec<f64>> {
        self.shape.basis(1 + self.places.len(), self.frame)
    }

    fn with_constant(&self, point: &[f64]) -> Vec<f64> {
        [1.0].into_iter().chain(self.places.iter().map(|&place| point[place])).collect()
    }

    /// Replaces the user's coefficients by the centred ones.
    fn centre(&self, point: &mut [f64]) {
        let (given, basis) = (self.with_constant(point), self.basis());
        let centred = |power: usize| basis.iter().zip(&given).map(|(row, part)| row[power] * part).sum::<f64>();
        (1..).zip(&self.places).for_each(|(power, &place)| point[place] = centred(power) / centred(0));
    }

    /// The same polynomial in the user's basis, by back substitution.
    fn in_own_basis(&self, mut powers: Vec<f64>) -> Vec<f64> {
        for (order, row) in self.basis().iter().enumerate().rev() {
            powers[order] /= row[order];
            (0..order).for_each(|lower| powers[lower] -= powers[order] * row[lower]);
        }
        powers
    }

    /// Undoes [`centre`](Self::centre), for a point and for covariances there.
    fn restore(&self, point: &mut [f64], matrices: [&mut Vec<Vec<f64>>; 2]) {
        let own = self.in_own_basis(self.with_constant(point));
        let orders = || 1..own.len();
        let units: Vec<_> =
            orders().map(|power| self.in_own_basis((0..own.len()).map(|p| f64::from(p == power)).collect())).collect();
        let slopes =
            |order: usize| units.iter().map(|unit| (unit[order] - own[order] / own[0] * unit[0]) / own[0]).collect();
        let jacobian: Vec<Vec<f64>> = orders().map(slopes).collect();
        orders().zip(&self.places).for_each(|(order, &place)| point[place] = own[order] / own[0]);
        for matrix in matrices {
            for _ in 0..2 {
                for row in matrix.iter_mut() {
                    let centred = self.with_constant(row);
                    self.places
                        .iter()
                        .zip(&jacobian)
                        .for_each(|(&place, slopes)| row[place] = dot(slopes, &centred[1..]));
                }
                *matrix = (0..point.len()).map(|column| matrix.iter().map(|row| row[column]).collect()).collect();
            }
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

impl Cost {
    /// The fit from a point, by way of centred coefficients. `None` if there are none, or if they leave their bounds.
    pub(in crate::fit) fn fit_centred(&self, start: &[f64]) -> Result<Option<FitResult>> {
        let polynomials: Vec<_> = far_polynomials(self).into_iter().filter(|found| found.is_independent).collect();
        let (mut start, places) =
            (start.to_vec(), polynomials.iter().flat_map(|p| p.places.clone()).collect::<Vec<_>>());
        polynomials.iter().for_each(|polynomial| polynomial.centre(&mut start));
        if places.is_empty() || !start.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        let inputs = Inputs { start, ..(*self.inputs).clone() };
        let (centred, mut plain) = self.rewritten(inputs, &places, |node| centred_tree(node, &polynomials))?.fit()?;
        let (mut result, mut point) = (FitResult { cost: Some(self.clone()), ..centred.clone() }, centred.point());
        polynomials.iter().for_each(|polynomial| polynomial.restore(&mut point, [&mut result.covariance, &mut plain]));
        for &place in &places {
            let (estimate, variance, (low, high)) =
                (&mut result.estimates[place], result.covariance[place][place], self.bounds()[place]);
            if !(point[place].is_finite() && (low..=high).contains(&point[place])) {
                return Ok(None);
            }
            (estimate.value, estimate.error, estimate.rise) =
                (point[place], variance.sqrt(), variance / plain[place][place]);
        }
        // At a high degree the rounding of the user's coefficients makes another polynomial.
        let noise = if self.is_noisy() { 0.1 } else { 0.01 };
        if !self.at(&point)?.is_ok_and(|cost| (cost.value - result.fval).abs() < noise) {
            result.status.converged = false;
            let advice = "use a Chebyshev on the observable's bounds";
            result.status.problems.push(format!("float64 cannot hold the coefficients of this polynomial; {advice}"));
        }
        Ok(Some(FitResult { centred: Some((Box::new(centred), places)), ..result }))
    }
}
