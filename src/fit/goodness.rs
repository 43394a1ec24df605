//! Goodness of fit: how a likelihood of bins compares with one that fits every bin exactly.

use std::fmt;
use std::sync::Arc;

use super::cost::{Sample, Selection, Term};
use super::statistics::chi2_tail;
use super::{Cost, DataSet, Fcn, FitResult, Projection, Toys};
use crate::{Result, ix};

/// With fewer events in a bin, the statistic is not distributed as χ².
const FEWEST_IN_A_BIN: f64 = 10.0;

/// How well a model describes its data.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Goodness {
    /// On the scale of χ².
    pub statistic: f64,
    /// The degrees of freedom.
    pub ndf: usize,
    /// The probability of a worse fit, if the model is right.
    pub p_value: f64,
}

/// How many bins a term's events get along each observable.
fn bins_for(term: &Term, wanted: Option<usize>) -> usize {
    let count = term.total * term.weight_scale();
    // Mann and Wald's rule, halved.
    let all = (2.0 * count.powf(0.4)).min(count / FEWEST_IN_A_BIN);
    wanted.unwrap_or(all.powf(1.0 / term.node.observables.len() as f64).max(2.0) as usize)
}

/// The same category with its events in bins that hold about as many each.
fn binned(term: &Term, data: &DataSet, count: usize, cost: &Cost) -> Result<Term> {
    require!(!data.is_empty(), "a category has no events to make bins from");
    let (mut axes, mut edges) = (term.selection.axes.clone(), Vec::new());
    for (axis, observable) in axes.iter().zip(&term.node.observables) {
        let places: Vec<i64> = (0..=count).map(|bin| (bin * (data.len() - 1) / count) as i64).collect();
        let sorted = data.stored(&axis.name)?.sort(0)?;
        let quantiles: Vec<f64> = sorted.get(ix![&term.device.array(&places, &[count + 1])?])?.to_vec()?;
        // A range without end stops at the outermost event.
        let ends = axis.intervals.iter().flat_map(|&(low, high)| [low, high]);
        let ends = ends.map(|end| if end.is_finite() { end } else { end.clamp(quantiles[0], quantiles[count]) });
        let mut all: Vec<f64> = ends.chain(quantiles[1..count].iter().copied()).collect();
        all.sort_by(f64::total_cmp);
        all.dedup();
        edges.push((observable, all));
    }
    let (contents, _) = data.histogram(&edges)?.inside(&mut axes)?;
    let selection = Selection { axes, sample: Sample::Bins(contents, None), ..(*term.selection).clone() };
    let fcn = if term.fcn.is_extended() { Fcn::Beml } else { Fcn::Bml };
    Term::new(fcn, term.dtype, term.node.clone(), selection, &cost.inputs)
}

impl FitResult {
    /// Tests the fit against the saturated model (Baker and Cousins), by χ² or else by toys, which bins with few
    /// events need. Events are put into bins of equal content, `bins` along each observable, and fitted again.
    ///
    /// With weights, or with a parameter for each event, it takes the χ² of the pulls along the first observable.
    pub fn goodness_of_fit(&self, bins: Option<usize>, toys: Option<Toys>) -> Result<Goodness> {
        require!(bins.is_none_or(|bins| (2..=100_000).contains(&bins)), "cannot test in {} bins", bins.unwrap_or(0));
        self.openly(|result| {
            let fit = result.best_for(&[]);
            let cost = fit.cost()?.starting_at(&fit.point());
            let is_plain = |term: &Arc<Term>| {
                !term.selection.sample.has_weights() && term.model.axes.len() == term.node.observables.len()
            };
            if !cost.terms.iter().all(is_plain) {
                require!(toys.is_none(), "toys cannot test a fit with weights, or with a parameter for each event");
                return fit.goodness_of_pulls(bins);
            }
            let in_bins = |term: &Arc<Term>| match &term.selection.sample {
                Sample::Events(data) => binned(term, data, bins_for(term, bins), &cost).map(Arc::new),
                Sample::Bins(..) => Ok(term.clone()),
            };
            let cost = cost.of(cost.terms.iter().map(in_bins).collect::<Result<_>>()?, cost.constraints.clone());
            let best = cost.lowest(&fit.point(), &[])?;
            require!(best.converged, "no minimum is found for the bins");
            let cost = cost.starting_at(&best.values);
            let size = |term: &Arc<Term>| {
                let cells = term.selection.axes.iter().flat_map(|axis| &axis.cells).map(Vec::len);
                cells.product::<usize>() - usize::from(!term.fcn.is_extended())
            };
            let mut found = cost.goodness(best.cost, cost.terms.iter().map(size).sum(), toys.is_some())?;
            if let Some(toys) = toys {
                let drawn = cost.for_toys(toys, |toy| Ok(toy.lowest(&best.values, &[])?.cost))?;
                let drawn: Vec<f64> = drawn.into_iter().flatten().collect();
                let worse = drawn.iter().filter(|&&other| other >= best.cost - 1e-3).count();
                found.p_value = (worse + 1) as f64 / (drawn.len() + 1) as f64;
            }
            Ok(found)
        })
    }

    fn goodness_of_pulls(&self, bins: Option<usize>) -> Result<Goodness> {
        let (cost, mut statistic, mut count) = (self.cost()?.starting_at(&self.point()), 0.0, 0);
        for (category, term) in cost.terms.iter().enumerate() {
            let projected =
                self.project(&Projection { category, bins: bins_for(term, bins), ..Projection::default() })?;
            // A few events far out in a tail would have a huge pull.
            let fewest = FEWEST_IN_A_BIN / 2.0 / term.weight_scale();
            let pulls = projected.pulls.iter().zip(&projected.expected).filter(|(_, expected)| **expected >= fewest);
            let squares: Vec<f64> = pulls.map(|(pull, _)| pull * pull).collect();
            statistic += squares.iter().sum::<f64>();
            count += squares.len().saturating_sub(usize::from(!term.fcn.is_extended()));
        }
        for constraint in &cost.constraints {
            statistic += constraint.at(&cost.inputs.start)?.value;
        }
        cost.goodness(statistic, count, false)
    }
}

impl Cost {
    /// From the cost at the start values, and the number of bins that are free to vary.
    fn goodness(&self, mut statistic: f64, mut measured: usize, has_toys: bool) -> Result<Goodness> {
        for constraint in &self.constraints {
            statistic -= constraint.centred(&self.inputs, &self.terms[0].device)?.at(&self.inputs.start)?.value;
            measured += constraint.dimensions();
        }
        let (free, ndf) = (self.bounds.len(), measured.saturating_sub(self.bounds.len()));
        require!(ndf > 0 || has_toys, "{measured} bins and constraints cannot test a fit of {free} parameters");
        Ok(Goodness { statistic, ndf, p_value: chi2_tail(statistic, ndf) })
    }
}

impl fmt::Display for Goodness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "χ² = {:.1} for {} degrees of freedom (p = {:.3})", self.statistic, self.ndf, self.p_value)
    }
}
