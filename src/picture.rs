//! Draws a 2-D array as a PNG.

use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;
use std::path::Path;

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::Tuple;
use crate::whole_file;

/// A smaller array is magnified by a whole number, to at most this many pixels on its longer side.
const MAGNIFIED_SIDE: usize = 640;
/// Colours that the map does not have.
const NAN_COLOUR: [u8; 3] = [160, 160, 160];
const INFINITY_COLOUR: [u8; 3] = [255, 255, 255];
const NEGATIVE_INFINITY_COLOUR: [u8; 3] = [0, 0, 0];

impl Array {
    /// Draws a real 2-D array with the viridis colour map, row 0 at the top, and gives the values at the map's ends.
    ///
    /// The map runs from the least finite value, in dark purple, to the greatest, in yellow. NaN is grey, infinity
    /// white and minus infinity black. Like [`save`](Self::save), it writes the whole file or nothing.
    /// It needs the `png` feature.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<RangeInclusive<f64>> {
        let path = path.as_ref();
        self.draw(path).map_err(|error| error.during(&format!("cannot draw {}", path.display())))
    }

    fn draw(&self, path: &Path) -> Result<RangeInclusive<f64>> {
        let shape = Tuple(self.shape());
        ensure!(self.ndim() == 2 && self.size() > 0, Shape, "a picture needs rows and columns, not shape {shape}");
        ensure!(!self.dtype().is_complex(), DType, "a picture needs real values, not {}", self.dtype());
        // Widened on the host where that is exact, so that the device needs no room for a larger copy.
        let values: Vec<f64> = if self.dtype().can_cast(DType::F32) {
            self.astype(DType::F32)?.to_vec::<f32>()?.into_iter().map(f64::from).collect()
        } else {
            self.astype(DType::F64)?.to_vec()?
        };
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let end = |pick: fn(f64, f64) -> f64| finite().reduce(pick).unwrap_or(f64::NAN);
        let range = end(f64::min)..=end(f64::max);

        whole_file::write(path, |file| {
            let mut file = BufWriter::new(file);
            encode(&mut file, &values, self.shape()[1], &range)?;
            file.flush()
        })
        .map_err(|cause| error!(Io, "{cause}"))?;
        Ok(range)
    }
}

fn encode(file: impl Write, values: &[f64], columns: usize, range: &RangeInclusive<f64>) -> io::Result<()> {
    let rows = values.len() / columns;
    let zoom = (MAGNIFIED_SIDE / rows.max(columns)).max(1);
    let pixels = |cells: usize| i32::try_from(cells * zoom).map(i32::cast_unsigned).map_err(io::Error::other);
    let mut encoder = png::Encoder::new(file, pixels(columns)?, pixels(rows)?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    let mut image = writer.stream_writer()?;
    for row in values.chunks_exact(columns) {
        let line: Vec<_> = row.iter().flat_map(|&value| std::iter::repeat_n(colour(value, range), zoom)).collect();
        (0..zoom).try_for_each(|_| image.write_all(line.as_flattened()))?;
    }
    image.finish()?;
    Ok(writer.finish()?)
}

fn colour(value: f64, range: &RangeInclusive<f64>) -> [u8; 3] {
    // Halved where the width of the range would overflow.
    let scale = if (range.end() - range.start()).is_finite() { 1.0 } else { 0.5 };
    let (low, high) = (scale * range.start(), scale * range.end());
    match value {
        f64::INFINITY => INFINITY_COLOUR,
        f64::NEG_INFINITY => NEGATIVE_INFINITY_COLOUR,
        _ if value.is_nan() => NAN_COLOUR,
        _ if low == high => colorous::VIRIDIS.eval_continuous(0.5).into_array(),
        _ => colorous::VIRIDIS.eval_continuous((scale * value - low) / (high - low)).into_array(),
    }
}
