//! Smears a 1-D curve by adaptive quadrature, whatever the spacing of its points.
//!
//! All the points share one set of panels in q. The first panels follow from the resolution and the particle's size.
//! The device evaluates the model at their nodes, and the host splits those whose error would show in some point.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Precision;
use super::panel::{ORDER, Span, interpolation_error, weigh};
use super::survey::survey;
use super::window::Window;
use crate::Result;
use crate::error::ensure;

/// A first panel is at most this many deviations wide, which puts its nodes under one deviation apart.
const DEVIATIONS: f64 = 16.0;
/// The phase of a fringe across a panel that its polynomial follows to a part in 1e6.
const PHASE: f64 = 26.0;
/// A guess at the fringes splits a first panel into no more parts than this, since they may not matter.
const MOST_GUESSED: f64 = 16.0;

/// The pairs of a panel and a point that one call may hold, about 1 GiB, and that are kept for the next.
const MOST_SHARES: usize = 1 << 22;
const KEPT_SHARES: usize = 1 << 18;
/// The values of the model that one call may hold, 256 MiB.
const MOST_VALUES: usize = 1 << 25;

/// Float32 has no precision left in an error this small.
const NEGLIGIBLE: f64 = 1e-30;

/// What a call aims for.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    /// The estimated error that is allowed, as a fraction of each point.
    pub tolerance: f64,
    pub precision: Precision,
    /// No first panel ends in more parts than this, whatever the error.
    pub most_parts: f64,
    /// A distance whose fringes are likely, and one whose fringes the first panels must follow.
    pub likely_distance: f64,
    pub stated_distance: f64,
    /// If the model may hide peaks, the least width that its parameters suggest, which may be infinite.
    pub narrowest_peak: Option<f64>,
}

/// The panels that a call ended with, each with its index among the first ones. A later call may start from them.
#[derive(Clone, Default)]
pub(super) struct Grid(Vec<(usize, Span)>);

/// The part of a point's window that lies in a panel.
struct Share {
    point: usize,
    mass: f64,
    weights: [f64; ORDER],
}

struct Panel {
    root: usize,
    span: Span,
    shares: Arc<[Share]>,
    /// The model at the nodes, for each set in turn.
    values: Vec<f64>,
    errors: Vec<f64>,
}

#[derive(Default)]
struct Cache {
    shares: HashMap<[u64; 2], Arc<[Share]>>,
    size: usize,
}

/// Evaluates the model at these q. The result has a row for each set.
pub(super) type Evaluate<'a> = dyn FnMut(Vec<f64>) -> Result<Vec<f64>> + 'a;

pub(super) struct Smearer {
    windows: Vec<Window>,
    /// The first panels, each with the points that see it.
    roots: Vec<(Span, Vec<usize>)>,
    sharp: Vec<usize>,
    cache: Mutex<Cache>,
}

impl Smearer {
    pub fn new(windows: Vec<Window>) -> Result<Self> {
        let least = windows.iter().map(|window| window.q()).fold(0.0, f64::min);
        ensure!(least >= 0.0, Value, "q can't be negative where it is smeared, but it is {least}");
        let (sharp, points): (Vec<usize>, Vec<usize>) = (0..windows.len()).partition(|&at| windows[at].is_sharp());
        let mut smearer = Self { windows, roots: Vec::new(), sharp, cache: Mutex::default() };
        let reaches = || points.iter().map(|&point| smearer.windows[point].reach());
        let top = reaches().map(|(_, high)| high).fold(0.0, f64::max);
        ensure!(top < 1e30, Value, "the resolution is too wide: it reaches q = {top:e}");
        // Intensities change on the scale of q itself, so the panels shrink towards zero, as far as any window needs.
        let floor = reaches().map(|(low, high)| if low > 0.0 { low } else { high / 16.0 }).fold(top, f64::min);
        let mut open = vec![(Span { low: 0.0, high: top.log2().ceil().exp2() }, points)];
        while let Some((span, mut points)) = open.pop() {
            points.retain(|&point| span.meets(smearer.windows[point]));
            let deviation = points.iter().map(|&at| smearer.windows[at].deviation()).fold(f64::INFINITY, f64::min);
            let widest = if span.low > 0.0 { span.low / 2.0 } else { floor };
            match points.is_empty() {
                true => {}
                false if span.width() <= widest.min(DEVIATIONS * deviation) => smearer.roots.push((span, points)),
                false => open.extend(span.split(2).map(|half| (half, points.clone()))),
            }
        }
        smearer.roots.reverse();
        Ok(smearer)
    }

