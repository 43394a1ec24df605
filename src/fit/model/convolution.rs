//! Convolutions. The host tabulates the logarithm and its slopes at each call, and the device looks the events up.

use std::sync::Arc;

use super::builder::Builder;
use super::curve::Curve;
use super::density::{Axis, Density, Sampler, column};
use super::quadrature::{edges_within, integrate};
use super::state::Table;
use crate::Result;
use crate::fit::pdf::Node;
use crate::fit::{Interval, even_edges};

/// Keeps the logarithm finite. It is in units of a uniform density.
const FLOOR: f64 = 1e-60;
/// Below this the floor would show, so the density counts as zero.
const LEAST: f64 = 1e6 * FLOOR;

impl Builder<'_> {
    pub fn convolution(&mut self, node: &Node, axis: &Axis, support: Interval) -> Result<Density> {
        let (low, high) = axis.bounds;
        let width = high - low;
        let (first, last) = (support.0.max(low - width), support.1.min(high + width));
        require!(first < last, "{}: the support lies far outside the bounds of `{}`", self.subject, axis.name);
        let inner = Axis { centre: 0.0, ..axis.clone() };
        let source = Axis { id: self.fresh_id(), bounds: (first, last), ..inner.clone() };
        let (bounds, intervals) = ((low - last, high - first), vec![(-width, width)]);
        let offset = Axis { id: self.fresh_id(), bounds, intervals, ..inner };

        let shape = self.lower(&node.parts[0], std::slice::from_ref(&source))?;
        let resolution = self.lower(&node.parts[1], std::slice::from_ref(&offset))?;
        let scales = [shape.scale, resolution.scale];
        let (both, axes) = (shape.times(resolution), [source, offset]);
        let sampler = Sampler::new(both.differentiate(&both.body(), &self.varying)?, &both, &axes)?;

        let parameters = self.free_among(&node.all_arguments());
        let sloped = parameters.clone();
        let table = self.table(!parameters.is_empty(), move |state| {
            // A constant factor drops out when the convolution is normalised, so this one needs no gradient.
            let scale: f64 = state.values(&scales).iter().product();
            let [own, offsets] = axes.each_ref().map(|axis| both.landmarks_on(axis, state));
            let (source_marks, offset_marks) =
                ([own.concat(), even_edges((first, last), 3)].concat(), offsets.concat());
            let log_at = |x: f64| {
                let marks = source_marks.iter().copied().chain(offset_marks.iter().map(|offset| x - offset));
                let totals = integrate(&edges_within((first, last), marks), &|t| {
                    let mut outputs = sampler.run(state, &[t, &t.iter().map(|t| x - t).collect::<Vec<_>>()])?;
                    // Under the integral, so that no precision is asked of what lies far below it.
                    outputs[0].iter_mut().for_each(|value| *value += FLOOR / width / (last - first) / scale);
                    Ok(outputs)
                })?;
                let found = sampler.join(state, &totals);
                let value = scale * found.value;
                require!(value > 0.0, "the density is negative: it is {value} at {x}");
                require!(found.is_finite(), "the density or its gradient is not finite at {x}");
                Ok([value.ln()].into_iter().chain(sloped.iter().map(|s| scale * found.gradient[s.0] / value)).collect())
            };
            let centres =
                |marks: &[Vec<f64>]| marks.iter().filter_map(|marks| marks.first().copied()).collect::<Vec<_>>();
            let (sources, shifts) = ([centres(&own), vec![first, last]].concat(), centres(&offsets));
            let peaks = sources.iter().flat_map(|source| shifts.iter().map(move |shift| source + shift));
            Ok(Table::Curve(Arc::new(Curve::tabulate(&edges_within((low, high), peaks), log_at)?)))
        })?;
        let log = column(table, 0);
        let log = log.less((LEAST / width).ln()).r#where(f64::NEG_INFINITY, &log);
        Ok(Density { log: Some(log), ..self.over_curve(table, axis, parameters) })
    }
}
