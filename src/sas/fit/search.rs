//! Finds starts for a fit, by scanning the sizes. Fringes give χ² a minimum for each way that they can line up.
//!
//! A scan covers all the sizes that the data can see, and then closes in on its best trials. Once those have been
//! refined, a second scan moves one size at a time.

use super::problem::Problem;
use super::score::{Scorer, Trial};
use crate::Result;
use crate::minimise::Monitor;
use crate::minimise::least_squares::{Contest, Ending, Outcome};

/// The most times that a second scan may lead on to a better minimum. A rippled valley takes several.
const HOPS: usize = 16;

/// χ² for each degree of freedom, under which a fit leaves no room for a much better one.
const GOOD: f64 = 1.3;

/// A curve tells sizes apart from about this over its largest q, up to that over its least.
const SMALLEST: f64 = 0.5;
const LARGEST: f64 = 10.0;

/// The step of a scan of one size, in its logarithm, and in radians at the largest q where fringes show. The bottom of
/// a minimum is about 1.5 radians wide.
const STEP: f64 = 0.04;
const PHASE_STEP: f64 = 0.7;
const LONGEST_SCAN: usize = 2048;

/// Where fringes are out of step, misfits differ by chance. Within this factor of the best, a finer scan may pay.
const PROMISING: f64 = 1.6;

/// The trials that cover several sizes, for each size after the first, and the most.
const COVER: usize = 320;
const LARGEST_COVER: usize = 1280;

/// How many trials it closes in on at once, and with how many more around each, for each size.
const LEADERS: usize = 4;
const FOLLOWERS: usize = 8;

/// A leader is not worth refining if its misfit is this many times the best one's.
const HOPELESS: f64 = 3.0;

/// The fine steps of a second scan, to either side of a minimum.
const NEARBY: usize = 48;

/// One size that varies. Its range is of logarithms.
struct Axis {
    variable: usize,
    low: f64,
    high: f64,
}

struct Search<'a> {
    problem: &'a Problem,
    scorer: Scorer<'a>,
    axes: Vec<Axis>,
    trials: Vec<Trial>,
    monitor: &'a Monitor<'a>,
    /// Whether the monitor hears the trials' χ². It is only rough, so it stands in until a start has been refined.
    is_first: bool,
}

/// The best minimum that the user's start and those of the scans lead to.
pub(super) fn best_minimum(problem: &Problem, contest: &Contest, start: &[f64]) -> Result<Outcome> {
    let monitor = contest.monitor;
    let others = starts(problem, start, monitor)?;
    if others.is_empty() {
        return contest.refine(start);
    }
    monitor.reset();
    let (found, own) = (contest.best_of(&others)?, contest.heat(start)?);
    // Of minima that are as good, such as those of a box with its sides swapped, the user's own stands.
    let mut best = contest.finish(found.filter(|found| found.beats(&own)).unwrap_or(own))?;
    for _ in (0..HOPS).take_while(|_| !monitor.is_stopped()) {
        let is_good = problem.has_errors() && best.curvature.unit < GOOD;
        let rival = contest.best_of(&rivals(problem, &best.x, is_good, monitor)?)?;
        let Some(rival) = rival.filter(|rival| rival.beats(&best)) else { break };
        best = rival;
    }
    let best = contest.finish(best)?;
    Ok(if monitor.is_stopped() {
        Outcome { ending: Ending::Stopped, iterations: monitor.so_far().steps, ..best }
    } else {
        best
    })
}

/// The starts that are worth refining, with the most promising first.
fn starts(problem: &Problem, start: &[f64], monitor: &Monitor) -> Result<Vec<Vec<f64>>> {
    let Some(mut search) = Search::new(problem, start, true, monitor) else { return Ok(Vec::new()) };
    let spacing = search.cover(start)?;
    if search.axes.len() == 1 {
        search.fill_in()?;
    }
    search.close_in(spacing)?;

    let mut leaders = search.leaders(|trial| trial.misfit, spacing / 2.0, LEADERS - 1);
    let best = leaders.first().map_or(0.0, |trial| trial.misfit);
    leaders.retain(|trial| trial.misfit <= HOPELESS * best);
    let mut starts: Vec<Vec<f64>> = leaders.iter().map(|trial| trial.x.clone()).collect();
    // Where the model is poor, the curve that looks most like the data need not have the least χ².
    for trial in search.leaders(|trial| trial.chi2, spacing / 2.0, 1) {
        if leaders.iter().all(|leader| search.distance(leader, &trial) > STEP / 4.0) {
            starts.push(trial.least_squares);
        }
    }
    Ok(starts)
}

