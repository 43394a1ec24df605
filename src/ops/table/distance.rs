//! The rows of `scipy.spatial.distance`.

use super::*;
use crate::error::ensure;
use crate::scipy::spatial::distance::{self, Metric};

functions! {
    in "scipy.spatial.distance";

    /// The float64 distance from each row of `XA` to each row of `XB`.
    fn cdist(XA: Array, XB: Array, metric: Name = "euclidean", *, out: Out = None, p: Option<f64> = None,
        w: Option<Array> = None, V: Option<Array> = None, VI: Option<Array> = None) -> Array [cost(Product)] =>
        distance::cdist(&XA, &XB, &metric.with(p, V, VI)?, w.as_ref());

    /// The distance between each pair of rows: the part of `cdist` above the diagonal.
    fn pdist(X: Array, metric: Name = "euclidean", *, out: Out = None, p: Option<f64> = None, w: Option<Array> = None,
        V: Option<Array> = None, VI: Option<Array> = None) -> Array [cost(Product)] =>
        distance::pdist(&X, &metric.with(p, V, VI)?, w.as_ref());

    /// From what `pdist` gives to a symmetric matrix with a zero diagonal, or back.
    fn squareform(X: Array, force: Force = "no", checks: bool = true) -> Array [checked, cost(Pass)] =>
        force.ensure_fits(&X).and_then(|()| distance::squareform(&X, checks));
}

#[derive(Clone, Copy)]
struct Name(fn() -> Metric);

words!(Name {
    "euclidean" => Name(|| Metric::Euclidean),
    "sqeuclidean" => Name(|| Metric::SquaredEuclidean),
    "cityblock" => Name(|| Metric::Cityblock),
    "chebyshev" => Name(|| Metric::Chebyshev),
    "minkowski" => Name(|| Metric::Minkowski(2.0)),
    "cosine" => Name(|| Metric::Cosine),
    "correlation" => Name(|| Metric::Correlation),
    "hamming" => Name(|| Metric::Hamming),
    "jaccard" => Name(|| Metric::Jaccard),
    "canberra" => Name(|| Metric::Canberra),
    "braycurtis" => Name(|| Metric::BrayCurtis),
    "seuclidean" => Name(|| Metric::StandardizedEuclidean(None)),
    "mahalanobis" => Name(|| Metric::Mahalanobis(None)),
});

impl Name {
    fn with(self, mut p: Option<f64>, mut variances: Option<Array>, mut inverse: Option<Array>) -> Result<Metric> {
        let metric = match self.0() {
            Metric::Minkowski(default) => Metric::Minkowski(p.take().unwrap_or(default)),
            Metric::StandardizedEuclidean(_) => Metric::StandardizedEuclidean(variances.take()),
            Metric::Mahalanobis(_) => Metric::Mahalanobis(inverse.take()),
            other => other,
        };
        let are_used = p.is_none() && variances.is_none() && inverse.is_none();
        ensure!(are_used, Type, "p is only for minkowski, V for seuclidean, and VI for mahalanobis");
        Ok(metric)
    }
}

/// The rank that the input must have.
#[derive(Clone, Copy)]
struct Force(Option<usize>);

words!(Force { "no" => Force(None), "tomatrix" => Force(Some(1)), "tovector" => Force(Some(2)) });

impl Force {
    fn ensure_fits(self, x: &Array) -> Result<()> {
        let rank = self.0.unwrap_or(x.ndim());
        ensure!(rank == x.ndim(), Shape, "squareform: force asks for an input of rank {rank}, not {}", x.ndim());
        Ok(())
    }
}
