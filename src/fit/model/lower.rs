//! Turns a tree of PDFs into one normalised density.

use std::sync::Arc;

use super::builder::Builder;
use super::density::{Axis, Density, Landmarks, Link, column};
use super::integrator::{ClosedForm, Integrator};
use super::state::{Slot, State, Table, Varying, row};
use super::sum::LOWEST_LOG;
use crate::fit::node::{Kind, Node};
use crate::fit::outline::is_flat;
use crate::fit::{Interval, Shape, combinations};
use crate::{Expr, Op, Result};

/// The boxes that make up the range of some axes.
fn boxes(axes: &[Axis]) -> Vec<Vec<Interval>> {
    combinations(&axes.iter().map(|axis| &axis.intervals).collect::<Vec<_>>())
}

/// The logarithm of a normalisation.
fn log_integral(integrator: &Integrator, state: &State, regions: &[Vec<Interval>]) -> Result<Varying> {
    let (total, shift) = integrator.over(state, regions)?;
    let value = total.value;
    require!(value >= 0.0 || value.is_nan(), "the density is negative: its integral over the range is {value}");
    require!(value > 0.0 && value.is_finite(), "its integral over the range is {value}");
    Ok(total.map(|total| total.ln() + shift))
}

impl Builder<'_> {
    /// `scope` has an axis for each of the node's observables.
    pub fn lower(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        let outer = std::mem::replace(&mut self.subject, format!("`{}`", node.name));
        // Where one factor depends on another's observable, their cells don't multiply.
        let are_entangled = node.is_conditional() && scope.iter().any(|axis| axis.cells.is_some());
        let density = match node.kind {
            Kind::Sum => self.sum(node, scope)?,
            _ if node.factorises() && !are_entangled => self.product(node, scope)?,
            _ => self.normalised(node, scope)?,
        };
        self.subject = outer;
        Ok(density)
    }

    fn product(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        node.parts.iter().try_fold(self.uniform(), |product, part| {
            let part = self.lower(part, scope)?;
            let scale = self.derive(&(product.scale.expr() * part.scale.expr()))?;
            Ok(Density { scale, ..product.times(part) })
        })
    }

    /// A node's density before it is normalised. The integrator's axes are those that it is given, and then its own.
    fn integrable(&mut self, node: &Node, own: &[Axis]) -> Result<(Density, Arc<Integrator>)> {
        if !matches!(node.kind, Kind::Shape(Shape::Gaussian)) {
            own.iter().try_for_each(Axis::ensure_bounded).map_err(|error| error.during(&self.subject))?;
        }
        let (density, closed_form) = self.unnormalised(node, own)?;
        let axes = [&self.given_to(node), own].concat();
        let mut order: Vec<usize> = (axes.len() - own.len()..axes.len()).collect();
        require!(order.len() <= 3, "{}: at most 3 observables are integrated jointly", self.subject);
        // A width is integrated outside the observable that it belongs to, whose landmarks need it.
        order.sort_by_key(|&index| !node.reads(&axes[index].name));
        let integrator = Integrator::new(&density, axes, order, closed_form, &self.varying)?;
        Ok((density, Arc::new(integrator)))
    }

    /// A node that needs an integral of its own.
    fn normalised(&mut self, node: &Node, scope: &[Axis]) -> Result<Density> {
        let axes = Axis::own(scope, node);
        let (mut density, integrator) = self.integrable(node, &axes)?;
        let (parameters, given) = (self.free_among(&node.all_arguments), self.given_to(node));
        let (regions, whole) = (boxes(&axes), integrator.clone());
        if !given.is_empty() {
            let is_smooth = !has_steps_in(&density.resolve(&density.body()), &given);
            let table = self.function(&parameters, is_smooth, move |state, values| {
                let held = |own: &Vec<Interval>| values.iter().map(|&x| (x, x)).chain(own.iter().copied()).collect();
                log_integral(&whole, state, &regions.iter().map(held).collect::<Vec<_>>())
            })?;
            density.links.push(Link::Table { table, axes: given.iter().map(|axis| axis.id).collect(), parameters });
            let log = Some(density.log.clone().unwrap_or(0.0.into()) - column(table, 0));
            return Ok(Density { scale: self.uniform().scale, log, ..density });
        }

        let varies = !parameters.is_empty();
        let log = self.slot(varies, move |state| log_integral(&whole, state, &regions))?;
        let cells: Option<Vec<_>> = scope.iter().filter(|a| node.is_of(&a.name)).map(|a| a.cells.as_ref()).collect();
        if let Some(cells) = cells {
            let extent = |axis: &Axis| axis.cells.as_ref().filter(|_| node.is_of(&axis.name)).map_or(1, Vec::len);
            let (cells, shape) = (combinations(&cells), scope.iter().map(extent).collect());
            if let Kind::Histogram(histogram) = &node.kind
                && histogram.variances.is_some()
            {
                return self.template(histogram, node, &axes, log, cells, shape);
            }
            return self.probabilities(integrator, log, cells, shape, parameters, density.log.is_some());
        }
        // A logarithm takes in nearly all of the normalisation, which then neither overflows nor underflows. That part
        // is rounded, so that a float32 kernel subtracts exactly what the scale allows for.
        let has_log = density.log.is_some();
        let rounded = move |state: &State| if has_log { f64::from(state.slots[log.0].value as f32) } else { 0.0 };
        let shift = self.gauge(varies, move |state| Ok(state.constant(rounded(state))))?.expr();
        let scale = self.derive(&(&shift - log.expr()).exp())?;
        Ok(Density { scale, log: density.log.as_ref().map(|log| log - shift), ..density })
    }

    /// The density that stands for the probabilities of cells. Those that would underflow have a logarithm as well.
    fn probabilities(
        &mut self,
        integrator: Arc<Integrator>,
        log_total: Slot,
        cells: Vec<Vec<Interval>>,
        shape: Vec<usize>,
        parameters: Vec<Slot>,
        has_log: bool,
    ) -> Result<Density> {
        let (wrt, shape) = (parameters.clone(), [vec![2 + parameters.len()], shape].concat());
        let table = self.table(!parameters.is_empty(), move |state| {
            let (log_total, mut rows) = (&state.slots[log_total.0], Vec::new());
            for cell in &cells {
                let (mut part, shift) = integrator.over(state, std::slice::from_ref(cell))?;
                part.add_gradient(-part.value, log_total);
                // The content becomes 1, or 0 or -1, with the rest in the logarithm.
                let size = if has_log && part.value != 0.0 { part.value.abs() } else { log_total.value.exp() };
                let size = if size.is_normal() { size } else { 1.0 };
                let log = if part.value == 0.0 { 0.0 } else { size.ln() + shift - log_total.value };
                rows.push(row(&part, &wrt).iter().map(|entry| entry / size).chain([log]).collect::<Vec<_>>());
            }
            let columns = (0..shape[0]).flat_map(|column| rows.iter().map(move |row| row[column]));
            Ok(Table::Cells(columns.collect(), shape.clone()))
        })?;
        let log = has_log.then(|| column(table, parameters.len() + 1));
        let links = vec![Link::Table { table, axes: Vec::new(), parameters }];
        Ok(Density { factor: Some(column(table, 0)), log, links, ..self.uniform() })
    }

    /// A node's integral over the range of `over`, divided by that over the range of `scope`.
    pub(super) fn ratio_of_integrals(&mut self, node: &Node, scope: &[Axis], over: &[Axis]) -> Result<Expr> {
        let (mut axes, others) = (Axis::own(scope, node), Axis::own(over, node));
        let regions = [boxes(&others), boxes(&axes)];
        if regions[0] == regions[1] {
            return Ok(1.0.into());
        }
        let advice = "its coefficient was fitted in another range, to which it cannot refer; set its value anew";
        require!(self.given_to(node).is_empty(), "`{}` differs from event to event, and {advice}", node.name);
        axes.iter_mut().zip(&others).for_each(|(axis, other)| axis.bounds = other.bounds);
        let (integrator, varies) = (self.integrable(node, &axes)?.1, !self.free_among(&node.all_arguments).is_empty());
        let log = self.slot(varies, move |state| {
            let mut log = log_integral(&integrator, state, &regions[0])?;
            log.add(-1.0, &log_integral(&integrator, state, &regions[1])?);
            Ok(log)
        })?;
        // Neither zero nor infinite, so that a narrow peak's yield of zero in the sidebands is zero elsewhere too.
        Ok(log.expr().clip(-600.0, 600.0).exp())
    }

    /// A density whose scale is yet to be found, and its integral if that has a closed form.
    pub(super) fn unnormalised(&mut self, node: &Node, own: &[Axis]) -> Result<(Density, Option<ClosedForm>)> {
        let axes = [&self.given_to(node), own].concat();
        let density = match &node.kind {
            &Kind::Shape(shape) => return self.shape(shape, None, node, &axes),
            &Kind::Centred(shape, frame) => return self.shape(shape, Some(frame), node, &axes),
            Kind::Formula(expr, _) => {
                let positions = own.iter().map(|axis| (axis.name.as_str(), axis.position())).collect();
                let expr = self.substitute(expr, &node.arguments, positions)?;
                self.formula(&expr, &own[0].variable())
            }
            Kind::Points(curve) => {
                let curve = curve.clone();
                let table = self.table(false, move |_| Ok(Table::Curve(curve.clone())))?;
                Density { factor: Some(column(table, 0)), ..self.over_curve(table, &own[0], Vec::new()) }
            }
            Kind::LogPoints(curve) => {
                let (ends, curve) = ((curve.edges[0], curve.edges[curve.edges.len() - 1]), curve.clone());
                let table = self.table(false, move |_| Ok(Table::Curve(curve.clone())))?;
                let (log, x) = (column(table, 0), own[0].position());
                let mut is_zero = log.less(LOWEST_LOG / 2.0);
                if own[0].bounds.0 < ends.0 || own[0].bounds.1 > ends.1 {
                    is_zero = is_zero | x.less(ends.0) | x.greater(ends.1);
                }
                let log = Some(is_zero.r#where(f64::NEG_INFINITY, &log));
                Density { log, ..self.over_curve(table, &own[0], Vec::new()) }
            }
            Kind::Histogram(histogram) => return self.histogram(histogram, node, own),
            Kind::Convolution(support) => self.convolution(node, &own[0], *support)?,
            Kind::Sum => self.sum(node, own)?,
            Kind::Product => self.product(node, own)?,
        };
        Ok((density, None))
    }

    /// A uniform density that is linked to a curve.
    pub fn over_curve(&self, table: usize, axis: &Axis, parameters: Vec<Slot>) -> Density {
        let links = vec![Link::Table { table, axes: vec![axis.id], parameters }];
        let find = Arc::new(move |state: &State, _: &[(usize, f64)]| Ok(state.curve(table).edges.clone()));
        Density { links, landmarks: vec![Landmarks { axis: axis.id, find }], ..self.uniform() }
    }
}

/// Whether an expression jumps along the given axes at places that no integral over the others smooths out.
fn has_steps_in(expr: &Expr, given: &[Axis]) -> bool {
    let is_given = |name: &String| given.iter().any(|axis| axis.variable_name() == *name);
    let may_jump =
        |op: Op| is_flat(op) || matches!(op, Op::Remainder | Op::Fmod | Op::Copysign | Op::Where | Op::LogicalNot);
    let parts = expr.subexpressions();
    parts.iter().filter(|part| part.op.is_some_and(may_jump)).any(|part| {
        let deciding = if part.op == Some(Op::Where) { &parts[part.operands[0]] } else { part };
        let (given, others): (Vec<_>, Vec<_>) = deciding.expr.variables().into_iter().partition(is_given);
        !given.is_empty() && others.iter().all(|name| name.starts_with('s'))
    })
}
