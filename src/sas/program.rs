//! One model's source as kernels of one precision.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::average::Launch;
use super::definition::{Body, Definition, FormFactor, Symmetry};
use super::shader::{self, Variant};
use super::shares::Tuning;
use super::translate::Translation;
use super::{Precision, Table, has_double};
use crate::error::ensure;
use crate::{Device, ElementwiseKernel, Error, ErrorKind, RawKernel, Result};

/// A checked model in one precision, which [`Model::from_program`](super::Model::from_program) puts on a device.
///
/// Clones are equal handles to the same program. Each device keeps the compiled code in its own bounded cache.
#[derive(Clone)]
pub struct Program(Arc<Shared>);

struct Shared {
    definition: Definition,
    precision: Precision,
    kernels: Mutex<HashMap<Variant, Arc<RawKernel>>>,
}

impl Program {
    pub(super) fn new(definition: Definition, precision: Precision) -> Self {
        Self(Arc::new(Shared { definition, precision, kernels: Mutex::default() }))
    }

    /// The name or path that it was made under.
    pub fn name(&self) -> &str {
        &self.0.definition.label
    }

    /// The model's own table.
    pub fn table(&self) -> &Table {
        &self.0.definition.table
    }

    /// What it computes in.
    pub fn precision(&self) -> Precision {
        self.0.precision
    }

    pub(super) fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// Whether nothing bounds how fast its intensity changes with q, as a `diameter` does.
    pub(super) fn is_uncharted(&self) -> bool {
        let Definition { body, is_built_in, remote, .. } = self.definition();
        !is_built_in
            && remote.as_ref().is_none_or(|remote| remote.may_hide_peaks)
            && !matches!(body, Body::Form(FormFactor { extents: Some(_), .. }))
    }

    pub(super) fn form_factor(&self) -> &FormFactor {
        let Body::Form(form) = &self.0.definition.body else { unreachable!("the composition has checked its kind") };
        form
    }

    pub(super) fn structure_factor(&self) -> &ElementwiseKernel {
        let Body::Structure(Some(kernel)) = &self.0.definition.body else {
            unreachable!("the composition has checked its kind")
        };
        kernel
    }

    pub(super) fn variant(&self, device: &Device, is_2d: bool) -> Variant {
        let form = self.form_factor();
        // A model's own loops would share one invocation's budget.
        let is_light = self.precision() == Precision::Single && !form.outline.has_loops;
        let (tuning, is_2d) = (Tuning::of(device), is_2d && form.symmetry != Symmetry::Isotropic);
        let tile = if is_2d { tuning.detector_tile } else { tuning.tile };
        Variant { is_2d, tile: if is_light { tile } else { 1 } }
    }

    pub(super) fn kernel(&self, variant: Variant) -> Arc<RawKernel> {
        let generate = || {
            let code = shader::generate(self.table(), self.form_factor(), self.precision(), variant);
            Arc::new(Launch::declare(RawKernel::new(self.translation().code + &code)))
        };
        self.0.kernels.lock().entry(variant).or_insert_with(generate).clone()
    }

    fn translation(&self) -> Translation {
        Translation::new(&self.0.definition.text, &self.form_factor().outline, self.precision())
    }

    /// Has the device compile it, so that a mistake shows now, at the user's own line.
    pub(super) fn compile(&self, device: &Device, is_2d: bool) -> Result<()> {
        if self.definition().remote.is_some() {
            return Ok(());
        }
        let (name, precision) = (self.name(), self.precision());
        let is_possible = precision == Precision::Single || has_double(device);
        ensure!(is_possible, DType, "{name}: {device} has no native float64");
        if let Body::Structure(_) = self.0.definition.body {
            return Ok(());
        }
        let compiled = Launch::compile(&self.kernel(self.variant(device, is_2d)), device, precision);
        compiled.map_err(|error| self.explain(error).during(name))
    }

    fn explain(&self, error: Error) -> Error {
        let Some((offset, cause)) = error.place() else { return error };
        match self.translation().origin(offset) {
            Some(origin) => Error::new(error.kind(), cause).at(&self.0.definition.text, origin),
            None => {
                let signatures = shader::signatures(self.form_factor()).join("`, `");
                let hint = "check that no name is WGSL's own, and that the functions are";
                Error::new(ErrorKind::Shader, format!("{cause} ({hint} `{signatures}`)"))
            }
        }
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Program {}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({:?}, dtype={})", self.name(), self.precision())
    }
}
