//! The generators' parameters that can be tuned for an adapter, and the values that each may take.

use std::collections::BTreeMap;

use super::profile::{Tile, Tuning};
use super::{Device, Limits};
use crate::error::{Result, error};

/// The kind of kernel that a [`TuningParameter`] matters to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TunedWork {
    /// Elementwise kernels.
    Elementwise,
    /// Elementwise kernels whose operands disagree on the fastest axis.
    Transpose,
    /// Reductions.
    Reduction,
    /// Contractions of 4-byte elements.
    Contraction,
    /// Contractions of native 8-byte elements.
    WideContraction,
    /// One step of a stencil in one or two dimensions.
    Stencil,
    /// One step of a stencil in three dimensions.
    VolumeStencil,
    /// A stepper's fused steps.
    FusedStencil,
}

/// A parameter of the shaders. It changes how work is shared out, and results by rounding at most.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TuningParameter {
    /// Its name in [`TuningChoices`].
    pub name: &'static str,
    /// What it matters to.
    pub work: &'static [TunedWork],
    /// The values that it may take in place of the built-in one.
    pub candidates: Vec<&'static str>,
}

/// Values for some of a device's [parameters](Device::tuning_parameters). The others keep their built-in values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TuningChoices(BTreeMap<String, String>);

impl TuningChoices {
    /// Adds or replaces one value. It is checked when a device is opened with it.
    #[must_use]
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    /// Returns one parameter to its built-in value.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }

    /// Each name and its value, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Only the listed values are taken, since only they are tested.
    pub(super) fn applied_to(&self, built_in: &Tuning, limits: &Limits) -> Result<Tuning> {
        let mut tuning = built_in.clone();
        for (name, value) in self.iter() {
            let knob = (KNOBS.iter().find(|knob| knob.name == name))
                .ok_or_else(|| error!(Value, "there is no tuning parameter {name:?}"))?;
            let candidates = knob.candidates(built_in, limits);
            if !candidates.contains(&value) {
                return Err(error!(Value, "{name} cannot be {value:?} here, only: {}", candidates.join(", ")));
            }
            (knob.set)(&mut tuning, &numbers(value));
        }
        Ok(tuning)
    }
}

struct Knob {
    name: &'static str,
    work: &'static [TunedWork],
    /// Tuning files hold these, so add to them but take none away.
    for_gpus: &'static [&'static str],
    for_software: &'static [&'static str],
    set: fn(&mut Tuning, &[usize]),
}

impl Knob {
    fn candidates(&self, built_in: &Tuning, limits: &Limits) -> Vec<&'static str> {
        let fits = |value: &&str| {
            let mut tuning = built_in.clone();
            (self.set)(&mut tuning, &numbers(value));
            let staged = [4 * tuning.contract_tiles[0].staged(), 8 * tuning.wide_contract_tiles[0].staged()];
            staged.into_iter().all(|bytes| bytes <= limits.max_workgroup_memory as usize)
        };
        let listed = if built_in.coalesces { self.for_gpus } else { self.for_software };
        listed.iter().copied().filter(fits).collect()
    }
}

fn numbers(value: &str) -> Vec<usize> {
    value.split(['x', ' ']).filter_map(|number| number.parse().ok()).collect()
}

fn tile(numbers: &[usize]) -> Tile {
    Tile { registers: (numbers[0], numbers[1]), invocations: (numbers[2], numbers[3]), staged_depth: numbers[4] }
}

