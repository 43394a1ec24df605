//! The programs that have been made, and the devices that models are on.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Weak};

use lru::LruCache;
use parking_lot::Mutex;

use super::definition::Definition;
use super::model::Shared;
use super::{Model, Precision, Program};
use crate::{Device, Result, default_device};

const MAX_PROGRAMS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// The process's one environment.
pub fn environment() -> &'static Environment {
    static ENVIRONMENT: LazyLock<Environment> =
        LazyLock::new(|| Environment { programs: Mutex::new(LruCache::new(MAX_PROGRAMS)), models: Mutex::default() });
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
    programs: Mutex<LruCache<Key, Program>>,
    models: Mutex<Vec<Weak<Shared>>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    name: String,
    source: String,
    /// As it prints, since it holds floats.
    table: String,
    precision: Precision,
}

impl Key {
    fn of(Definition { label, text, table, .. }: &Definition, precision: Precision) -> Self {
        Self { name: label.clone(), source: text.clone(), table: format!("{table:?}"), precision }
    }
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
            self.programs.lock().pop(&Key::of(program.definition(), precision));
        }
        compiled.map(|()| program)
    }

    /// Forgets the programs with this name or path, and tells how many there were. Models that use them go on working.
    pub fn release_program(&self, name: &str) -> usize {
        let mut programs = self.programs.lock();
        let before = programs.len();
        programs.retain(|key, _| key.name != name);
        before - programs.len()
    }

    pub(super) fn program(&self, definition: Definition, precision: Precision) -> Program {
        let key = Key::of(&definition, precision);
        self.programs.lock().get_or_insert(key, || Program::new(definition, precision)).clone()
    }

    pub(super) fn note(&self, model: &Model) {
        let mut models = self.models.lock();
        models.retain(|model| model.strong_count() > 0);
        models.push(Arc::downgrade(&model.0));
    }
}

impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let programs: Vec<_> = self.programs.lock().iter().rev().map(|(_, program)| program.clone()).collect();
        f.debug_struct("Environment").field("programs", &programs).finish()
    }
}
