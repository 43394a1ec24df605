//! `scipy.spatial.distance`: the distances between rows, in float64.
//!
//! Each is summed from the differences of its own pair, so near points lose nothing to cancellation.

use crate::array::functions::{
    add, divide, equal, greater_equal, logical_and, minimum, multiply, not_equal, pow, sqrt, subtract, r#where,
};
use crate::array::{Array, Input, compose, require};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::layout::{Axes, Layout, Order, Tuple, checked_size};
use crate::linalg::{self, Triangle};
use crate::ops::common::named;
use crate::ops::{concat, matmul};
use crate::scipy::fold::fold_pairs;

/// How the distance between rows `u` and `v` is measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Metric {
    /// The root of `sum((u - v)²)`.
    Euclidean,
    /// `sum((u - v)²)`.
    SquaredEuclidean,
    /// `sum(|u - v|)`.
    Cityblock,
    /// `max(|u - v|)`.
    Chebyshev,
    /// The norm of `u - v` of this order.
    Minkowski(f64),
    /// One less the cosine of their angle.
    Cosine,
    /// `Cosine`, once each has its mean taken away.
    Correlation,
    /// The fraction of their elements that differ.
    Hamming,
    /// Of the places where either is not zero, the fraction where only one is not.
    Jaccard,
    /// `sum(|u - v| / (|u| + |v|))`.
    Canberra,
    /// `sum(|u - v|) / sum(|u + v|)`.
    BrayCurtis,
    /// `Euclidean`, with each square divided by its column's variance: by default, that of all the rows.
    StandardizedEuclidean(Option<Array>),
    /// The root of `(u - v) @ m @ (u - v)`, for a positive definite `m`: by default, the rows' inverse covariance.
    Mahalanobis(Option<Array>),
}

fn real_rows(array: &Array) -> Result<Array> {
    ensure!(array.ndim() == 2, Shape, "the points must be the rows of a matrix, not of shape {}", Tuple(array.shape()));
    doubles(array)
}

fn doubles(array: &Array) -> Result<Array> {
    ensure!(!array.dtype().is_complex(), DType, "not defined for {}", array.dtype());
    if array.dtype() == DType::F64 { Ok(array.clone()) } else { array.astype(DType::F64) }
}

fn per_column(name: &str, given: &Array, columns: usize) -> Result<Array> {
    ensure!(
        given.shape() == [columns],
        Shape,
        "{name} has shape {}, but there are {columns} columns",
        Tuple(given.shape())
    );
    let given = doubles(given)?;
    require(&given, &greater_equal(&given, 0)?, error!(Value, "{name} must not be negative"))?.eval().cloned()
}

/// Two sets of points, and a weight for each column.
struct Points {
    sets: [Array; 2],
    weights: Option<Array>,
}

impl Points {
    fn fold(&self, parameter: f64, step: impl FnOnce([Expr; 5]) -> Expr) -> Result<Array> {
        fold_pairs(self.sets.each_ref(), self.weights.as_ref(), 0.into(), parameter.into(), step)
    }

    /// The weighted sum of a term of each pair of elements, and of `parameter`.
    fn sum(&self, parameter: f64, term: impl FnOnce(Expr, Expr, Expr) -> Expr) -> Result<Array> {
        self.fold(parameter, |[total, u, v, weight, parameter]| {
            total + if self.weights.is_some() { term(u, v, parameter) * weight } else { term(u, v, parameter) }
        })
    }

    fn squares(&self) -> Result<Array> {
        self.sum(0.0, |u, v, _| (u - v).square())
    }

    fn mapped(&self, change: impl Fn(&Array) -> Result<Array>) -> Result<Self> {
        Ok(Self { sets: [change(&self.sets[0])?, change(&self.sets[1])?], weights: self.weights.clone() })
    }

    /// Each row's weighted mean, as a column.
    fn mean(&self, rows: &Array) -> Result<Array> {
        let along = Axes::from(1).keepdims(true);
        let Some(weights) = &self.weights else { return rows.mean(along) };
        divide(multiply(rows, weights)?.sum(along)?, weights.sum(..)?)
    }