/// The ones that matter most come first, for a sweep that runs out of time.
static KNOBS: [Knob; 12] = [
    Knob {
        name: "contract_tile",
        work: &[TunedWork::Contraction],
        for_gpus: &["8x8 16x16 8", "8x8 16x16 32", "8x8 8x16 16", "8x8 8x8 16", "12x8 16x16 8", "16x8 8x16 8"],
        for_software: &["16x12 1x8 0", "24x16 1x8 0", "32x8 1x8 0"],
        set: |tuning, n| tuning.contract_tiles.to_mut()[0] = tile(n),
    },
    Knob {
        name: "wide_contract_tile",
        work: &[TunedWork::WideContraction],
        for_gpus: &["8x8 16x16 16", "8x8 8x16 8", "8x8 8x8 8", "8x4 16x16 8"],
        for_software: &["12x8 1x8 0", "16x12 1x8 0"],
        set: |tuning, n| tuning.wide_contract_tiles.to_mut()[0] = tile(n),
    },
    Knob {
        name: "workgroup_size",
        work: &[TunedWork::Elementwise, TunedWork::Reduction, TunedWork::Stencil],
        for_gpus: &["64", "128"],
        for_software: &["16"],
        set: |tuning, n| tuning.workgroup_size = n[0],
    },
    Knob {
        name: "busy_invocations",
        work: &[TunedWork::Reduction],
        for_gpus: &["16384", "65536", "1048576"],
        for_software: &["64", "2048"],
        set: |tuning, n| tuning.busy_invocations = n[0],
    },
    Knob {
        name: "map_run",
        work: &[TunedWork::Elementwise],
        for_gpus: &["1", "4"],
        for_software: &["124", "2044"],
        set: |tuning, n| tuning.map_run = n[0],
    },
    Knob {
        name: "transpose_tile",
        work: &[TunedWork::Transpose],
        for_gpus: &["8x8", "16x8", "16x16"],
        for_software: &["2x4", "8x8"],
        set: |tuning, n| tuning.transpose_tile = (n[0], n[1]),
    },
    Knob {
        name: "stencil_strip",
        work: &[TunedWork::Stencil],
        for_gpus: &["2"],
        for_software: &["2", "8"],
        set: |tuning, n| tuning.stencil_strip = n[0],
    },
    Knob {
        name: "stencil_turns",
        work: &[TunedWork::Stencil, TunedWork::VolumeStencil],
        for_gpus: &["4", "16"],
        for_software: &["4", "16"],
        set: |tuning, n| tuning.stencil_turns = n[0],
    },
    Knob {
        name: "stencil_plane_patch",
        work: &[TunedWork::VolumeStencil],
        for_gpus: &["2x1", "4x1"],
        for_software: &["4x4", "1x4"],
        set: |tuning, n| tuning.stencil_plane_patch = (n[0], n[1]),
    },
    Knob {
        name: "fused_stencil_strip",
        work: &[TunedWork::FusedStencil],
        for_gpus: &["1", "4"],
        for_software: &["4", "16"],
        set: |tuning, n| tuning.fused_stencil_strip = n[0],
    },
    Knob {
        name: "fused_stencil_turns",
        work: &[TunedWork::FusedStencil],
        for_gpus: &["4", "16"],
        for_software: &["6", "24"],
        set: |tuning, n| tuning.fused_stencil_turns = n[0],
    },
    Knob {
        name: "stencil_registers",
        work: &[TunedWork::FusedStencil],
        for_gpus: &["64", "192"],
        for_software: &["400"],
        set: |tuning, n| tuning.stencil_registers = n[0],
    },
];

impl Device {
    /// What can be tuned on this device. `ndgpu tune` tries each candidate, and saves the winners.
    #[doc(hidden)]
    pub fn tuning_parameters(&self) -> Vec<TuningParameter> {
        let built_in = self.profile().tuning(self.info().kind);
        let describe = |knob: &Knob| TuningParameter {
            name: knob.name,
            work: knob.work,
            candidates: knob.candidates(built_in, self.limits()),
        };
        let applies = |knob: &&Knob| self.has_native_f64() || knob.work != [TunedWork::WideContraction];
        KNOBS.iter().filter(applies).map(describe).collect()
    }

    /// The values that it was opened with, from its tuning file or from code.
    #[doc(hidden)]
    pub fn tuning_choices(&self) -> &TuningChoices {
        &self.0.choices
    }
}