    pub fn largest_q(&self) -> f64 {
        self.windows.iter().map(|window| window.reach().1).fold(0.0, f64::max)
    }

    /// The smeared points, with a row for each of so many sets. It starts from the `grid` unless that is empty, and
    /// leaves its own there. The `sketch` is a cheaper curve that has any narrow peaks of the true one.
    pub fn run(
        &self,
        sets: usize,
        aim: Aim,
        grid: &mut Grid,
        evaluate: &mut Evaluate,
        sketch: &mut Evaluate,
    ) -> Result<Vec<f64>> {
        let count = self.windows.len();
        let mut sums = Sums { totals: vec![0.0; sets * count], panels: vec![0; count] };
        let first = if grid.0.is_empty() { self.first_spans(aim, sets)? } else { grid.0.clone() };
        let mut wanted = survey(first, sets, aim, sketch)?;
        let (mut panels, mut sharp) = (Vec::<Panel>::new(), &self.sharp[..]);
        while !wanted.is_empty() || !sharp.is_empty() {
            let mut fresh = self.panels(&wanted, &panels, sets, aim)?;
            let nodes = fresh.iter().flat_map(|panel| panel.span.nodes());
            let values = evaluate(nodes.chain(sharp.iter().map(|&point| self.windows[point].q())).collect())?;
            for (set, row) in values.chunks(values.len() / sets).enumerate() {
                for (panel, values) in fresh.iter_mut().zip(row.chunks(ORDER)) {
                    panel.values.extend(values);
                    panel.errors.push(interpolation_error(values));
                }
                for (&point, &value) in sharp.iter().zip(&row[fresh.len() * ORDER..]) {
                    sums.totals[set * count + point] = value;
                }
            }
            for panel in &fresh {
                self.ensure_finite_at_zero(panel)?;
                sums.add(panel, 1);
            }
            panels.append(&mut fresh);
            (wanted, sharp) = (Vec::new(), &[]);

            let parts_left = |panel: &Panel| aim.most_parts * panel.span.width() / self.roots[panel.root].0.width();
            let coarse: Vec<Panel> =
                panels.extract_if(.., |panel| parts_left(panel) >= 2.0 && sums.is_too_coarse(panel, aim)).collect();
            for panel in &coarse {
                sums.add(panel, -1);
                wanted.extend(
                    panel.span.split(panel.parts().min(parts_left(panel) as usize)).map(|span| (panel.root, span)),
                );
            }
        }
        grid.0 = panels.iter().map(|panel| (panel.root, panel.span)).collect();
        Ok(sums.totals)
    }

    fn first_spans(&self, aim: Aim, sets: usize) -> Result<Vec<(usize, Span)>> {
        let mut spans = Vec::new();
        for (root, (span, _)) in self.roots.iter().enumerate() {
            let [likely, stated] = [aim.likely_distance, aim.stated_distance].map(|far| span.width() * far / PHASE);
            let parts = likely.min(MOST_GUESSED).max(stated).clamp(1.0, aim.most_parts).log2().ceil().exp2() as usize;
            ensure_room(spans.len().saturating_add(parts), 0, sets, aim)?;
            spans.extend(span.split(parts).map(|span| (root, span)));
        }
        Ok(spans)
    }

