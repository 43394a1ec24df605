//! Piecewise polynomials, for densities that have no formula: splines, and tables of convolutions.

use std::f64::consts::PI;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::sum::LOWEST_LOG;
use crate::fit::{Interval, between};
use crate::minimise::dual::Dual;
use crate::{Array, DType, RawKernel, Result, args, s};

/// The degree of a tabulated piece.
const DEGREE: usize = 16;
/// For the last Chebyshev coefficients of a tabulated logarithm.
const TOLERANCE: f64 = 1e-10;
/// A piece is then as narrow as the rounding of its ends allows.
const MOST_LEVELS: usize = 40;
const MOST_PIECES: usize = 4096;

static LOOK_UP: LazyLock<RawKernel> = LazyLock::new(|| {
    let source = RawKernel::new(include_str!("look_up.wgsl"));
    source.input("x").input("first").input("last").input("edges").input("powers").output("found")
});

/// How a density runs between the points that define it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Straight lines.
    Linear,
    /// A cubic spline with not-a-knot ends, as in SciPy. Next to a steep step it may dip below zero.
    Spline,
}

/// What the first column of a table is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tabulated {
    /// It has no singularity, so it is an error if polynomials cannot follow it.
    Smooth,
    /// The logarithm of a density, or `LOWEST_LOG` where that is zero. The table differs from it by a constant.
    LogDensity,
}

/// Several functions over the same pieces, and zero beyond them. On each piece the variable runs from -1 to 1.
#[derive(Clone, Serialize, Deserialize)]
pub struct Curve {
    pub edges: Vec<f64>,
    columns: usize,
    terms: usize,
    /// By piece, then column, then ascending power.
    powers: Vec<f64>,
}

impl Curve {
    pub fn through(x: &[f64], y: &[f64], how: Interpolation) -> Result<Self> {
        require!(x.len() == y.len(), "there are {} positions and {} values", x.len(), y.len());
        require!(x.len() >= 2, "at least two points are needed, not {}", x.len());
        require!(x.iter().chain(y).all(|value| value.is_finite()), "a point is NaN or infinite");
        require!(between(x).all(|(low, high)| low < high), "the positions must ascend");
        if let Some((x, y)) = x.iter().zip(y).find(|(_, y)| **y < 0.0) {
            return Err(failure!(Value, "the density is negative: it is {y} at {x}"));
        }
        let derivatives = (how == Interpolation::Spline && x.len() > 2).then(|| spline_derivatives(x, y));
        let piece = |piece: usize| {
            let (middle, rise) = ((y[piece] + y[piece + 1]) / 2.0, y[piece + 1] - y[piece]);
            let Some(derivatives) = &derivatives else { return vec![middle, rise / 2.0] };
            let [a, b] = [piece, piece + 1].map(|knot| derivatives[knot] * (x[piece + 1] - x[piece]) / 2.0);
            vec![middle + (a - b) / 4.0, (3.0 * rise - a - b) / 4.0, (b - a) / 4.0, (a + b - rise) / 4.0]
        };
        let (terms, powers) = (if derivatives.is_some() { 4 } else { 2 }, (0..x.len() - 1).flat_map(piece).collect());
        Ok(Self { edges: x.to_vec(), columns: 1, terms, powers })
    }

