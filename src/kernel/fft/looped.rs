//! The body of a pass in emulated float64: one small butterfly, with its loads and stores in loops.
//!
//! Drivers take a second or more to compile each few dozen emulated operations. So three shaders serve every length.

use crate::device::Device;
use crate::kernel::indexing::begin_main;

#[derive(Hash)]
pub(super) struct Looped {
    /// `None` for any odd one.
    radix: Option<usize>,
    convolves: bool,
    pub workgroup_size: usize,
}

/// The rounds of all loops in a pass of an odd radix.
pub(super) fn iterations(radix: usize) -> usize {
    2 * radix + radix / 2 + radix.div_ceil(2).pow(2)
}

impl Looped {
    pub fn new(radix: usize, convolves: bool, device: &Device) -> Self {
        let workgroup_size = device.tuning().workgroup_size.min(64);
        Self { radix: radix.is_multiple_of(2).then_some(radix), convolves, workgroup_size }
    }

    pub fn source(&self) -> String {
        let (capacity, name) = self.radix.map_or(("MAX_RADIX", "odd".into()), |radix| ("4", radix.to_string()));
        let (transform, done, k) = match self.convolves {
            false => (format!("butterfly_{name}();"), "params.done", "place.k"),
            true => (
                format!(
                    "for (var turn = 0u; turn < 2u; turn++) {{
                     butterfly_{name}();
                     for (var q = 0u; turn == 0u && q < params.radix; q++) {{
                     points[q] = swapped(times(points[q], spectrum(place.b + q * params.gap)));
                     }}
                     }}"
                ),
                "1u",
                "0u",
            ),
        };
        format!(
            "var<private> points: array<Z, {capacity}>;

             {}
             {}let place = locate(group * {}u + local);
             if !place.is_inside {{ return; }}
             for (var j = 0u; j < params.radix; j++) {{
             var z = fetch(place, place.b + j * params.gap);
             if j * place.k != 0u {{ z = times(z, root(j * place.k)); }}
             points[j] = z;
             }}
             {transform}
             for (var q = 0u; q < params.radix; q++) {{
             put(place, (place.b - {k}) * params.radix + {k} + q * {done}, points[q]);
             }}
             }}\n",
            include_str!("../../../shaders/fft/looped.wgsl"),
            begin_main(self.workgroup_size),
            self.workgroup_size
        )
    }
}
