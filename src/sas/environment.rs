//! The programs that have been made, and the devices that models are on.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::definition::Definition;
use super::model::Shared;
use super::{Model, Precision, Program};
use crate::{Device, Result, default_device};

const MAX_PROGRAMS: usize = 256;

/// The process's one environment.
pub fn environment() -> &'static Environment {
    static ENVIRONMENT: Environment = Environment { programs: Mutex::new(Vec::new()), models: Mutex::new(Vec::new()) };
    &ENVIRONMENT
}

/// Whether a device can run models in double precision.
pub fn has_double(device: &Device) -> bool {
    device.has_native_f64()
}

/// How many invocations a device runs in step, at most. It is 32 if the driver doesn't tell.
pub fn get_warp(device: &Device) -> usize {
    device.info().subgroup_size.map_or(32, |(_, most)| most as usize)
}

/// Compiles the text of a model file for one device, and keeps it out of the environment.
///
/// Unlike a model, it does not fall back: double precision is an error where [`has_double`] is false.
pub fn compile_model(device: &Device, source: &str, precision: Precision) -> Result<Program> {
    let program = Program::new(Definition::parse("model", source)?, precision);
    program.compile(device, false)?;
    Ok(program)
}

/// Keeps the 256 programs that were last used, by name, source and precision. It keeps no device open.
pub struct Environment {
    /// The last is the latest.
    programs: Mutex<Vec<Program>>,
    models: Mutex<Vec<Weak<Shared>>>,
}

impl Environment {
    /// The devices of the models that exist and have not been released, or else the default device.
    pub fn devices(&self) -> Result<Vec<Device>> {
        let models: Vec<_> = self.models.lock().iter().filter_map(Weak::upgrade).collect();
        let mut devices = Vec::new();
        for model in models.iter().filter(|model| model.terms.get().is_ok()) {
            if !devices.contains(&model.device) {
                devices.push(model.device.clone());
            }
        }
        if devices.is_empty() { Ok(vec![default_device()?]) } else { Ok(devices) }
    }

    /// Whether all of [`devices`](Self::devices) can run models in double precision.
    pub fn has_double(&self) -> Result<bool> {
        Ok(self.devices()?.iter().all(has_double))
    }

    /// The program for the text of a model file, compiled for all of [`devices`](Self::devices).
    pub fn compile_program(&self, name: &str, source: &str, precision: Precision) -> Result<Program> {
        let program = self.program(Definition::parse(name, source)?, precision);
        let compiled = self.devices()?.iter().try_for_each(|device| program.compile(device, false));
        if compiled.is_err() {
            self.programs.lock().retain(|other| *other != program);
        }
        compiled.map(|()| program)
    }

    /// Forgets the programs with this name or path, and tells how many there were. Models that use them go on working.
    pub fn release_program(&self, name: &str) -> usize {
        self.programs.lock().extract_if(.., |program| program.name() == name).count()
    }

    pub(super) fn program(&self, definition: Definition, precision: Precision) -> Program {
        let is_same = |program: &Program| {
            let Definition { label, text, table, .. } = program.definition();
            program.precision() == precision
                && (label, text, table) == (&definition.label, &definition.text, &definition.table)
        };
        let mut programs = self.programs.lock();
        let program = match programs.iter().position(is_same) {
            Some(place) => programs.remove(place),
            None => Program::new(definition, precision),
        };
        if programs.len() == MAX_PROGRAMS {
            programs.remove(0);
        }
        programs.push(program.clone());
        program
    }

    pub(super) fn note(&self, model: &Model) {
        let mut models = self.models.lock();
        models.retain(|model| model.strong_count() > 0);
        models.push(Arc::downgrade(&model.0));
    }
}

impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Environment").field("programs", &*self.programs.lock()).finish()
    }
}
