//! Symmetric windows for spectral analysis, in float64.

use std::f64::consts::PI;

use super::common::{named, positions_along};
use crate::array::{Array, compose};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::Expr;
use crate::layout::checked_size;

impl Device {
    /// A triangle that is zero at both ends.
    pub fn bartlett(&self, length: usize) -> Result<Array> {
        named("bartlett", || self.window(length, |t| 1.0 - t))
    }

    /// The Hann window: one period of a raised cosine, which is zero at both ends.
    pub fn hanning(&self, length: usize) -> Result<Array> {
        named("hanning", || self.window(length, |t| 0.5 + 0.5 * (t * PI).cos()))
    }

    /// The Hamming window: a cosine, raised so that it ends at 0.08.
    pub fn hamming(&self, length: usize) -> Result<Array> {
        named("hamming", || self.window(length, |t| 0.54 + 0.46 * (t * PI).cos()))
    }

    /// The Blackman window, of two cosines.
    pub fn blackman(&self, length: usize) -> Result<Array> {
        // 0.42 + 0.5 cos(a) + 0.08 cos(2a), with one cosine.
        let shape = |cosine: Expr| (&cosine + 1.0) * (0.34 + 0.16 * cosine);
        named("blackman", || self.window(length, |t| shape((t * PI).cos())))
    }

    /// The Kaiser window, which narrows as `beta` grows. It needs the cargo feature `scipy`.
    #[cfg(feature = "scipy")]
    pub fn kaiser(&self, length: usize, beta: f64) -> Result<Array> {
        use crate::scipy::special::i0e;
        named("kaiser", || {
            let peak = self.fill(&[], beta.abs().into(), DType::F64)?;
            let height = crate::multiply(self.window(length, |t| ((1.0 - &t) * (1.0 + &t)).sqrt())?, &peak)?;
            // The scaled function doesn't overflow, however large beta is.
            let inputs = [i0e(&height)?, i0e(&peak)?.eval()?.clone(), height, peak].map(Into::into);
            compose(self, inputs, None, |[scaled, scaled_peak, height, peak]| {
                scaled / scaled_peak * (height - peak).exp()
            })
        })
    }

    /// `shape` of the distance from the middle, which is 1 at the ends. A window of one element is 1.
    fn window(&self, length: usize, shape: impl FnOnce(Expr) -> Expr) -> Result<Array> {
        if checked_size(&[length])? <= 1 {
            return self.ones(&[length], DType::F64);
        }
        let inputs = [positions_along(&[length], &[0]), ((length - 1) as f64 / 2.0).into()];
        compose(self, inputs, None, |[index, middle]| shape((index.astype(DType::F64) - &middle).abs() / &middle))
    }
}
