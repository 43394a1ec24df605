//! A PDF made ready to compute: one expression for a kernel, and the host's steps that supply its numbers.
//!
//! Whatever depends on the parameters alone, such as a normalisation, is a slot that the host computes with its
//! gradient. A kernel sums derivatives along the slots, and the host finishes the chain rule.

mod builder;
mod checks;
mod convolution;
mod curve;
mod density;
mod formula;
mod function;
mod histogram;
mod integrator;
mod lower;
mod quadrature;
mod sampler;
mod shapes;
mod state;
mod sum;

use std::collections::BTreeMap;

pub use builder::Builder;
use builder::Step;
pub use checks::Roughness;
pub use curve::{Curve, Interpolation, Tabulated, interpolating_powers};
use density::Link;
pub use density::column_name;
pub use density::{Axis, Density, Differentiated};
pub use histogram::{Histogram, Template};
pub use sampler::Sampler;
pub use state::{Inputs, Slot, State, Table, Varying};
pub use sum::LOWEST_LOG;

use super::node::Node;
use super::outline::Outline;
use super::{Arguments, borrowed};
use crate::{Array, DType, Device, ElementwiseKernel, Expr, Result};

pub struct Model {
    pub name: String,
    /// Its observables, and then any columns of the data that stand for parameters.
    pub axes: Vec<Axis>,
    /// Its integral is 1, or `expected` if there is that.
    pub density: Density,
    pub expected: Option<Slot>,
    pub varying: Vec<Slot>,
    /// At the parameters' start values.
    pub start: State,
    /// The tables of cells that have statistical errors.
    pub templates: Vec<Template>,
    /// Slots that show the density not to be negative, if they aren't.
    signs: Option<Vec<Slot>>,
    steps: Vec<Step>,
    outline: Option<Outline>,
}

impl Model {
    pub fn new(node: &Node, axes: Vec<Axis>, inputs: &Inputs, is_extended: bool) -> Result<Self> {
        Self::with(node, axes, inputs, |builder, axes| {
            let mut density = builder.lower(node, axes)?;
            let expected = is_extended.then(|| builder.total(node, axes)).transpose()?;
            if let Some(expected) = expected {
                density.scale = builder.derive(&(density.scale.expr() * expected.expr()))?;
            }
            Ok((density, expected))
        })
    }

    /// The expected number of events alone, which may be zero.
    pub fn of_yields(node: &Node, axes: Vec<Axis>, inputs: &Inputs) -> Result<Self> {
        Self::with(node, axes, inputs, |builder, axes| Ok((builder.uniform(), Some(builder.total_yield(node, axes)?))))
    }

    /// A model of whatever `build` makes: the density, and the expected number of events.
    pub fn with(
        node: &Node,
        mut axes: Vec<Axis>,
        inputs: &Inputs,
        build: impl FnOnce(&mut Builder, &[Axis]) -> Result<(Density, Option<Slot>)>,
    ) -> Result<Self> {
        let mut builder = Builder::new(inputs, axes.len());
        axes.iter_mut().for_each(|axis| axis.is_argument = node.reads(&axis.name));
        builder.given =
            axes.iter().filter(|axis| axis.is_argument).map(|a| Axis { cells: None, ..a.clone() }).collect();
        builder.subject = format!("`{}`", node.name);
        let (density, expected) = build(&mut builder, &axes)?;
        let Builder { varying, state: start, steps, templates, signs, .. } = builder;
        let signs = signs.filter(|_| node.descendants().iter().all(|node| node.keeps_signs()));
        let outline = density.outline(&axes, &varying)?;
        Ok(Self { name: node.name.clone(), axes, density, expected, varying, start, templates, signs, steps, outline })
    }

    /// Errors of the kind `Value` say that the model is not defined at this point.
    pub fn state_at(&self, point: &[f64]) -> Result<State> {
        let mut state = self.start.clone();
        if state.slots.iter().zip(point).any(|(slot, &value)| slot.value != value) {
            state.slots.iter_mut().zip(point).for_each(|(slot, &value)| slot.value = value);
            self.steps.iter().try_for_each(|step| step(&mut state))?;
        }
        Ok(state)
    }

