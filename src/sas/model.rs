//! A model, or a combination of models, on a device.

use std::fmt;
use std::sync::Arc;

use super::composition::{self, Term};
use super::definition::Definition;
use super::external::{External, is_external};
use super::releasable::Releasable;
use super::{Input, Kernel, Parameter, Precision, Program, Resolution, Table, Values, environment, has_double};
use crate::error::{ensure, warn};
use crate::{DType, Device, Result, default_device};

/// Loads a built-in model by its name, a model file by its path, or a combination of them.
///
/// `P@S` gives a form factor a structure factor, `a*b` is a product and `a+b` a sum. They bind in that order.
/// With no device it uses the default one. Where float64 is not native, [`Precision::Double`] gives a warning and
/// [`Precision::Single`].
pub fn load_model(expression: &str, precision: Precision, device: Option<&Device>) -> Result<Model> {
    let (device, precision) = settle(expression, precision, device)?;
    let load = |name: &str| load_program(name, precision, &device);
    Model::assemble(expression, composition::parse(expression, load)?, precision, device)
}

/// Like [`load_model`], and asks `find` for each name that is neither built in nor a WGSL file. A model of only such
/// names needs no native float64. Any other falls back with no warning, which is left to the caller.
#[doc(hidden)]
pub fn load_model_with(
    expression: &str,
    precision: Precision,
    device: &Device,
    find: &dyn Fn(&str) -> Result<External>,
) -> Result<Model> {
    let is_possible = has_double(device) || composition::names(expression).all(is_external);
    let precision = if is_possible { precision } else { Precision::Single };
    let load = |name: &str| match is_external(name) {
        true => Ok(Program::new(find(name)?.define(name)?, precision)),
        false => load_program(name, precision, device),
    };
    Model::assemble(expression, composition::parse(expression, load)?, precision, device.clone())
}

fn load_program(name: &str, precision: Precision, device: &Device) -> Result<Program> {
    let (definition, is_built_in) = Definition::load(name)?;
    let program = environment().program(definition, precision);
    // A user's mistakes show at once. The others wait for a kernel, which knows whether it is for 1-D or 2-D.
    if !is_built_in {
        program.compile(device, false)?;
    }
    Ok(program)
}

fn settle(name: &str, precision: Precision, device: Option<&Device>) -> Result<(Device, Precision)> {
    let device = device.cloned().map_or_else(default_device, Ok)?;
    if precision == Precision::Double && !has_double(&device) {
        warn(&format!("{device} has no native float64, so the model {name:?} falls back to float32"));
        return Ok((device, Precision::Single));
    }
    Ok((device, precision))
}

/// A scattering model in one precision, on one device. Clones are handles to the same model.
///
/// ```
/// use ndgpu::ErrorKind;
/// use ndgpu::sas::{Precision, load_model};
///
/// let model = load_model("guinier", Precision::Single, None)?;
/// let kernel = model.make_kernel(&model.make_input(&[&[0.01]], None)?)?;
/// let mut values = model.defaults();
/// values.set("rg", 100.0)?.set("background", 0.0)?;
/// let intensity = kernel.call(&values, 0.0)?.item::<f32>()?;
/// assert!((intensity - (-1.0f32 / 3.0).exp()).abs() < 1e-5);
///
/// assert!(values.set("radius", 1.0).is_err_and(|error| error.kind() == ErrorKind::Value));
/// assert!(load_model("spehre", Precision::Single, None).is_err_and(|error| error.kind() == ErrorKind::Value));
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// - [`Value`](crate::ErrorKind::Value) for the name of a model or a parameter that doesn't exist.
/// - [`Shader`](crate::ErrorKind::Shader) for a mistake in a model's WGSL.
///
/// - [`Device`](crate::ErrorKind::Device) or [`DType`](crate::ErrorKind::DType) for an input of another device or
///   precision.
/// - [`Destroyed`](crate::ErrorKind::Destroyed) after [`release`](Self::release).
#[derive(Clone)]
pub struct Model(pub(super) Arc<Shared>);

pub(super) struct Shared {
    name: String,
    pub parameters: Arc<[Parameter]>,
    precision: Precision,
    pub device: Device,
    pub terms: Releasable<Vec<Term>>,
}

impl Model {
    /// A model from WGSL functions and their table, which a model file would hold together. The precision and the
    /// device are as for [`load_model`].
    pub fn new(source: &str, table: Table, precision: Precision, device: Option<&Device>) -> Result<Self> {
        let (device, precision) = settle(&table.name, precision, device)?;
        Self::from_program(&environment().program(Definition::new(source, table)?, precision), Some(&device))
    }

    /// A model from a program, in that program's precision.
    pub fn from_program(program: &Program, device: Option<&Device>) -> Result<Self> {
        let device = device.cloned().map_or_else(default_device, Ok)?;
        program.compile(&device, false)?;
        Self::assemble(&program.table().name, vec![vec![(program.clone(), None)]], program.precision(), device)
    }

    fn assemble(name: &str, sum: composition::Sum, precision: Precision, device: Device) -> Result<Self> {
        let (parameters, terms) = composition::lay_out(sum)?;
        let (parameters, terms) = (parameters.into(), Releasable::new("model", terms));
        let model = Self(Arc::new(Shared { name: name.into(), parameters, precision, device, terms }));
        environment().note(&model);
        Ok(model)
    }

    /// The expression that it was loaded by, or its table's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Every parameter, starting with `scale` and `background`. Those of a sum or product have prefixes such as `A_`.
    pub fn parameters(&self) -> &[Parameter] {
        &self.0.parameters
    }

    /// The default of each parameter, with no dispersity.
    pub fn defaults(&self) -> Values {
        Values::new(self.0.parameters.clone())
    }

    /// The precision that it got, which may be less than was asked for.
    pub fn precision(&self) -> Precision {
        self.0.precision
    }

    /// The dtype of its results.
    pub fn dtype(&self) -> DType {
        self.0.precision.dtype()
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Puts `[q]` or `[qx, qy]` on the device, in 1/Å, with what it takes to smear them.
    pub fn make_input(&self, q: &[&[f64]], resolution: Option<&Resolution>) -> Result<Input> {
        self.0.terms.get()?;
        Input::new(self.device(), self.precision(), q, resolution, None)
    }

    /// Like [`make_input`](Self::make_input), for only the points that are `active`. Results have a value for each
    /// of those, in order, and the others may hold anything.
    pub fn make_masked_input(&self, q: &[&[f64]], resolution: Option<&Resolution>, active: &[bool]) -> Result<Input> {
        self.0.terms.get()?;
        Input::new(self.device(), self.precision(), q, resolution, Some(active))
    }

    /// Binds the model to an input, which may come from any model with the same device and precision.
    pub fn make_kernel(&self, input: &Input) -> Result<Kernel> {
        let (ours, theirs) = (self.device(), input.device());
        ensure!(ours == theirs, Device, "the model and the input are on different devices, {ours} and {theirs}");
        let (ours, theirs) = (self.precision(), input.precision());
        ensure!(ours == theirs, DType, "the model is {ours}, but the input is {theirs}");
        Kernel::new(self, input)
    }

    /// Lets go of its programs now and not on drop. Its kernels then return errors.
    pub fn release(&self) {
        self.0.terms.release();
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({:?}, dtype={}, device={})", self.name(), self.dtype(), self.device())
    }
}
