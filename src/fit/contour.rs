//! Regions of confidence for two parameters.

use std::cell::RefCell;
use std::f64::consts::TAU;

use super::FitResult;
use crate::minimise::Crossing;
use crate::{ErrorKind, Result};

impl FitResult {
    /// Points around the region that holds two parameters with a probability such as 0.683, by the profile of the cost.
    /// The last point repeats the first. Where the region meets a bound, it follows that.
    ///
    /// The points lie on rays from the minimum, so a region that bends back on itself is cut short.
    pub fn contour(&self, names: [&str; 2], probability: f64, points: usize) -> Result<Vec<[f64; 2]>> {
        require!(self.status.is_valid(), "a contour needs a valid fit: {}", self.status.problems.join("; "));
        require!(0.0 < probability && probability < 1.0, "the probability must lie between 0 and 1, not {probability}");
        require!((3..=10_000).contains(&points), "cannot make a contour of {points} points");
        let indices = [self.index(names[0])?, self.index(names[1])?];
        require!(indices[0] != indices[1], "a contour needs two different parameters");
        let radius = (-2.0 * (-probability).ln_1p()).sqrt();
        let mut line = Vec::new();
        for step in 0..points {
            let angle = TAU * step as f64 / points as f64;
            let (point, bounded) = self.openly(|result| result.best_for(&indices).along_ray(indices, angle, radius))?;
            for index in bounded {
                self.ensure_open(&self.cost()?.parameters()[index..=index], "this contour")?;
            }
            line.push([0, 1].map(|axis| point[axis] + self.offset(names[axis])));
        }
        line.push(line[0]);
        Ok(line)
    }

    /// Where the profile is `radius` standard deviations high, and which of the two lie on a bound there.
    fn along_ray(&self, held @ [a, b]: [usize; 2], angle: f64, radius: f64) -> Result<([f64; 2], Vec<usize>)> {
        let (cost, best, c) = (self.cost()?, self.point(), &self.covariance);
        let variance = c[b][b] - c[a][b] * c[a][b] / c[a][a];
        require!(variance > 0.0, "a contour needs parameters that have errors");
        // One standard deviation along the ray, with the others following as their correlations predict.
        let follows = |p: usize| {
            angle.cos() * c[p][a] / c[a][a].sqrt()
                + angle.sin() * (c[p][b] - c[p][a] * c[a][b] / c[a][a]) / variance.sqrt()
        };
        let direction: Vec<f64> =
            (0..best.len()).map(follows).map(|part| if part.is_finite() { part } else { 0.0 }).collect();
        // A ray that meets one bound goes on along it, unless it meets it squarely.
        let room = |p: usize| {
            let bound = if direction[p] > 0.0 { cost.bounds[p].1 } else { cost.bounds[p].0 };
            if direction[p].abs() < 1e-6 * c[p][p].sqrt() { 0.0 } else { (bound - best[p]) / direction[p] }
        };
        let moved = |from: &[f64], by: f64, distance: f64| -> Vec<f64> {
            let value = |p: usize| {
                if held.contains(&p) { best[p] + distance * direction[p] } else { from[p] + by * direction[p] }
            };
            (0..best.len()).map(|p| value(p).clamp(cost.bounds[p].0, cost.bounds[p].1)).collect()
        };
        let (latest, unit) = (RefCell::new((0.0, best.clone())), (self.unit(a) * self.unit(b)).sqrt());
        let excess = |distance: f64| {
            let (before, from) = latest.borrow().clone();
            let mut start = moved(&from, distance - before, distance);
            if cost.at(&start)?.is_err() {
                start = moved(&best, 0.0, distance);
            }
            match cost.lowest(&start, &held) {
                Ok(found) => {
                    let rise = (found.cost - self.fval) / unit;
                    require!(rise > -0.1, "the cost is lower by {} at {:?}; fit again from there", -rise, found.values);
                    latest.replace((distance, found.values));
                    Ok(rise.max(0.0).sqrt() - radius)
                }
                // The region also ends where the cost stops being defined.
                Err(error) if error.kind() == ErrorKind::Value => Ok(1e3),
                Err(error) => Err(error),
            }
        };
        let most = room(a).max(room(b));
        let distance = Crossing::find("the profile", 1.05 * radius, most, excess)?.distance().unwrap_or(most);
        require!(distance.is_finite(), "the region is open: the cost does not rise enough in some direction");
        let point = moved(&best, 0.0, distance);
        let bounded = held.into_iter().filter(|&p| point[p] == cost.bounds[p].0 || point[p] == cost.bounds[p].1);
        Ok((held.map(|p| point[p]), bounded.collect()))
    }
}