    /// The observables as expressions see them, from float64 coordinates.
    pub fn variables(&self, coordinates: &[Array], dtype: DType) -> Result<Arguments> {
        let centred = |(axis, points): (&Axis, &Array)| {
            let points =
                if dtype == DType::F64 { points } else { &crate::subtract(points, axis.centre)?.astype(dtype)? };
            Ok((axis.variable_name(), points.eval()?.into()))
        };
        self.axes.iter().zip(coordinates).map(centred).collect()
    }

    /// The tables that do, or that don't, depend on free parameters, each with the indices of its axes.
    pub fn tables(&self, varying: bool) -> BTreeMap<usize, &[usize]> {
        let mut tables = BTreeMap::new();
        for link in &self.density.links {
            if let Link::Table { table, axes, parameters } = link
                && parameters.is_empty() != varying
            {
                tables.insert(*table, &axes[..]);
            }
        }
        tables
    }

    /// The columns of those tables.
    pub fn columns(
        &self,
        state: &State,
        varying: bool,
        device: &Device,
        coordinates: &[Array],
        dtype: DType,
    ) -> Result<Arguments> {
        let mut arguments = Arguments::new();
        for (table, axes) in self.tables(varying) {
            let points: Vec<_> = axes.iter().map(|&axis| &coordinates[axis]).collect();
            let columns = match &state.tables[table] {
                Table::Curve(curve) => curve.on_device(points[0])?,
                Table::Function(function) => function.on_device(&points)?,
                Table::Histogram(histogram) => vec![histogram.on_device(&points)?],
                Table::Cells(values, shape) => device.array(values, shape)?.unstack(0)?,
            };
            arguments.extend(named_columns(table, columns, dtype)?);
        }
        Ok(arguments)
    }

    /// Computes expressions of the density's links and slots, in a model with no free parameters.
    pub fn compute(&self, device: &Device, coordinates: &[Array], exprs: &[Expr]) -> Result<Vec<Array>> {
        let exprs: Vec<_> = exprs.iter().map(|expr| self.density.resolve(expr)).collect();
        let mut arguments = self.variables(coordinates, DType::F64)?;
        arguments.extend(self.columns(&self.start, false, device, coordinates, DType::F64)?);
        arguments.extend(Slot::all_in(&exprs).iter().map(|slot| (slot.name(), self.start.slots[slot.0].value.into())));
        ElementwiseKernel::new(exprs)?.run(&borrowed(&arguments))
    }

    fn whole(&self) -> Expr {
        self.density.scale.expr() * self.density.body()
    }

    /// The density at float64 points, and zero outside the bounds.
    pub fn density_at(&self, coordinates: &[Array]) -> Result<Array> {
        let bounded = self.axes.iter().fold(self.whole(), |density, axis| {
            let x = axis.variable();
            x.isnan().r#where(&x, (x.less(axis.bounds.0) | x.greater(axis.bounds.1)).r#where(0.0, density))
        });
        Ok(self.compute(coordinates[0].device(), coordinates, &[bounded])?.remove(0))
    }

    /// The integral over each combination of the axes' cells.
    pub fn cell_contents(&self, device: &Device) -> Result<Array> {
        Ok(self.compute(device, &[], &[self.whole()])?.remove(0))
    }

    /// The variances of those that come from templates.
    pub fn cell_variances(&self, device: &Device) -> Result<Option<Array>> {
        let Some(relative) = self.relative_variance()? else { return Ok(None) };
        Ok(self.compute(device, &[], &[relative * self.whole().square()])?.pop())
    }
}

/// A table's columns, as a kernel's arguments.
pub fn named_columns(table: usize, columns: Vec<Array>, dtype: DType) -> Result<Arguments> {
    let named = |(number, column): (usize, Array)| {
        let column = if dtype == DType::F64 { column } else { column.astype(dtype)? };
        Ok((column_name(table, number), column.into()))
    };
    columns.into_iter().enumerate().map(named).collect()
}
