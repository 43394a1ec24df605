//! Sums over the events' scores, which stand in for a Hessian or fill a sandwich.

use super::Term;
use super::selection::{Sample, sum};
use crate::fit::Arguments;
use crate::fit::model::State;
use crate::fit::sweights::Influence;
use crate::minimise::dual::{Dual, Gradient};
use crate::minimise::{Matrix, bilinear, matrix};
use crate::{Array, Expr, Result};

/// `factor · score`, which is zero for an event without weight whatever its score.
fn weighted(factor: &Expr, score: &Expr) -> Expr {
    factor.equal(0.0).r#where(0.0, factor * score)
}

impl Term {
    /// The covariance of the gradient of half the cost, over repetitions of a weighted experiment.
    pub fn gradient_covariance(&self, point: &[f64]) -> Result<Matrix> {
        let (state, scale) = (self.model.state_at(point)?, self.weight_scale().powi(2));
        let mut moments = match &self.selection.sample {
            Sample::Events(_) => self.score_moments(&state, Expr::variable("weight").square(), Vec::new(), scale)?,
            Sample::Bins(contents, variances) => {
                let argument = ("variance".into(), variances.as_ref().unwrap_or(contents).into());
                self.score_moments(&state, Expr::variable("variance"), vec![argument], scale)?
            }
        };
        if let Sample::Events(data) = &self.selection.sample
            && let Some((influence, weights)) = data.influence.as_ref().zip(data.stored_weights())
        {
            let extra = self.share_of_estimates(&state, influence, weights)?;
            moments = matrix(point.len(), |a, b| moments[a][b] + scale * extra[a][b]);
        }
        Ok(moments)
    }

    /// The Hessian of an unbinned cost that is expected from the events' scores.
    pub fn information(&self, point: &[f64]) -> Result<Matrix> {
        let has_weights = self.fixed.iter().any(|(name, _)| name == "weight");
        let weight = if has_weights { Expr::variable("weight") } else { 1.0.into() };
        self.score_moments(&self.model.state_at(point)?, weight, Vec::new(), 2.0 * self.weight_scale())
    }

    /// An event's score is the sum of these expressions, each times its gradient.
    fn scores(&self, state: &State) -> Result<(Vec<Expr>, Vec<Gradient>)> {
        let logs = self.model.density.differentiate_log(&self.model.varying)?;
        let of_scale = state.slots[self.model.density.scale.0].map(Dual::ln).gradient;
        let gradients = [of_scale].into_iter().chain(logs.slots.iter().map(|s| state.slots[s.0].gradient.clone()));
        Ok(([1.0.into()].into_iter().chain(logs.derivatives).collect(), gradients.collect()))
    }

    /// `scale · Σ variance s sᵀ`, for the scores `s`.
    fn score_moments(&self, state: &State, variance: Expr, extra: Arguments, scale: f64) -> Result<Matrix> {
        let (scores, gradients) = self.scores(state)?;
        let pairs: Vec<_> = (0..scores.len()).flat_map(|a| (0..=a).map(move |b| (a, b))).collect();
        let plain = |b: usize| variance.equal(0.0).r#where(0.0, &scores[b]);
        let products = pairs.iter().map(|&(a, b)| weighted(&variance, &scores[a]) * plain(b));
        let moments = self.totals(&sum(products)?, state, extra)?;
        let entry = |row: usize, column: usize| {
            let part = |(&(a, b), moment): (&(usize, usize), &f64)| {
                let (first, second) = (&gradients[a], &gradients[b]);
                moment * (first[row] * second[column] + first[column] * second[row]) / if a == b { 2.0 } else { 1.0 }
            };
            scale * pairs.iter().zip(&moments).map(part).sum::<f64>()
        };
        Ok(matrix(state.free, entry))
    }

    /// What the gradient's covariance gains, or loses, because the weights were estimated from the same events.
    fn share_of_estimates(&self, state: &State, influence: &Influence, weights: &Array) -> Result<Matrix> {
        let (scores, gradients) = self.scores(state)?;
        let kernel = sum(scores.iter().map(|score| weighted(&Expr::variable("share"), score)))?;
        let total = |shares: &Array| {
            let sums = self.totals(&kernel, state, vec![("share".into(), shares.into())])?;
            Ok((0..state.free).map(|p| sums.iter().zip(&gradients).map(|(sum, g)| sum * g[p]).sum()).collect())
        };
        let slopes: Matrix = influence.slopes.iter().map(total).collect::<Result<_>>()?;
        let pulls: Matrix =
            influence.pulls.iter().map(|pull| total(&crate::multiply(pull, weights)?)).collect::<Result<_>>()?;
        let along = |rows: &Matrix, parameter: usize| rows.iter().map(|row| row[parameter]).collect::<Vec<_>>();
        Ok(matrix(state.free, |a, b| {
            let shared: f64 =
                slopes.iter().zip(&pulls).map(|(slope, pull)| slope[a] * pull[b] + slope[b] * pull[a]).sum();
            shared + bilinear(&influence.covariance, &along(&slopes, a), &along(&slopes, b))
        }))
    }
}