/// Starts that look better than a minimum does, and differ from it in one size. The faint fringes of a rod's length,
/// for one, show only once its radius is exact.
fn rivals(problem: &Problem, minimum: &[f64], is_good: bool, monitor: &Monitor) -> Result<Vec<Vec<f64>>> {
    let Some(mut search) = Search::new(problem, minimum, false, monitor) else { return Ok(Vec::new()) };
    let Some(own) = search.scorer.trials(&[minimum.to_vec()])?.pop() else { return Ok(Vec::new()) };
    // Sharp points that skip fringes leave a needle of a minimum, which nothing around it points to.
    let is_sharp = problem.curves.iter().all(|curve| curve.smearing == "none");
    let steps = if is_sharp && !is_good && search.axes.len() == 1 { 2 * LONGEST_SCAN } else { NEARBY };
    let xs = search.axes.iter().flat_map(|axis| search.line(&own, axis, steps)).collect();
    search.try_all(xs)?;

    search.trials.retain(|trial| trial.chi2 < own.chi2 || trial.misfit < own.misfit);
    let nearest = search.leaders(|trial| trial.chi2, STEP / 2.0, 2).into_iter().filter(|trial| trial.chi2 < own.chi2);
    let similar =
        search.leaders(|trial| trial.misfit, 0.0, 1).into_iter().filter(|trial| trial.misfit < own.misfit / 2.0);
    Ok(nearest.map(|trial| trial.least_squares).chain(similar.map(|trial| trial.x)).collect())
}

fn axes(problem: &Problem, start: &[f64], beyond: f64) -> Vec<Axis> {
    let ends = |(least, most): (f64, f64), q: f64| (least.min(q), most.max(q));
    let (least_q, largest_q) = problem.points().map(|point| point.q).fold((f64::INFINITY, 0.0), ends);
    let axis = |variable: usize| {
        let (own, near) = (&problem.variables[variable], start[variable].abs());
        let low = own.lower.max((SMALLEST / largest_q).min(own.upper / 10.0));
        // Past the data's range, only as far as a bound or the start points.
        let pointed = if own.is_open_ended { 0.0 } else { own.upper.min(10.0 * LARGEST / least_q) };
        let high = own.upper.min((LARGEST / least_q).max(pointed).max(beyond * near));
        (own.is_size && 0.0 < low && low < high).then(|| Axis { variable, low: low.ln(), high: high.ln() })
    };
    (0..start.len()).filter_map(axis).collect()
}

/// The points of Roberts' additive sequence, which fill the unit cube evenly however many are taken.
fn even_points(dimensions: usize) -> impl Iterator<Item = Vec<f64>> {
    let root = (0..30).fold(2.0, |root: f64, _| (1.0 + root).powf(1.0 / (dimensions + 1) as f64));
    (1..).map(move |n| (1..=dimensions as i32).map(|axis| (0.5 + f64::from(n) / root.powi(axis)).fract()).collect())
}

impl<'a> Search<'a> {
    /// None if no size varies. The first scan reaches at least twice the start, and a later one ten times.
    fn new(problem: &'a Problem, start: &[f64], is_first: bool, monitor: &'a Monitor) -> Option<Self> {
        let (scorer, axes) = (Scorer::new(problem), axes(problem, start, if is_first { 2.0 } else { 10.0 }));
        (!axes.is_empty()).then_some(Self { problem, scorer, axes, trials: Vec::new(), monitor, is_first })
    }

    /// Moves one size to either side, by so many fine steps and then by coarse ones.
    fn line(&self, from: &Trial, axis: &Axis, fine_steps: usize) -> Vec<Vec<f64>> {
        let mut xs = Vec::new();
        for direction in [-1.0, 1.0] {
            let mut log = log_size(from, axis);
            for taken in 0.. {
                log += direction * if taken < fine_steps { self.step(axis, log.exp()) } else { 2.0 * STEP };
                let mut x = from.x.clone();
                x[axis.variable] = self.problem.variables[axis.variable].clamp(log.clamp(axis.low, axis.high).exp());
                xs.push(x);
                if !(axis.low..=axis.high).contains(&log) {
                    break;
                }
            }
        }
        xs
    }

    /// Tries the whole range, and gives the distance between neighbouring trials.
    fn cover(&mut self, start: &[f64]) -> Result<f64> {
        let mut xs = vec![start.to_vec()];
        let spacing = if let [axis] = &self.axes[..] {
            let steps = ((axis.high - axis.low) / STEP).ceil();
            xs.extend((0..=steps as u32).map(|step| self.placed(start, [axis.low + f64::from(step) * STEP])));
            STEP
        } else {
            let count = (COVER * (self.axes.len() - 1)).min(LARGEST_COVER);
            let spread = |(axis, share): (&Axis, f64)| axis.low + share * (axis.high - axis.low);
            let points = even_points(self.axes.len()).take(count);
            xs.extend(points.map(|point| self.placed(start, self.axes.iter().zip(point).map(spread))));
            let volume: f64 = self.axes.iter().map(|axis| axis.high - axis.low).product();
            (volume / count as f64).powf(1.0 / self.axes.len() as f64)
        };
        self.try_all(xs)?;
        Ok(spacing)
    }

