//! Turns a tree of PDFs into one normalised density.

use std::sync::Arc;

use super::builder::Builder;
use super::density::{Axis, Density, Landmarks, Link, Sampler, column};
use super::quadrature::integrate;
use super::state::{Slot, State, Table, Varying};
use crate::fit::pdf::{Kind, Node};
use crate::fit::shape::Dual;
use crate::fit::{Interval, Shape, about, combinations};
use crate::{Expr, Result};

/// The integral of a density's body over a box.
type Integral = Arc<dyn Fn(&State, &[Interval]) -> Result<Varying> + Send + Sync>;

impl Builder<'_> {
    /// `scope` has an axis for each of the node's observables.
    pub fn lower(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        let outer = std::mem::replace(&mut self.subject, format!("`{}`", node.name));
        let density = match node.kind {
            Kind::Sum => self.sum(node, scope)?,
            _ if node.factorises() => self.product(node, scope)?,
            _ => self.normalised(node, scope)?,
        };
        self.subject = outer;
        Ok(density)
    }

    fn arguments(&mut self, node: &Node) -> Result<Vec<Slot>> {
        node.arguments.iter().map(|argument| self.parameter(argument)).collect()
    }

    /// The sum of a node's coefficients, which for an extended one is the number of events that it expects.
    pub fn total(&mut self, node: &Node) -> Result<Slot> {
        let terms = self.arguments(node)?.into_iter().map(Slot::expr);
        let total = self.derive(&terms.reduce(|a, b| a + b).unwrap_or(0.0.into()))?;
        if node.is_extended() {
            self.step(true, move |state| {
                let total = state.slots[total.0].value;
                require!(total > 0.0, "the yields must have a positive sum, not {total}");
                Ok(())
            })?;
        }
        Ok(total)
    }

    /// The share of each part of a sum.
    pub fn fractions(&mut self, node: &Node) -> Result<Vec<Expr>> {
        let (total, given) = (self.total(node)?.expr(), self.arguments(node)?.into_iter().map(Slot::expr));
        Ok(if node.is_extended() {
            given.map(|part| part / &total).collect()
        } else {
            given.chain([1.0 - total]).collect()
        })
    }

    fn sum(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        let mut sum = self.uniform();
        for (part, fraction) in node.parts.iter().zip(self.fractions(node)?) {
            let part = self.lower(part, scope)?;
            let scale = self.derive(&(fraction * part.scale.expr()))?;
            if node.parts.len() == 1 {
                return Ok(Density { scale, ..part });
            }
            sum.factor = sum.factor.into_iter().chain([scale.expr() * part.body()]).reduce(|a, b| a + b);
            sum.links.extend(part.links);
            sum.landmarks.extend(part.landmarks);
        }
        Ok(sum)
    }

    fn product(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        node.parts.iter().try_fold(self.uniform(), |product, part| {
            let part = self.lower(part, scope)?;
            let scale = self.derive(&(product.scale.expr() * part.scale.expr()))?;
            Ok(Density { scale, ..product.times(part) })
        })
    }

    /// A node that needs an integral of its own.
    fn normalised(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        let is_own = |axis: &&Axis| node.observables.iter().any(|observable| observable.name() == axis.name);
        let axes: Vec<_> = scope.iter().filter(is_own).map(|axis| Axis { cells: None, ..axis.clone() }).collect();
        if !matches!(node.kind, Kind::Shape(Shape::Gaussian)) {
            axes.iter().try_for_each(Axis::ensure_bounded).map_err(|error| about(&self.subject, error))?;
        }
        let (density, closed_form) = self.unnormalised(node, &axes)?;
        let integral = closed_form.map_or_else(|| self.numerical_integral(&density, &axes), Ok)?;

        let parameters = self.free_among(&node.all_arguments());
        let boxes = combinations(&axes.iter().map(|axis| &axis.intervals).collect::<Vec<_>>());
        let of_box = integral.clone();
        let scale = self.slot(!parameters.is_empty(), move |state| {
            let mut total = state.constant(0.0);
            boxes.iter().try_for_each(|ends| of_box(state, ends).map(|part| total.add(1.0, &part)))?;
            let value = total.value;
            require!(value >= 0.0 || value.is_nan(), "the density is negative: its integral over the range is {value}");
            require!(value > 0.0 && value.is_finite(), "its integral over the range is {value}");
            Ok(total.through(1.0, -1.0 / value).through(1.0 / value, 1.0 / value))
        })?;

        let cells: Option<Vec<_>> = scope.iter().filter(is_own).map(|axis| axis.cells.as_ref()).collect();
        let Some(cells) = cells.as_deref().map(combinations) else { return Ok(Density { scale, ..density }) };
        let extent = |axis: &Axis| axis.cells.as_ref().filter(|_| is_own(&axis)).map_or(1, Vec::len);
        let shape: Vec<_> = [1 + parameters.len()].into_iter().chain(scope.iter().map(extent)).collect();
        let sloped = parameters.clone();
        let table = self.table(!parameters.is_empty(), move |state| {
            let parts: Vec<_> = cells.iter().map(|ends| integral(state, ends)).collect::<Result<_>>()?;
            let slopes = sloped.iter().flat_map(|slot| parts.iter().map(|part| part.gradient[slot.0]));
            Ok(Table::Cells(parts.iter().map(|part| part.value).chain(slopes).collect(), shape.clone()))
        })?;
        let links = vec![Link::Table { table, axis: None, parameters }];
        Ok(Density { scale, factor: Some(column(table, 0)), links, ..self.uniform() })
    }

    /// A density whose scale is yet to be found, and its integral if that has a closed form.
    fn unnormalised(&mut self, node: &Node, axes: &[Axis]) -> Result<(Density, Option<Integral>)> {
        let density = match &node.kind {
            &Kind::Shape(shape) => return self.shape(shape, node, &axes[0]),
            Kind::Formula(expr) => {
                let positions = axes.iter().map(|axis| (axis.name.as_str(), axis.position())).collect();
                let factor = Some(self.substitute(expr, &node.arguments, positions)?);
                // A narrow peak is likely to be at the value of some parameter.
                let mut landmarks = Vec::new();
                for slot in self.arguments(node)? {
                    let find = Arc::new(move |state: &State| state.values(&[slot]));
                    landmarks.extend(axes.iter().map(|axis| Landmarks { axis: axis.id, find: find.clone() }));
                }
                Density { factor, landmarks, ..self.uniform() }
            }
            Kind::Points(curve) => {
                let curve = curve.clone();
                let table = self.table(false, move |_| Ok(Table::Curve(curve.clone())))?;
                Density { factor: Some(column(table, 0)), ..self.over_curve(table, &axes[0], Vec::new()) }
            }
            Kind::Convolution(support) => self.convolution(node, &axes[0], *support)?,
            Kind::Sum | Kind::Product => self.product(node, axes)?,
        };
        Ok((density, None))
    }

    /// A uniform density that is linked to a curve.
    pub fn over_curve(&self, table: usize, axis: &Axis, parameters: Vec<Slot>) -> Density {
        let links = vec![Link::Table { table, axis: Some(axis.id), parameters }];
        let find = Arc::new(move |state: &State| state.curve(table).edges.clone());
        Density { links, landmarks: vec![Landmarks { axis: axis.id, find }], ..self.uniform() }
    }

    fn shape(&mut self, shape: Shape, node: &Node, axis: &Axis) -> Result<(Density, Option<Integral>)> {
        let (slots, varies): (Arc<[Slot]>, _) =
            (self.arguments(node)?.into(), !self.free_among(&node.arguments).is_empty());
        let arguments = slots.clone();
        self.step(varies, move |state| shape.ensure_valid(&state.values(&arguments)))?;
        let mut density = shape.express(&slots.iter().map(|slot| slot.expr()).collect::<Vec<_>>(), axis, self)?;
        let arguments = slots.clone();
        let find = Arc::new(move |state: &State| shape.landmarks(&state.values(&arguments)));
        density.landmarks.push(Landmarks { axis: axis.id, find });
        let shift = self.lower_peak(&mut density, axis, varies)?;
        if shape == Shape::Landau {
            return Ok((density, None));
        }

        let (sloped, centre): (Vec<_>, _) =
            (slots.iter().filter(|s| self.varying.contains(s)).copied().collect(), axis.centre);
        let integral = move |state: &State, ends: &[Interval]| {
            let along = |direction: Option<usize>| {
                let dual = |(place, slot): (usize, &Slot)| {
                    let slope = f64::from(direction.is_some_and(|direction| sloped[direction] == slots[place]));
                    Dual { value: state.slots[slot.0].value, slope }
                };
                let arguments: Vec<_> = slots.iter().enumerate().map(dual).collect();
                let shift = shift.map_or(0.0, |shift| state.slots[shift.0].value);
                shape.integral(&arguments, ends[0], centre, shift).unwrap_or(f64::NAN.into())
            };
            // A parameter that is passed twice counts once.
            let slope =
                |place: usize| if sloped[..place].contains(&sloped[place]) { 0.0 } else { along(Some(place)).slope };
            Ok(state.chain(along(None).value, &sloped, &(0..sloped.len()).map(slope).collect::<Vec<_>>()))
        };
        Ok((density, Some(Arc::new(integral))))
    }

    /// Subtracts about its greatest value in the range from a density's logarithm, and gives the slot of that.
    fn lower_peak(&mut self, density: &mut Density, axis: &Axis, varies: bool) -> Result<Option<Slot>> {
        let Some(log) = density.log.clone() else { return Ok(None) };
        let sampler = Sampler::new(density.differentiate(&log, &[])?, density, std::slice::from_ref(axis))?;
        let (shape, axis) = (density.clone(), axis.clone());
        let shift = self.gauge(varies, move |state| {
            let marks = shape.landmarks_on(&axis, state).concat();
            let points: Vec<_> = axis.intervals.iter().flat_map(|&interval| axis.cut(interval, 2, &marks)).collect();
            let logs = sampler.run(state, &[&points])?.remove(0);
            // Rounded, so that a float32 kernel subtracts exactly what the integral does.
            let peak = logs.into_iter().map(|log| f64::from(log as f32)).filter(|log| log.is_finite()).reduce(f64::max);
            Ok(state.constant(peak.unwrap_or(0.0)))
        })?;
        density.log = Some(log - shift.expr());
        Ok(Some(shift))
    }

    fn numerical_integral(&self, density: &Density, axes: &[Axis]) -> Result<Integral> {
        let sampler = Sampler::new(density.differentiate(&density.body(), &self.varying)?, density, axes)?;
        let (density, axes) = (density.clone(), axes.to_vec());
        let parts = [16, 4, 1][axes.len() - 1];
        Ok(Arc::new(move |state, ends| {
            let cut = |(axis, &ends): (&Axis, _)| axis.cut(ends, parts, &density.landmarks_on(axis, state).concat());
            let edges: Vec<_> = axes.iter().zip(ends).map(cut).collect();
            Ok(sampler.join(state, &nested(&sampler, state, &edges, &[])?))
        }))
    }
}

/// Integrates over the axes after those that are held at `outer`.
fn nested(sampler: &Sampler, state: &State, edges: &[Vec<f64>], outer: &[f64]) -> Result<Vec<f64>> {
    integrate(&edges[outer.len()], &|points| {
        if outer.len() + 1 == edges.len() {
            return sampler.run(state, &outer.chunks(1).chain([points]).collect::<Vec<_>>());
        }
        let inner = points.iter().map(|&point| nested(sampler, state, edges, &[outer, &[point]].concat()));
        let rows: Vec<_> = inner.collect::<Result<_>>()?;
        Ok((0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect())
    })
}