    /// Tabulates the columns that `function` gives. The pieces between `edges` are halved until the first is resolved.
    pub fn tabulate(edges: &[f64], kind: Tabulated, function: impl Fn(f64) -> Result<Vec<f64>>) -> Result<Self> {
        let sample = |(low, high): Interval, level: usize| {
            let node = |node: usize| low.midpoint(high) + (high - low) / 2.0 * (PI * node as f64 / DEGREE as f64).cos();
            let rows = (0..=DEGREE).map(|number| function(node(number).clamp(low, high)));
            Ok(((low, high), level, rows.collect::<Result<Vec<_>>>()?))
        };
        let highest = |rows: &[Vec<f64>]| rows.iter().map(|row| row[0]).fold(LOWEST_LOG, f64::max);
        let mut pending: Vec<_> = between(edges).map(|ends| sample(ends, 0)).collect::<Result<_>>()?;
        pending.reverse();
        let top = pending.iter().map(|(.., rows)| highest(rows)).fold(LOWEST_LOG, f64::max);
        let offset = if kind == Tabulated::LogDensity && top > LOWEST_LOG { top } else { 0.0 };
        // About the density's integral, over its greatest value.
        let mass = |(low, high): Interval, rows: &[Vec<f64>]| (high - low) * (highest(rows) - offset).exp();
        let total = pending.iter().map(|(ends, _, rows)| mass(*ends, &rows[DEGREE / 2..][..1])).fold(0.0, f64::max);

        let mut curve = Self { edges: vec![edges[0]], columns: 0, terms: DEGREE + 1, powers: Vec::new() };
        while let Some(((low, high), level, mut rows)) = pending.pop() {
            let probability = mass((low, high), &rows) / total;
            let zeros = rows.iter().filter(|row| row[0] <= LOWEST_LOG).count();
            let size = rows.iter().map(|row| row[0].abs()).fold(0.0, f64::max);
            rows.iter_mut().for_each(|row| row[0] -= offset);
            let mut series: Vec<_> =
                (0..rows[0].len()).map(|column| chebyshev_series(|node| rows[node][column])).collect();
            let error = series[0][DEGREE - 1].abs() + series[0][DEGREE].abs();
            // The values are rounded, and so are the nodes.
            let noise =
                1e-13 * size + 1e-15 * high.max(-low) * (series[0][1].abs() + series[0][2].abs()) / (high - low);
            let is_resolved = zeros == 0 && error <= TOLERANCE + 10.0 * noise;
            // Where the density vanishes its logarithm is singular, and only the probability can be resolved.
            let is_negligible = kind == Tabulated::LogDensity && level >= 10 && error.min(1.0) * probability < 1e-13;
            let is_last = level == MOST_LEVELS || high - low <= 1e-13 * high.max(-low);
            if !(is_resolved || zeros == rows.len() || is_negligible || (is_last && kind == Tabulated::LogDensity)) {
                require!(curve.edges.len() < MOST_PIECES && !is_last, "it is too rough to tabulate");
                let middle = low.midpoint(high);
                pending.extend([sample((middle, high), level + 1)?, sample((low, middle), level + 1)?]);
                continue;
            }
            if zeros > 0 || error > 1.0 + 1e-13 * size {
                let constant = |&value: &f64| std::array::from_fn(|order| if order == 0 { value } else { 0.0 });
                series = rows[DEGREE / 2].iter().map(constant).collect();
            }
            curve.columns = series.len();
            curve.edges.push(high);
            curve.powers.extend(series.iter().flat_map(as_powers));
        }
        Ok(curve)
    }

    /// Each column at the points, and last the derivative of the first.
    pub fn at(&self, points: &[f64]) -> Vec<Vec<f64>> {
        let mut found = vec![vec![0.0; points.len()]; self.columns + 1];
        let (first, last) = (self.edges[0], self.edges[self.edges.len() - 1]);
        for (index, &x) in points.iter().enumerate().filter(|(_, x)| (first..=last).contains(*x)) {
            let piece = self.edges.partition_point(|&edge| edge <= x).min(self.edges.len() - 1) - 1;
            let (low, high) = (self.edges[piece], self.edges[piece + 1]);
            let u = Dual { value: ((x - low) - (high - x)) / (high - low), derivative: 1.0 };
            for column in 0..self.columns {
                let powers = &self.powers[(piece * self.columns + column) * self.terms..][..self.terms];
                let Dual { value, derivative } = powers.iter().rev().fold(Dual::from(0.0), |sum, &next| u * sum + next);
                found[column][index] = value;
                if column == 0 {
                    found[self.columns][index] = derivative * 2.0 / (high - low);
                }
            }
        }
        found
    }

    /// Each column at float64 points on a device.
    pub fn on_device(&self, points: &Array) -> Result<Vec<Array>> {
        Self::each_on_device(&[self], points)
    }

    /// The same for a curve of one form for each row of the points.
    pub fn each_on_device(curves: &[&Self], points: &Array) -> Result<Vec<Array>> {
        let (device, count, &Self { columns, terms, .. }) = (points.device(), points.size(), curves[0]);
        let (mut edges, mut powers, mut first, mut last) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for curve in curves {
            first.push(edges.len() as u32);
            edges.extend(&curve.edges);
            last.push(edges.len() as u32 - 1);
            // A piece has the number of its lower edge.
            powers.extend(&curve.powers);
            powers.resize(edges.len() * columns * terms, 0.0);
        }
        let spread = |ends: Vec<u32>| match ends[..] {
            [_] => device.array(&ends, &[1])?.broadcast_to(&[count]),
            _ => device.array(&ends, &[ends.len(), 1])?.broadcast_to(points.shape())?.reshape(&[count]),
        };
        let (first, last) = (spread(first)?, spread(last)?);
        let powers = device.array::<f64>(&powers, &[edges.len(), columns, terms])?;
        let edges = device.array::<f64>(&edges, &[edges.len()])?;
        let (flat, found) = (points.reshape(&[count])?, device.empty(&[count, columns], DType::F64)?);
        // A raw kernel's arrays must each fit one binding.
        let most = (device.limits().max_binding_size as usize / 16 / columns).max(1);
        for start in (0..count).step_by(most) {
            let part = |array: &Array| array.slice(s![start as isize..count.min(start + most) as isize]);
            let (x, first, last, found) = (part(&flat)?, part(&first)?, part(&last)?, part(&found)?);
            let arguments = args![x = &x, first = first, last = last, edges = &edges, powers = &powers, found = found];
            LOOK_UP.launch(&[x.size()], arguments)?;
        }
        found.unstack(1)?.iter().map(|column| column.reshape(points.shape())).collect()
    }

