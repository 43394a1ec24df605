//! Both kinds of objective, against closed forms and against each other.

use std::ops::ControlFlow;

use super::dual::{Dual, Varying};
use super::least_squares::{self, Contest, Ending, LeastSquares, Linearised, Prior, Residuals, Standing};
use super::scalar::{self, Objective};
use super::{Best, Monitor, Progress, Variable, bilinear};
use crate::error::error;
use crate::{Error, Result};

/// Residuals, and as a scalar the sum of their squares.
struct Squares {
    variables: Vec<Variable>,
    count: usize,
    residual: fn(&[Dual], f64) -> Dual,
}

impl Squares {
    fn new(variables: usize, count: usize, residual: fn(&[Dual], f64) -> Dual) -> Self {
        let (lower, upper) = (f64::NEG_INFINITY, f64::INFINITY);
        let variable = |index| Variable { name: format!("p{index}"), lower, upper, typical: 1.0 };
        Self { variables: (0..variables).map(variable).collect(), count, residual }
    }

    fn rows(&self, x: &[f64]) -> Vec<Varying> {
        let variables: Vec<_> = (0..x.len()).map(|index| Varying::variable(x, index)).collect();
        (0..self.count).map(|t| Varying::of(&variables, x.len(), |p| (self.residual)(p, t as f64))).collect()
    }

    fn problem(&self) -> LeastSquares<'_> {
        let (variables, priors) = (self.variables.clone(), Vec::new());
        LeastSquares { objective: self, variables, priors, has_errors: true, noise: 0.0, flatness: 1e-12 }
    }
}

impl Residuals for Squares {
    fn residuals(&self, x: &[f64]) -> Result<Vec<f64>> {
        Ok(self.rows(x).iter().map(|row| row.value).collect())
    }

    fn linearise(&self, x: &[f64]) -> Result<Linearised> {
        let column = |index: usize| self.rows(x).iter().map(|row| row.gradient[index]).collect();
        Ok(Linearised { x: x.into(), residuals: self.residuals(x)?, columns: (0..x.len()).map(column).collect() })
    }
}

impl Objective for Squares {
    fn variables(&self) -> &[Variable] {
        &self.variables
    }

    fn at(&self, values: &[f64]) -> Result<Option<Varying>> {
        let mut total = Varying::constant(0.0, values.len());
        self.rows(values).iter().for_each(|row| total.add(1.0, &row.map(|residual| residual * residual)));
        Ok(total.is_finite().then_some(total))
    }

    fn explain(&self, _: &[f64]) -> Result<Error> {
        Ok(error!(Value, "a residual is not finite"))
    }
}

