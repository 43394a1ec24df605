//! The rows of polynomials that need a factorisation.

use super::numerics::whole;
use super::*;
use crate::error::{ensure, error, warn};
use crate::linalg::{PolynomialFit, poly_async, polyfit_async, roots_async};

functions! {
    in "";

    /// The polynomial of degree `deg` that fits `y` at `x` by least squares, with residuals weighted by `w`.
    /// `full` adds the residuals, the rank, the singular values and `rcond`. `cov`, true or "unscaled", adds the covariance.
    async fn polyfit(x: Array, y: Array, deg: f64, rcond: Option<f64> = None, full: bool = false,
        w: Option<Array> = None, cov: Value = false)
        -> Tuple [or_one, positional(&[]), cost(Sort), rust("linalg::polyfit")] => {
        ensure!(deg >= 0.0, Value, "polyfit: the degree cannot be negative, but {deg} was given");
        let fit = polyfit_async(&x, &y, whole("polyfit: the degree", deg)? as usize, w.as_ref(), rcond).await?;
        if full { everything(fit) } else { with_covariance(fit, cov).await }
    };

    /// The roots of a polynomial. Its companion matrix goes to `linalg.eigvals`, which runs on the host.
    async fn roots(p: Array) -> Array [cost(Product), rust("linalg::roots")] => roots_async(&p).await;

    /// The monic polynomial with these roots, or the characteristic polynomial of a square matrix.
    async fn poly(seq_of_zeros: Array) -> Computed [cost(Product), rust("linalg::poly")] =>
        poly_async(&seq_of_zeros).await;
}

fn everything(fit: PolynomialFit) -> Result<Vec<Array>> {
    let found = fit.least_squares;
    let rcond = found.rank.device().full(&[], fit.rcond, DType::F64)?;
    Ok(vec![found.solution, found.residuals, found.rank, found.singular_values, rcond])
}

async fn with_covariance(fit: PolynomialFit, wanted: Value) -> Result<Vec<Array>> {
    let (solution, rank) = (fit.least_squares.solution.clone(), fit.least_squares.rank.read::<i32>()?.await?[0]);
    if rank as usize != solution.shape()[0] {
        warn("polyfit: the fit may be poorly conditioned");
    }
    Ok(match wanted {
        Value::None => vec![solution],
        Value::Number(truth, _) if truth.is_zero() => vec![solution],
        Value::Number(..) => vec![solution, fit.covariance()?],
        Value::Word(word) if word == "unscaled" => vec![solution, fit.unscaled_covariance()?],
        _ => return Err(error!(Value, "polyfit: cov must be true, false or \"unscaled\"")),
    })
}