    /// A curve from a file must have the form that the code counts on.
    pub fn ensure_whole(&self) -> Result<()> {
        let ascend = self.edges.len() > 1 && between(&self.edges).all(|(low, high)| low < high);
        let fits = self.columns == 1 && (1..=DEGREE + 1).contains(&self.terms);
        require!(ascend && fits && self.powers.len() == (self.edges.len() - 1) * self.terms, "its curve is damaged");
        Ok(())
    }
}

/// The ascending powers of a polynomial that follows a smooth function from -1 to 1.
pub fn interpolating_powers(function: impl Fn(f64) -> f64) -> Vec<f64> {
    as_powers(&chebyshev_series(|node| function((PI * node as f64 / DEGREE as f64).cos()))).into()
}

/// The Chebyshev coefficients of the polynomial through values at the extrema of the highest of them.
fn chebyshev_series(value: impl Fn(usize) -> f64) -> [f64; DEGREE + 1] {
    static COSINES: LazyLock<[f64; 2 * DEGREE]> =
        LazyLock::new(|| std::array::from_fn(|step| (PI * step as f64 / DEGREE as f64).cos()));
    let weight = |index: usize| if index.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
    std::array::from_fn(|order| {
        let term = |node: usize| weight(node) * value(node) * COSINES[order * node % (2 * DEGREE)];
        weight(order) * 2.0 / DEGREE as f64 * (0..=DEGREE).map(term).sum::<f64>()
    })
}

fn as_powers(series: &[f64; DEGREE + 1]) -> [f64; DEGREE + 1] {
    let unit = |power: usize| std::array::from_fn::<f64, { DEGREE + 1 }, _>(|other| f64::from(other == power));
    // T₋₁ equals T₁.
    let (mut powers, mut previous, mut current) = ([0.0; DEGREE + 1], unit(1), unit(0));
    for coefficient in series {
        powers.iter_mut().zip(current).for_each(|(power, part)| *power += coefficient * part);
        let raised = |power: usize| power.checked_sub(1).map_or(0.0, |lower| 2.0 * current[lower]) - previous[power];
        (previous, current) = (current, std::array::from_fn(raised));
    }
    powers
}

/// The first derivatives at three or more knots that make the second continuous, and the third too at the second
/// knot from each end.
fn spline_derivatives(x: &[f64], y: &[f64]) -> Vec<f64> {
    let widths: Vec<f64> = between(x).map(|(low, high)| high - low).collect();
    let secants: Vec<f64> = between(y).zip(&widths).map(|((low, high), width)| (high - low) / width).collect();
    let last = widths.len();
    // The weights of an end's derivative and its neighbour's, and their sum.
    let end = |outer: usize, inner: usize| {
        let (a, b) = (widths[outer], widths[inner]);
        let sum = ((3.0 * a + 2.0 * b) * b * secants[outer] + a * a * secants[inner]) / (a + b);
        if last == 2 { (1.0, 1.0, 2.0 * secants[outer]) } else { (b, a + b, sum) }
    };
    let mut rows: Vec<(f64, f64)> = Vec::new();
    for knot in 0..=last {
        let (before, own, after, sum) = if knot == 0 {
            let (own, after, sum) = end(0, 1);
            (0.0, own, after, sum)
        } else if knot == last {
            let (own, before, sum) = end(last - 1, last - 2);
            (before, own, 0.0, sum)
        } else {
            let (left, right) = (widths[knot - 1], widths[knot]);
            (right, 2.0 * (left + right), left, 3.0 * (right * secants[knot - 1] + left * secants[knot]))
        };
        let (earlier_after, earlier_sum) = rows.last().copied().unwrap_or_default();
        let pivot = own - before * earlier_after;
        rows.push((after / pivot, (sum - before * earlier_sum) / pivot));
    }
    let mut derivatives = vec![0.0; last + 2];
    (0..=last).rev().for_each(|knot| derivatives[knot] = rows[knot].1 - rows[knot].0 * derivatives[knot + 1]);
    derivatives
}