fn go_on(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn refine(problem: &LeastSquares, start: &[f64]) -> least_squares::Outcome {
    Contest { problem, monitor: &Monitor::new(&go_on), most: 100 }.refine(start).unwrap()
}

fn minimise(squares: &Squares, start: &[f64]) -> scalar::Outcome {
    scalar::minimise(squares, start, &Monitor::new(&go_on)).unwrap()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// A line through t² at t = 0 to 4, which is best as 4t − 2.
fn line() -> Squares {
    Squares::new(2, 5, |p, t| p[0] + p[1] * t - t * t)
}

#[test]
fn a_line_has_the_textbook_covariance() {
    let (scalar, squares) = (minimise(&line(), &[1.0, 1.0]), refine(&line().problem(), &[1.0, 1.0]));
    assert!(scalar.converged && scalar.problems.is_empty() && squares.ending == Ending::Converged);
    for (values, covariance) in
        [(scalar.values, scalar.covariance.unwrap().matrix), (squares.x, squares.curvature.covariance())]
    {
        assert_near(&values, &[-2.0, 4.0], 3e-3);
        assert_near(&covariance.concat(), &[0.6, -0.2, -0.2, 0.1], 1e-6);
        // In the middle the line's height is the mean of five points.
        assert_near(&[bilinear(&covariance, &[1.0, 2.0], &[1.0, 2.0])], &[0.2], 1e-6);
    }
    let unweighed = refine(&LeastSquares { has_errors: false, ..line().problem() }, &[1.0, 1.0]);
    assert_near(&unweighed.curvature.covariance()[1][1..], &[0.1 * 14.0 / 3.0], 1e-5);
}

#[test]
fn a_prior_is_averaged_in_by_its_weight() {
    let priors = vec![(1, Prior { mean: 5.0, sigma: 0.1f64.sqrt() })];
    let found = refine(&LeastSquares { priors, ..line().problem() }, &[1.0, 1.0]);
    assert_near(&[found.x[1], found.curvature.covariance()[1][1], found.curvature.chi2], &[4.5, 0.05, 19.0], 1e-3);
}

#[test]
fn both_kinds_give_a_curved_valleys_interval() {
    // The profile of p0 is twice ln²(p0), and so rises by 1 where ln(p0) is ±√½.
    let valley = Squares::new(2, 3, |p, t| if t < 2.0 { p[0].ln() } else { 3.0 * (p[1] - p[0] * p[0]) });
    let (scalar, problem) = (minimise(&valley, &[2.0, 1.0]), valley.problem());
    let covariance = &scalar.covariance.unwrap().matrix;
    let profilers = || {
        let best = Best { values: scalar.values.clone(), cost: scalar.cost, covariance, unit: 1.0 };
        [scalar::profiler(&valley, 0, best, true), problem.profiler(0, scalar.values.clone(), covariance)]
            .map(Result::unwrap)
    };
    for (profiler, scanner) in profilers().into_iter().zip(profilers()) {
        let error = profiler.interval().unwrap();
        let ends = [error.lower, error.upper].map(|distance| (scalar.values[0] + distance).ln());
        assert_near(&ends, &[-0.5f64.sqrt(), 0.5f64.sqrt()], 1e-3);
        let profile = scanner.scan(&[-1.0, 3.0]).unwrap();
        assert_eq!((profile.rises[0], &profile.converged[..]), (f64::INFINITY, &[false, true][..]));
        assert_near(&profile.rises[1..], &[2.0 * 3f64.ln().powi(2)], 1e-3);
    }
}

#[test]
fn a_bound_holds_a_variable_and_ends_its_interval() {
    let mut bounded = line();
    bounded.variables[1].upper = 3.0;
    let (scalar, problem) = (minimise(&bounded, &[1.0, 1.0]), bounded.problem());
    let squares = refine(&problem, &[1.0, 1.0]);
    assert_eq!((scalar.values[1], &scalar.at_bound[..]), (3.0, &[1][..]));
    assert_eq!((squares.x[1], squares.curvature.standings[1]), (3.0, Standing::AtBound(3.0)));
    // The profile is 10 (p1 − 4)².
    let error = problem.profiler(1, squares.x, &squares.curvature.covariance()).unwrap().interval().unwrap();
    assert_near(&[error.lower, error.upper], &[1.0 - 1.1f64.sqrt(), 0.0], 1e-4);
    assert!(error.upper_at_limit && !error.lower_at_limit);
}

#[test]
fn variables_that_make_up_for_each_other_are_named() {
    let open = Squares::new(3, 5, |p, t| p[0] + (p[1] + 2.0 * p[2]) * t - t * t);
    let scalar = minimise(&open, &[1.0; 3]);
    assert!(scalar.covariance.is_none(), "{:?}", scalar.problems);
    assert!(scalar.problems.contains(&"`p1`, `p2` can make up for each other there".into()), "{:?}", scalar.problems);
    let standings = refine(&open.problem(), &[1.0; 3]).curvature.standings;
    assert_eq!(standings, [Standing::Determined, Standing::Undetermined, Standing::Undetermined]);
}

#[test]
fn a_contest_keeps_the_deeper_minimum() {
    let wells = Squares::new(1, 2, |p, t| if t == 0.0 { p[0] * p[0] - 4.0 } else { 0.5 * (p[0] + 2.0) });
    let contest = Contest { problem: &wells.problem(), monitor: &Monitor::new(&go_on), most: 100 };
    let best = contest.best_of(&[vec![3.0], vec![-3.0], vec![1.5]]).unwrap().unwrap();
    assert_near(&contest.finish(best).unwrap().x, &[-2.0], 1e-3);
}

#[test]
fn a_fit_that_is_stopped_ends_at_its_best_point() {
    let listener = |now: Progress| if now.steps < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let (monitor, line) = (Monitor::new(&listener), line());
    let found = scalar::minimise(&line, &[1.0, 1.0], &monitor).unwrap();
    let cost = |values: &[f64]| line.at(values).unwrap().unwrap().value;
    assert!(!found.converged && found.calls == 5 && found.cost < cost(&[1.0, 1.0]));
    assert_eq!((monitor.so_far().cost, cost(&found.values)), (found.cost, found.cost));
}