    /// Those of the `wanted` panels that some point sees, as yet without values.
    fn panels(&self, wanted: &[(usize, Span)], held: &[Panel], sets: usize, aim: Aim) -> Result<Vec<Panel>> {
        let (mut panels, mut size) = (Vec::new(), held.iter().map(|panel| panel.shares.len()).sum::<usize>());
        let seeing = |&(root, span): &(usize, Span)| {
            self.roots[root].1.iter().copied().filter(move |&point| span.meets(self.windows[point]))
        };
        let mut cache = self.cache.lock();
        for entry @ &(root, span) in wanted {
            let key = [span.low, span.high].map(f64::to_bits);
            let share = |point: usize| {
                let weights = span.weights(self.windows[point]);
                Share { point, mass: weights.iter().sum(), weights }
            };
            let shares = cache.shares.get(&key).cloned().unwrap_or_else(|| {
                let shares: Arc<[Share]> = seeing(entry).map(share).collect();
                if cache.size > KEPT_SHARES {
                    *cache = Cache::default();
                }
                cache.size += shares.len() + 1;
                cache.shares.insert(key, shares.clone());
                shares
            });
            size += shares.len();
            if !shares.is_empty() {
                panels.push(Panel { root, span, shares, values: Vec::new(), errors: Vec::new() });
            }
            ensure_room(held.len() + panels.len(), size, sets, aim)?;
        }
        Ok(panels)
    }

    /// No particle is so large that its intensity still climbs at a millionth of the data's q. Float32 may
    /// overflow on the way there.
    fn ensure_finite_at_zero(&self, panel: &Panel) -> Result<()> {
        let depth = panel.span.high / self.roots[panel.root].0.high;
        let overflows = depth < 1.0 && panel.values.iter().any(|value| value.is_infinite());
        let q = || panel.shares.iter().map(|share| self.windows[share.point].q()).fold(0.0, f64::max);
        ensure!(
            panel.span.low > 0.0 || depth > 1e-6 && !overflows,
            Value,
            "the resolution of the points up to q = {} reaches q = 0, where the model diverges; leave them out",
            q()
        );
        Ok(())
    }
}

fn ensure_room(panels: usize, shares: usize, sets: usize, aim: Aim) -> Result<()> {
    let or_noise = if aim.precision == Precision::Single { ", or it is too noisy in float32" } else { "" };
    ensure!(
        panels <= MOST_VALUES / (ORDER * sets.max(32)) && shares <= MOST_SHARES,
        Limit,
        "the smearing needs over {} values of q: the model has too many fringes within the resolution{or_noise}",
        (panels - 1).min(MOST_VALUES / ORDER) * ORDER
    );
    Ok(())
}

impl Panel {
    /// Where the polynomial is not even close, one halving will not be enough.
    fn parts(&self) -> usize {
        let is_far = |(values, error): (&[f64], &f64)| values.iter().all(|value| value.abs() < 20.0 * error);
        if self.span.low == 0.0 || self.values.chunks(ORDER).zip(&self.errors).any(is_far) { 4 } else { 2 }
    }
}

struct Sums {
    /// A row of points for each set.
    totals: Vec<f64>,
    /// How many panels each point sees.
    panels: Vec<isize>,
}

impl Sums {
    fn add(&mut self, panel: &Panel, sign: isize) {
        for (totals, values) in self.totals.chunks_mut(self.panels.len()).zip(panel.values.chunks(ORDER)) {
            for share in panel.shares.iter() {
                totals[share.point] += sign as f64 * weigh(&share.weights, values);
            }
        }
        panel.shares.iter().for_each(|share| self.panels[share.point] += sign);
    }

    /// The errors of a point's panels add as a random walk does. NaN passes, and so reaches the result.
    fn is_too_coarse(&self, panel: &Panel, aim: Aim) -> bool {
        let epsilon = if aim.precision == Precision::Single { f32::EPSILON.into() } else { f64::EPSILON };
        // Any narrower, and the nodes would round to the same few numbers.
        let can_split = panel.span.width() > 256.0 * epsilon * panel.span.high;
        can_split
            && panel.shares.iter().any(|share| {
                let spread = share.mass * (self.panels[share.point] as f64).sqrt();
                let totals = self.totals[share.point..].iter().step_by(self.panels.len());
                totals
                    .zip(&panel.errors)
                    .any(|(total, error)| spread * error > aim.tolerance * total.abs() + NEGLIGIBLE)
            })
    }
}
