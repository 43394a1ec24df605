//! How the mesh and the quadrature are shared among invocations.

use crate::{Device, DeviceKind, Profile};

/// No one running sum takes more terms than this, which keeps float32 accurate.
const LONGEST_SUM: usize = 256;

/// The loop iterations that are allowed for the library's functions at each step.
const ITERATIONS_PER_STEP: usize = 32;

pub(super) struct Tuning {
    /// How many q points share an invocation, and so each load from the mesh.
    pub tile: usize,
    /// The same for an oriented particle in 2-D, which has the most to load.
    pub detector_tile: usize,
    /// How many invocations run in step.
    pub lanes: usize,
    /// About how many invocations keep the device busy.
    busy: usize,
    /// The fewest steps that make an invocation worth starting.
    least_steps: usize,
}

impl Tuning {
    pub fn of(device: &Device) -> &'static Self {
        if device.profile() == Profile::Auto && device.info().kind == DeviceKind::Software {
            &Self { tile: 8, detector_tile: 16, lanes: 8, busy: 256, least_steps: 64 }
        } else {
            &Self { tile: 2, detector_tile: 4, lanes: 32, busy: 1 << 16, least_steps: 8 }
        }
    }
}

/// The lengths of the three nested loops, or the number of parts that each is cut into.
#[derive(Clone, Copy, Debug)]
pub(super) struct Loops {
    pub mesh: usize,
    pub polar: usize,
    pub azimuth: usize,
}

impl Loops {
    pub fn product(self) -> usize {
        self.mesh.saturating_mul(self.polar).saturating_mul(self.azimuth)
    }

    /// The parts, and the most steps in one of them, where `copies` invocations take each part.
    pub fn cut(self, copies: usize, device: &Device, model_has_loops: bool) -> (Self, usize) {
        let tuning = Tuning::of(device);
        let budget = device.limits().max_loop_iterations as usize / ITERATIONS_PER_STEP;
        let most = if model_has_loops { 1 } else { budget.max(1) };
        let allowed = (self.product().saturating_mul(copies) / tuning.busy).max(tuning.least_steps).min(most);
        let mut steps = 1;
        let mut cut = |length: usize| {
            let parts = length.div_ceil((allowed / steps).min(LONGEST_SUM)).max(1);
            steps *= length.div_ceil(parts).max(1);
            parts
        };
        let (azimuth, polar, mesh) = (cut(self.azimuth), cut(self.polar), cut(self.mesh));
        (Self { mesh, polar, azimuth }, steps)
    }
}
