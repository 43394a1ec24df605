//! The body of a pass in emulated float64: one small butterfly, with its loads and stores in loops.
//!
//! Drivers take a second or more to compile each few dozen emulated operations. So a few shaders serve every length.

use super::pass::{Flow, Pass};
use crate::device::Device;
use crate::kernel::indexing::begin_main;

#[derive(Hash)]
pub(super) struct Looped {
    /// `None` for any odd one.
    radix: Option<usize>,
    convolves: bool,
    /// Whether the twiddle factors come after the butterfly.
    scrambles: bool,
    pub workgroup_size: usize,
}

/// The rounds of all loops in a pass of an odd radix.
pub(super) fn iterations(radix: usize) -> usize {
    2 * radix + radix / 2 + radix.div_ceil(2).pow(2)
}

impl Looped {
    pub fn new(pass: &Pass, device: &Device) -> Self {
        Self {
            radix: Some(pass.points()).filter(|radix| radix.is_multiple_of(2)),
            convolves: pass.convolves(),
            scrambles: pass.flow == Flow::Scramble,
            workgroup_size: device.tuning().workgroup_size.min(64),
        }
    }

    pub fn source(&self) -> String {
        let (capacity, name) = self.radix.map_or(("MAX_RADIX", "odd".into()), |radix| ("4", radix.to_string()));
        let twiddle = "if j * place.k != 0u { z = times(z, root(j * place.k)); }\n";
        let [before, after] =
            [!self.scrambles && !self.convolves, self.scrambles].map(|has| if has { twiddle } else { "" });
        let mut transform = format!("butterfly_{name}();");
        if self.convolves {
            transform = format!(
                "for (var turn = 0u; turn < 2u; turn++) {{
                 {transform}
                 for (var j = 0u; turn == 0u && j < params.radix; j++) {{
                 points[j] = swapped(times(points[j], spectrum(place.first_term + j)));
                 }}
                 }}"
            );
        }
        format!(
            "var<private> points: array<Z, {capacity}>;

             {}
             {}let place = locate(group * {}u + local);
             if !place.is_inside {{ return; }}
             for (var j = 0u; j < params.radix; j++) {{
             var z = fetch(place, place.first_point + j * params.apart);
             {before}points[j] = z;
             }}
             {transform}
             for (var j = 0u; j < params.radix; j++) {{
             var z = points[j];
             {after}put(place, place.first_term + j * params.done, z);
             }}
             }}\n",
            include_str!("../../../shaders/fft/looped.wgsl"),
            begin_main(self.workgroup_size),
            self.workgroup_size
        )
    }
}
