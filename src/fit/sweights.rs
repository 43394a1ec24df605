//! sWeights (Pivk and Le Diberder), which leave one part of a sum in any quantity that is independent of the fit's.

use super::cost::{Sample, Term};
use super::model::{Inputs, Model};
use super::{DataSet, FitResult};
use crate::minimise::{Matrix, inverse, matrix};
use crate::{Array, DType, Result, ix};

/// Of a difference, in standard deviations.
const STEP: f64 = 1e-4;

/// How weights depend on the events that they were estimated from, through some estimates.
#[derive(Clone)]
pub struct Influence {
    /// For each estimate, the derivative of each event's weight along it.
    pub slopes: Vec<Array>,
    /// For each estimate, how far each event has moved it.
    pub pulls: Vec<Array>,
    /// Of the estimates.
    pub covariance: Matrix,
}

impl Influence {
    pub fn map(&self, change: &impl Fn(&Array) -> Result<Array>) -> Result<Self> {
        let all = |arrays: &[Array]| arrays.iter().map(change).collect::<Result<_>>();
        Ok(Self { slopes: all(&self.slopes)?, pulls: all(&self.pulls)?, covariance: self.covariance.clone() })
    }
}

/// A sum at each event. The first two have a row for each part.
struct Mixture {
    /// Each part's density, over the sum of the densities times their yields.
    shares: Array,
    weights: Array,
    /// The logarithm of that sum.
    log: Array,
}

fn rows_of(array: &Array) -> Result<Matrix> {
    Ok(array.to_vec::<f64>()?.chunks(array.shape()[1]).map(<[f64]>::to_vec).collect())
}

fn stacked(rows: &[Array]) -> Result<Array> {
    crate::stack(&rows.iter().collect::<Vec<_>>(), 0)
}

impl Mixture {
    /// `inputs` has no free parameters.
    fn new(term: &Term, data: &DataSet, inputs: &Inputs) -> Result<Self> {
        let (node, device, count) = (&term.node, &term.device, term.node.parts.len());
        let (mut yields, mut factors, mut logs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, part) in node.parts.iter().enumerate() {
            let model = Model::with(node, term.selection.axes.clone(), inputs, |builder, axes| {
                let amount = builder.total(node, axes)?.expr() * builder.fractions(node, axes)?.swap_remove(index);
                Ok((builder.lower(part, axes)?, Some(builder.derive(&amount)?)))
            })?;
            let (density, one) = (&model.density, crate::Expr::from(1.0));
            let pieces = [
                density.scale.expr() * density.factor.clone().unwrap_or(one),
                density.log.clone().unwrap_or(0.0.into()),
            ];
            let mut found = model.compute(device, &term.coordinates, &pieces)?;
            logs.extend(found.pop());
            factors.extend(found);
            yields.extend(model.expected.map(|slot| model.start.slots[slot.0].value));
        }
        // The greatest logarithm is taken out, so that an event far out in every tail has its weights too.
        let (factors, logs) = (stacked(&factors)?, stacked(&logs)?);
        let logs = crate::r#where(crate::equal(&factors, 0.0)?, f64::NEG_INFINITY, logs)?;
        let top = logs.max(0)?;
        let densities = crate::multiply(factors, crate::exp(crate::subtract(logs, &top)?)?)?.eval()?.clone();
        let total = crate::multiply(&densities, device.array(&yields, &[count, 1])?)?.sum(0)?;
        let shares = crate::divide(densities, &total)?.eval()?.clone();
        let weighted =
            data.stored_weights().map_or_else(|| Ok(shares.clone()), |weights| crate::multiply(&shares, weights))?;
        let covariance = inverse(&rows_of(&crate::einsum("ae,be->ab", &[&shares, &weighted])?)?);
        let covariance =
            covariance.ok_or_else(|| failure!(Value, "the parts of `{}` cannot be told apart", node.name))?;
        let weights = crate::einsum("ab,be->ae", &[&device.array(&covariance.concat(), &[count, count])?, &weighted])?;
        Ok(Self { shares, weights: weights.eval()?.clone(), log: crate::add(crate::log(total)?, top)?.eval()?.clone() })
    }
}

impl FitResult {
    fn unmixing<T>(
        &self,
        category: usize,
        work: impl FnOnce(&Self, &Term, &DataSet, Mixture) -> Result<T>,
    ) -> Result<T> {
        self.ensure_open(&self.term(category)?.node.arguments, "sWeights, which add up to the yields,")?;
        require!(self.status.converged, "sWeights need a fit that has converged: {}", self.status.problems.join("; "));
        self.openly(|result| {
            let (fit, advice) = (result.best_for(&[]), "sWeights need the cost ueml of a sum with yields, and events");
            let term = fit.term(category)?;
            let Sample::Events(data) = &term.selection.sample else { return Err(failure!(Value, "{advice}")) };
            require!(term.fcn.is_extended() && !data.is_empty(), "{advice}");
            work(fit, term, data, Mixture::new(term, data, &fit.cost()?.inputs.held_at(&fit.point()))?)
        })
    }