    /// Goes over the promising parts of one size's range in steps that skip no minimum.
    fn fill_in(&mut self) -> Result<()> {
        let (axis, mut xs) = (&self.axes[0], Vec::new());
        let ranked = self.leaders(|trial| trial.misfit, STEP / 2.0, usize::MAX);
        for trial in ranked.iter().take_while(|trial| trial.misfit <= PROMISING * ranked[0].misfit) {
            let centre = log_size(trial, axis);
            let parts = (STEP / self.step(axis, centre.exp())).ceil().min(LONGEST_SCAN as f64);
            if parts > 1.0 && xs.len() < LONGEST_SCAN {
                let log = |part: u32| centre + STEP * ((f64::from(part) + 0.5) / parts - 0.5);
                xs.extend((0..parts as u32).map(|part| self.placed(&trial.x, [log(part)])));
            }
        }
        self.try_all(xs)
    }

    /// Tries ever smaller boxes about the best trials: those that stand apart, and those in minima next to the best.
    fn close_in(&mut self, spacing: f64) -> Result<()> {
        let (mut reach, mut points) = (spacing, even_points(self.axes.len()));
        while !self.monitor.is_stopped() {
            let mut leaders = self.leaders(|trial| trial.misfit, spacing, LEADERS);
            let Some(best) = leaders.first() else { break };
            let sizes = self.axes.iter().map(|axis| (axis, best.x[axis.variable].abs()));
            // Of a long particle's sizes, the smallest has the deepest fringes.
            let (axis, size) = sizes.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is an axis");
            if reach < self.step(axis, size).max(1e-4) / 2.0 {
                break;
            }
            let neighbours = self.leaders(|trial| trial.misfit, reach / 2.0, 3);
            leaders.extend(neighbours.into_iter().skip(1).chain(self.leaders(|trial| trial.chi2, spacing, 1)));
            let mut xs = Vec::new();
            for leader in &leaders {
                let moved = |(axis, share): (&Axis, f64)| log_size(leader, axis) + reach * (2.0 * share - 1.0);
                let around = points.by_ref().take(FOLLOWERS * self.axes.len());
                xs.extend(around.map(|point| self.placed(&leader.x, self.axes.iter().zip(point).map(moved))));
            }
            self.try_all(xs)?;
            reach /= if self.axes.len() == 1 { 4.0 } else { 2.0 };
        }
        Ok(())
    }

    /// A step in the logarithm of a size that skips no minimum. Resolution and dispersity wash the finest ones out.
    fn step(&self, axis: &Axis, size: f64) -> f64 {
        let variable = &self.problem.variables[axis.variable];
        let width = self.problem.values[variable.curves[0]].get(&format!("{}_pd", variable.name));
        let sharp = self.problem.curves.iter().map(|curve| curve.largest_q_within(1.0 / size)).fold(0.0, f64::max);
        (PHASE_STEP / (sharp * size)).max(PHASE_STEP * width.unwrap_or(0.0)).min(STEP)
    }

    fn placed(&self, x: &[f64], logs: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut x = x.to_vec();
        for (axis, log) in self.axes.iter().zip(logs) {
            x[axis.variable] = self.problem.variables[axis.variable].clamp(log.clamp(axis.low, axis.high).exp());
        }
        x
    }

    fn try_all(&mut self, mut xs: Vec<Vec<f64>>) -> Result<()> {
        /// Enough to fill a call, and few enough to hear of a wish to stop.
        const BATCH: usize = 64;
        // A call takes the points in q and the directions that its largest particle needs.
        let largest = |x: &Vec<f64>| self.axes.iter().map(|axis| x[axis.variable]).fold(0.0, f64::max);
        xs.sort_by(|a, b| largest(a).total_cmp(&largest(b)));
        for batch in xs.chunks(BATCH).take_while(|_| !self.monitor.is_stopped()) {
            self.trials.extend(self.scorer.trials(batch)?);
            let least = self.trials.iter().map(|trial| trial.chi2).fold(f64::INFINITY, f64::min);
            let _ = self.monitor.advance(0, if self.is_first { least } else { f64::INFINITY });
        }
        Ok(())
    }

    fn distance(&self, a: &Trial, b: &Trial) -> f64 {
        self.axes.iter().map(|axis| (log_size(a, axis) - log_size(b, axis)).abs()).fold(0.0, f64::max)
    }

    /// The best trials by some measure, leaving out those that are near a better one.
    fn leaders(&self, measure: fn(&Trial) -> f64, apart: f64, count: usize) -> Vec<Trial> {
        let mut ranked: Vec<&Trial> = self.trials.iter().collect();
        ranked.sort_by(|a, b| measure(a).total_cmp(&measure(b)));
        let mut leaders: Vec<Trial> = Vec::new();
        for trial in ranked {
            if leaders.len() < count && leaders.iter().all(|leader| self.distance(leader, trial) > apart) {
                leaders.push(trial.clone());
            }
        }
        leaders
    }
}

/// The user's own start may lie outside the range, or at zero.
fn log_size(trial: &Trial, axis: &Axis) -> f64 {
    trial.x[axis.variable].abs().ln().clamp(axis.low, axis.high)
}
