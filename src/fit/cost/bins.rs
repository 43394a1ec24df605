//! One bin's cost, with or without templates that have errors of their own.

use super::Fcn;
use crate::fit::model::{Differentiated, Model};
use crate::fit::node::Node;
use crate::{Expr, Result};

/// A template's errors are those of its own bins, so each must lie in one bin of the data.
pub fn ensure_templates_fit(fcn: Fcn, node: &Node, model: &Model) -> Result<()> {
    let advice = "or use a plain histogram PDF, which has none";
    for (Node { name, observables, .. }, histogram) in node.templates() {
        let problem = format!("the statistical errors of the template `{name}`");
        require!(matches!(fcn, Fcn::Bml | Fcn::Beml), "{problem} need the cost bml or beml; fit a histogram, {advice}");
        require!(
            model.counts_errors_of(histogram) && observables.len() == node.observables.len(),
            "{problem} cannot be followed through a product or a convolution; multiply its contents, {advice}"
        );
        for (index, observable) in observables.iter().enumerate() {
            let axis = model.axes.iter().find(|axis| axis.name == observable.name()).expect("it is an observable");
            for edge in axis.cells.iter().flatten().flat_map(|&(low, high)| [low, high]) {
                require!(
                    !histogram.is_cut_at(index, edge),
                    "{problem} need its own bins, but the data have an edge at {observable} = {edge}; bin them alike, {advice}"
                );
            }
        }
    }
    Ok(())
}

/// With weights a content may be negative.
pub fn bin_cost(fcn: Fcn, model: &Model, has_weights: bool) -> Result<Differentiated> {
    let (n, density, relative) = (Expr::variable("content"), &model.density, model.relative_variance()?);
    let mut scale =
        if fcn.is_extended() { density.scale.expr() } else { density.scale.expr() * Expr::variable("total") };
    if has_weights && relative.is_some() {
        scale = scale * Expr::variable("worth");
    }
    // μ is `factor · exp(log)`, where only the factor has derivatives. So a bin far out in a tail has a finite cost.
    let factor = density.differentiate(&(scale * density.factor.clone().unwrap_or(1.0.into())), &model.varying)?;
    let log = density.resolve(&density.log.clone().unwrap_or(0.0.into()));
    let (unit, is_empty) = (log.exp(), n.equal(0.0));
    let (mu, share) = (&factor.value * &unit, is_empty.r#where(0.0, &n / &factor.value));
    let (cost, derivative) = match fcn {
        Fcn::Chi2 | Fcn::Echi2 => {
            let ratio = is_empty.r#where(0.0, &n / &mu);
            ((&n - &mu) * (&ratio - 1.0), &unit - ratio * share)
        }
        _ => (2.0 * (is_empty.r#where(0.0, &n * (share.abs().log() - log)) + (&mu - &n)), 2.0 * (&unit - share)),
    };
    let value = factor.value.less(0.0).r#where(f64::NAN, cost);
    let along = |outer: &Expr| factor.derivatives.iter().map(|inner| outer * inner).collect();
    let Some(relative) = relative else {
        return Ok(Differentiated { value, derivatives: along(&derivative), slots: factor.slots });
    };

    // The templates' content is 1 + `excess` times what they say, which is its best value in closed form (Dembinski
    // and Abdelmotteleb). So the derivatives need not follow it.
    let relative = density.differentiate(&relative, &model.varying)?;
    let gain = (&n - &mu) / (1.0 + &mu * &relative.value);
    let excess = &relative.value * &gain;
    let series = 0.5 - &excess * (1.0 / 3.0 - 0.25 * &excess);
    let curvature = excess.abs().less(1e-4).r#where(series, (&excess - excess.log1p()) / excess.square());
    let penalty = 2.0 * gain.square() * curvature;
    let value = value + 2.0 * (&mu * &excess - &n * excess.log1p()) + &relative.value * &penalty;
    let (mut derivatives, mut slots): (Vec<Expr>, _) = (along(&(derivative + 2.0 * unit * excess)), factor.slots);
    for (slot, inner) in relative.slots.into_iter().zip(relative.derivatives) {
        match slots.iter().position(|known| *known == slot) {
            Some(index) => derivatives[index] = &derivatives[index] - &penalty * inner,
            None => {
                slots.push(slot);
                derivatives.push(-(&penalty * inner));
            }
        }
    }
    let is_blank = density.resolve(&model.is_blank());
    let known = |expr: Expr| is_blank.r#where(0.0, expr);
    Ok(Differentiated { value: known(value), slots, derivatives: derivatives.into_iter().map(known).collect() })
}