    /// For each yield of a category, its name and a weight for each event of the data, which is zero outside the fit
    /// range. They include any weights that the events had. Parts that share a yield share its weights.
    pub fn sweights(&self, category: usize) -> Result<Vec<(String, Array)>> {
        self.unmixing(category, |_, term, _, mixture| {
            let spread = |(name, inside): (String, Array)| {
                let Some(mask) = &term.selection.mask else { return Ok((name, inside.copy()?)) };
                let all = term.device.zeros(mask.shape(), DType::F64)?;
                all.set(ix![mask], inside).map(|()| (name, all))
            };
            by_yield(term, &mixture.weights)?.into_iter().map(spread).collect()
        })
    }

    /// The events of a category's fit range, with the sWeights of one yield.
    ///
    /// The errors of an unbinned fit to them allow for the weights' being estimates from the same events. With the
    /// plain arrays of [`sweights`](Self::sweights) a fit takes the weights as exact.
    pub fn sweighted(&self, name: &str, category: usize) -> Result<DataSet> {
        self.unmixing(category, |fit, term, data, mixture| {
            let of = |mixture: &Mixture| {
                let all = by_yield(term, &mixture.weights)?;
                let known = all.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", ");
                let found = all.into_iter().find(|(known, _)| known == name).map(|(_, weights)| weights);
                found.ok_or_else(|| failure!(Value, "`{name}` is not among the yields ({known})"))
            };
            let mut weighted = data.with_weights(&of(&mixture)?)?;
            if data.stored_weights().is_none() {
                weighted.influence = Some(fit.influence(term, data, &mixture, &of)?);
            }
            Ok(weighted)
        })
    }

    /// The estimates are the fit's parameters, and the row of the matrix that unmixes the shares.
    fn influence(
        &self,
        term: &Term,
        data: &DataSet,
        mixture: &Mixture,
        of: &dyn Fn(&Mixture) -> Result<Array>,
    ) -> Result<Influence> {
        let (cost, weights, used) = (self.cost()?, of(mixture)?, term.node.parameters());
        let moves = |&p: &usize| {
            used.contains(&cost.parameters()[p]) && !self.estimates[p].at_bound && self.estimates[p].error.is_normal()
        };
        let moving: Vec<usize> = (0..self.estimates.len()).filter(moves).collect();
        let (mut slopes, mut scores) = (Vec::new(), Vec::new());
        for &p in &moving {
            let (mut point, step) = (self.point(), STEP * self.estimates[p].error);
            let step = if point[p] + step <= cost.bounds[p].1 { step } else { -step };
            point[p] += step;
            let moved = Mixture::new(term, data, &cost.inputs.held_at(&point))?;
            let slope = |after: &Array, before: &Array| {
                Ok(crate::divide(crate::subtract(after, before)?, step)?.eval()?.clone())
            };
            slopes.push(slope(&of(&moved)?, &weights)?);
            scores.push(slope(&moved.log, &mixture.log)?);
        }
        let (count, fitted) = (moving.len(), matrix(moving.len(), |a, b| self.covariance[moving[a]][moving[b]]));
        let mut pulls = crate::multiply(&mixture.shares, &weights)?;
        if count > 0 {
            let covariance = term.device.array(&fitted.concat(), &[count, count])?;
            pulls = crate::concat(&[&crate::einsum("ab,be->ae", &[&covariance, &stacked(&scores)?])?, &pulls], 0)?;
        }
        slopes.extend(crate::negative(&mixture.weights)?.eval()?.unstack(0)?);
        // The fit's own covariance also has what constraints and other categories add.
        let summed = rows_of(&crate::einsum("ae,be->ab", &[pulls.eval()?, &pulls])?)?;
        let covariance = matrix(summed.len(), |a, b| if a.max(b) < count { fitted[a][b] } else { summed[a][b] });
        Ok(Influence { slopes, pulls: pulls.unstack(0)?, covariance })
    }
}

fn by_yield(term: &Term, weights: &Array) -> Result<Vec<(String, Array)>> {
    let mut found: Vec<(String, Array)> = Vec::new();
    for (coefficient, row) in term.node.arguments.iter().zip(weights.unstack(0)?) {
        match found.iter_mut().find(|(name, _)| name == coefficient.name()) {
            Some((_, sum)) => *sum = crate::add(&*sum, row)?,
            None => found.push((coefficient.name().into(), row)),
        }
    }
    Ok(found)
}