    fn per_weight(&self, sums: Array) -> Result<Array> {
        self.weights
            .as_ref()
            .map_or_else(|| divide(&sums, self.sets[0].shape()[1] as f64), |weights| divide(&sums, weights.sum(..)?))
    }

    /// Half the squared distance between unit vectors, which stays accurate at small angles.
    fn cosine(&self) -> Result<Array> {
        let squares = self.mapped(|rows| divide(rows, sqrt(self.mean(&multiply(rows, rows)?)?)?))?.squares()?;
        minimum(multiply(self.per_weight(squares)?, 0.5)?, 2.0)
    }

    /// `sample` has the rows whose statistics are the defaults.
    fn distances(mut self, metric: &Metric, sample: impl Fn() -> Result<Array>) -> Result<Array> {
        let (columns, is_weighted) = (self.sets[0].shape()[1], self.weights.is_some());
        let is_scaled = matches!(metric, Metric::StandardizedEuclidean(_) | Metric::Mahalanobis(_));
        ensure!(!is_scaled || !is_weighted, Type, "this metric takes no weights");
        match metric {
            Metric::Euclidean | Metric::Minkowski(2.0) => sqrt(self.squares()?),
            Metric::SquaredEuclidean => self.squares(),
            Metric::Cityblock | Metric::Minkowski(1.0) => self.sum(0.0, |u, v, _| (u - v).abs()),
            Metric::Chebyshev | Metric::Minkowski(f64::INFINITY) => self.fold(0.0, |[total, u, v, weight, _]| {
                let greater = total.maximum((u - v).abs());
                if is_weighted { weight.greater(0).r#where(greater, total) } else { greater }
            }),
            &Metric::Minkowski(p) => {
                ensure!(p > 0.0, Value, "p must be positive, not {p}");
                pow(self.sum(p, |u, v, p| (u - v).abs().pow(p))?, 1.0 / p)
            }
            Metric::Cosine => self.cosine(),
            Metric::Correlation => self.mapped(|rows| subtract(rows, self.mean(rows)?))?.cosine(),
            Metric::Hamming => self.per_weight(self.sum(0.0, |u, v, _| u.not_equal(v).astype(DType::F64))?),
            Metric::Jaccard => {
                let truths = self.mapped(|rows| not_equal(rows, 0)?.astype(DType::F64))?;
                let (one, either) =
                    (truths.sum(0.0, |u, v, _| (u - v).abs())?, truths.sum(0.0, |u, v, _| u.maximum(v))?);
                r#where(equal(&either, 0)?, 0, divide(one, &either)?)
            }
            Metric::Canberra => self.sum(0.0, |u, v, _| {
                let sizes = u.abs() + v.abs();
                (u - v).abs() / sizes.equal(0).r#where(1, &sizes)
            }),
            Metric::BrayCurtis => {
                divide(self.sum(0.0, |u, v, _| (u - v).abs())?, self.sum(0.0, |u, v, _| (u + v).abs())?)
            }
            Metric::StandardizedEuclidean(given) => {
                let variances =
                    given.as_ref().map_or_else(|| sample()?.var(0, 1.0), |given| per_column("V", given, columns))?;
                self.weights = Some(divide(1.0, variances)?);
                sqrt(self.squares()?)
            }
            Metric::Mahalanobis(given) => {
                let (centre, whitening) = (sample()?.nanmean(0)?, whitening(given.as_ref(), &sample()?)?);
                sqrt(self.mapped(|rows| matmul(&subtract(rows, &centre)?, &whitening))?.squares()?)
            }
        }
    }
}

/// A matrix `w` for which `w @ w.T` is the given one, or else the sample's inverse covariance.
fn whitening(given: Option<&Array>, sample: &Array) -> Result<Array> {
    let (rows, columns) = (sample.shape()[0], sample.shape()[1]);
    if let Some(given) = given {
        ensure!(
            given.shape() == [columns; 2],
            Shape,
            "VI has shape {}, but there are {columns} columns",
            Tuple(given.shape())
        );
        let given = doubles(given)?;
        return linalg::cholesky(&multiply(add(&given, given.t())?, 0.5)?, Triangle::Lower);
    }
    ensure!(rows > columns, Value, "the covariance of {rows} points in {columns} dimensions is singular");
    let centred = subtract(sample, sample.mean(0)?)?;
    let root = linalg::cholesky(&divide(matmul(&centred.t(), &centred)?, rows as f64 - 1.0)?, Triangle::Upper)?;
    linalg::solve_triangular(&root, &sample.device().eye(columns, columns, 0, DType::F64)?, Triangle::Upper)
}

fn points(a: &Array, b: &Array, weights: Option<&Array>) -> Result<Points> {
    let (sets, shapes) = ([real_rows(a)?, real_rows(b)?], [a, b].map(|set| Tuple(set.shape())));
    ensure!(a.shape()[1] == b.shape()[1], Shape, "shapes {} and {} differ in their columns", shapes[0], shapes[1]);
    a.device().ensure_same(b.device())?;
    checked_size(&[a.shape()[0], b.shape()[0]])?;
    Ok(Points { sets, weights: weights.map(|weights| per_column("w", weights, a.shape()[1])).transpose()? })
}

/// The distance from each row of `a` to each row of `b`, with a weight for each column if there are `weights`.
pub fn cdist(a: &Array, b: &Array, metric: &Metric, weights: Option<&Array>) -> Result<Array> {
    named("cdist", || points(a, b, weights)?.distances(metric, || doubles(&concat(&[a, b], 0)?)))
}

/// The distance between each pair of rows: the part of [`cdist`] above the diagonal, row by row.
pub fn pdist(points_as_rows: &Array, metric: &Metric, weights: Option<&Array>) -> Result<Array> {
    let x = points_as_rows;
    named("pdist", || match (points(x, x, weights)?, metric) {
        // Only half of the squares need a root.
        (points, Metric::Euclidean) => sqrt(condensed(&points.squares()?)?),
        (points, _) => condensed(&points.distances(metric, || doubles(x))?),
    })
}

/// How many elements lie above the diagonal in the rows before this one.
fn pairs_before(row: &Expr, side: &Expr) -> Expr {
    (row * (side * 2 - row - 1)) >> 1
}

fn condensed(matrix: &Array) -> Result<Array> {
    let side = matrix.shape()[0];
    let count = side * side.saturating_sub(1) / 2;
    let inputs =
        [Input::Positions(Layout::contiguous(&[count], Order::C)), (side as i64).into(), (count as i64).into()];
    let places = compose(matrix.device(), inputs, None, |[place, side, count]| {
        // Counted from the end, the rows have 1, 2, 3, ... elements.
        let later_rows = (((8 * (count - &place) - 7).astype(DType::F64).sqrt() - 1.0) * 0.5).astype(DType::I64);
        let row = &side - 2 - later_rows;
        &row * &side + &row + 1 + place - pairs_before(&row, &side)
    })?;
    matrix.take(&places, None)
}

/// From what [`pdist`] gives to a symmetric matrix with a zero diagonal, or back. With `checks`, any other matrix is an
/// error when the result is read.
pub fn squareform(x: &Array, checks: bool) -> Result<Array> {
    named("squareform", || match *x.shape() {
        [0] => x.device().zeros(&[1, 1], x.dtype()),
        [count] => {
            let side = (2 * count).isqrt() + 1;
            ensure!(side * (side - 1) == 2 * count, Shape, "no number of points has {count} pairs");
            let index = |axis| Input::Positions(Layout::dense(&[side, side], &[axis]));
            let places =
                compose(x.device(), [index(0), index(1), (side as i64).into()], Some(Order::C), |[i, j, side]| {
                    let (row, column) = (i.minimum(&j), i.maximum(&j));
                    i.equal(j).r#where(0, pairs_before(&row, &side) + column - row - 1)
                })?;
            r#where(x.device().eye(side, side, 0, DType::Bool)?, false, x.take(&places, 0)?)
        }
        [rows, columns] if rows == columns => {
            if !checks {
                return condensed(x);
            }
            let is_valid = logical_and(equal(x, x.t())?.all(..)?, equal(x.diagonal(0, [0, 1])?, 0)?.all(..)?)?;
            let fault = error!(Value, "squareform: the matrix must be symmetric, with a zero diagonal");
            require(&condensed(x)?, &is_valid, fault)?.eval().cloned()
        }
        _ => Err(error!(Shape, "expected a vector or a square matrix, not shape {}", Tuple(x.shape()))),
    })
}
