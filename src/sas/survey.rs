//! A dense look at a user's model, for peaks that have no tails and would fall between the smearing's nodes.

use super::adaptive::{Aim, Evaluate};
use super::panel::{ORDER, Span};
use super::{Parameter, Values};
use crate::Result;
use crate::quadrature::unit_rule;

/// The look's panels are at most q over the first of these wide, which puts their nodes 0.05% of q apart. A parameter
/// can narrow them as far as q over the second.
const PANELS_IN_Q: (f64, f64) = (128.0, 2048.0);
/// A panel this many deviations of a peak wide has a node within two of its top.
const DEVIATIONS: f64 = 80.0;
/// A point may weigh a part of a panel this much more than the whole.
const MARGIN: f64 = 20.0;
/// So many panels are looked at in one evaluation, which bounds it to about a million q.
const BATCH: usize = 16;

/// The narrowest peak that these parameters could stand for: as its width, or as the length
/// over which an order persists.
pub(super) fn narrowest_peak(values: &Values, indices: &[usize]) -> f64 {
    let width = |&index: &usize| {
        let (Parameter { units, .. }, number) = (&values.parameters()[index], values.numbers()[index].abs());
        let length = units.strip_prefix("1/").or(units.strip_suffix("^-1"));
        let is_known = ["Ang", "Å", "A"].contains(&length.unwrap_or(units));
        (is_known && number > 0.0).then(|| if length.is_some() { number } else { number.recip() })
    };
    indices.iter().filter_map(width).fold(f64::INFINITY, f64::min)
}

/// Splits the panels until their nodes give the area under the curve that dense ones do.
pub(super) fn survey(
    panels: Vec<(usize, Span)>,
    sets: usize,
    aim: Aim,
    evaluate: &mut Evaluate,
) -> Result<Vec<(usize, Span)>> {
    let Some(narrowest) = aim.narrowest_peak else { return Ok(panels) };
    let parts = |span: Span| {
        let widest = (DEVIATIONS * narrowest).clamp(span.high / PANELS_IN_Q.1, span.high / PANELS_IN_Q.0);
        ((span.width() / widest).ceil() as usize).next_power_of_two()
    };
    let (wide, mut kept): (Vec<_>, Vec<_>) = panels.into_iter().partition(|&(_, span)| parts(span) > 1);
    // Each panel whole, in halves, in quarters and so on.
    let levels = |span: Span| (0..=parts(span).ilog2()).map(|level| 1usize << level);
    for batch in wide.chunks(BATCH) {
        let spans = batch.iter().flat_map(|&(_, span)| levels(span).flat_map(move |parts| span.split(parts)));
        let values = evaluate(spans.flat_map(Span::nodes).collect())?;
        let mut first = 0;
        for &(root, span) in batch {
            let needed = |row: &[f64]| {
                let area = |parts: usize| mean(&row[first + (parts - 1) * ORDER..][..parts * ORDER]);
                let dense = area(parts(span));
                let misses = |&parts: &usize| (area(parts) - dense).abs() > aim.tolerance / MARGIN * dense.abs();
                levels(span).rfind(misses).map_or(1, |parts| 2 * parts)
            };
            let most = values.chunks(values.len() / sets).map(needed).fold(1, usize::max);
            kept.extend(span.split(most).map(|span| (root, span)));
            first += (2 * parts(span) - 1) * ORDER;
        }
    }
    Ok(kept)
}

/// Over panels of one width, from the values at their nodes.
fn mean(values: &[f64]) -> f64 {
    let total: f64 =
        values.iter().zip(unit_rule(ORDER).iter().cycle()).map(|(value, (_, weight))| value * weight).sum();
    total / (values.len() / ORDER) as f64
}
