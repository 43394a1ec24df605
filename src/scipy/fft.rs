//! What `scipy.fft` adds to [`crate::fft`]: cosine and sine transforms, and lengths that are fast.

use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2};

use crate::array::functions::{complex, multiply, negative};
use crate::array::{Array, Input, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::fft::{self, Norm};
use crate::layout::{Layout, Order, Tuple, normalize_axes};
use crate::ops::common::{named, narrow};
use crate::ops::{PadMode, concat};

/// The least length from `target` up whose prime factors are at most 11, or at most 5 for `real` data.
pub fn next_fast_len(target: usize, real: bool) -> Result<usize> {
    /// The least multiple of `product` by these odd primes and by 2 that is at least `target`.
    fn least(target: usize, product: usize, primes: &[usize]) -> usize {
        let Some((&prime, others)) = primes.split_first() else {
            return product * target.div_ceil(product).next_power_of_two();
        };
        let powers = std::iter::successors(Some(product), |&power| (power < target).then(|| power * prime));
        powers.map(|power| least(target, power, others)).min().unwrap_or(product)
    }
    ensure!(target <= usize::MAX / 32, Value, "next_fast_len: {target} is too long for any transform");
    Ok(if target == 0 { 0 } else { least(target, 1, if real { &[3, 5] } else { &[3, 5, 7, 11] }) })
}

/// The keywords of a cosine or sine transform. By default it is of type 2, along every axis.
#[derive(Clone, Debug)]
#[must_use]
pub struct Trigonometric {
    kind: usize,
    lengths: Option<Vec<isize>>,
    axes: Option<Vec<isize>>,
    norm: Norm,
    orthogonalize: Option<bool>,
}

impl Default for Trigonometric {
    fn default() -> Self {
        Self { kind: 2, lengths: None, axes: None, norm: Norm::Backward, orthogonalize: None }
    }
}

impl Trigonometric {
    /// SciPy's `type`, from 1 to 4.
    pub fn kind(self, kind: usize) -> Self {
        Self { kind, ..self }
    }

    /// What each axis is first cut or padded to, where -1 keeps its own. With no axes, they are for the last ones.
    pub fn lengths(self, lengths: Option<&[isize]>) -> Self {
        Self { lengths: lengths.map(Vec::from), ..self }
    }

    /// The axes to transform.
    pub fn axes(self, axes: Option<&[isize]>) -> Self {
        Self { axes: axes.map(Vec::from), ..self }
    }

    /// Which direction is scaled.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// Whether the ends are weighted so that the basis is orthogonal. By default they are with [`Norm::Ortho`].
    pub fn orthogonalize(self, orthogonalize: Option<bool>) -> Self {
        Self { orthogonalize, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wave {
    Cosine,
    Sine,
}

/// A real array, and the axis that is being transformed.
struct Lines {
    array: Array,
    axis: usize,
}

impl Lines {
    fn length(&self) -> usize {
        self.array.shape()[self.axis]
    }

    fn with(&self, array: Array) -> Self {
        Self { array, axis: self.axis }
    }

    fn part(&self, first: usize, length: usize) -> Self {
        self.with(narrow(&self.array, self.axis, first, length))
    }

    /// Every other element, from `first`.
    fn alternate(&self, first: usize) -> Self {
        let mut layout = self.part(first, self.length() - first).array.layout().clone();
        (layout.shape[self.axis], layout.strides[self.axis]) =
            (layout.shape[self.axis].div_ceil(2), 2 * layout.strides[self.axis]);
        self.with(self.array.with_layout(layout))
    }

    fn reversed(&self) -> Result<Self> {
        Ok(self.with(self.array.flip(self.axis as isize)?))
    }

    fn padded(&self, before: usize, after: usize) -> Result<Self> {
        let widths: Vec<_> =
            (0..self.array.ndim()).map(|axis| if axis == self.axis { (before, after) } else { (0, 0) }).collect();
        Ok(self.with(self.array.pad(&widths, PadMode::Constant(0.into()))?))
    }

    fn then(&self, rest: &Self) -> Result<Self> {
        Ok(self.with(concat(&[&self.array, &rest.array], self.axis as isize)?))
    }

    /// Each element times `factor` of its index, as a number of the array's precision, and of the `parameter`.
    fn times(&self, parameter: f64, factor: impl FnOnce(Expr, Expr) -> Expr) -> Result<Self> {
        let (array, real) = (&self.array, self.array.dtype().real());
        let line: Vec<_> = (0..array.ndim()).map(|axis| if axis == self.axis { self.length() } else { 1 }).collect();
        let inputs = [Input::Positions(Layout::contiguous(&line, Order::C)), parameter.into()];
        let factors =
            compose(array.device(), inputs, None, |[index, parameter]| factor(index, parameter.astype(real)))?;
        Ok(self.with(multiply(array, factors)?))
    }

    fn alternating_signs(&self) -> Result<Self> {
        self.times(1.0, |index, one| (index & 1).equal(0).r#where(&one, -&one))
    }

    fn first_times(&self, factor: f64) -> Result<Self> {
        self.times(factor, |index, factor| index.equal(0).r#where(factor, 1))
    }

    fn ends_times(&self, factor: f64) -> Result<Self> {
        self.first_times(factor)?.reversed()?.first_times(factor)?.reversed()
    }

    /// Each element turned by this angle, times its index plus `lead`.
    fn turned(&self, angle: f64, lead: f64) -> Result<Self> {
        let real = self.array.dtype().real();
        self.times(angle, |index, angle| {
            let angle = (index.astype(real) + lead) * angle;
            angle.cos().complex(angle.sin())
        })
    }

    /// These elements at the even places, and those of `odd` at the others, from the last back.
    fn woven(&self, odd: &Self) -> Result<Self> {
        let mut shape = self.array.shape().to_vec();
        shape[self.axis] += odd.length();
        let result = self.with(Array::unwritten(self.array.device(), self.array.dtype(), &shape)?);
        result.alternate(0).array.assign(&self.array)?;
        result.alternate(1).array.assign(odd.reversed()?.array)?;
        Ok(result)
    }

    fn spectrum(&self) -> Result<Self> {
        Ok(self.with(fft::rfft(&self.array, None, self.axis as isize, Norm::Backward)?))
    }

    /// Half of the cosine transform of type 2, by Makhoul's reordering into one real transform of the same length.
    fn half_cosine_2(&self) -> Result<Self> {
        let length = self.length();
        let terms = self
            .alternate(0)
            .then(&self.alternate(1).reversed()?)?
            .spectrum()?
            .turned(-PI / (2 * length) as f64, 0.0)?;
        let upper = self.with(negative(terms.array.imag()?)?).part(1, (length - 1) / 2).reversed()?;
        self.with(terms.array.real()).then(&upper)
    }

    /// The same steps, backwards.
    fn cosine_3(&self) -> Result<Self> {
        let (length, half) = (self.length(), self.length() / 2);
        let upper = self.part(length - half, half).reversed()?.padded(1, 0)?;
        let terms = self
            .with(complex(self.part(0, half + 1).array, negative(upper.array)?)?)
            .turned(PI / (2 * length) as f64, 0.0)?;
        let mixed = self.with(fft::irfft(&terms.array, length, self.axis as isize, Norm::Forward)?);
        mixed.part(0, length - half).woven(&mixed.part(length - half, half))
    }

    /// Half of the cosine transform of type 4. An even length takes a complex transform of half that length.
    fn half_cosine_4(&self) -> Result<Self> {
        if !self.length().is_multiple_of(2) {
            return Ok(self.padded(0, self.length())?.half_cosine_2()?.alternate(1));
        }
        let angle = -PI / self.length() as f64;
        let pairs =
            self.with(complex(self.alternate(0).array, self.alternate(1).reversed()?.array)?).turned(angle, 0.25)?;
        let terms =
            self.with(fft::fft(&pairs.array, None, self.axis as isize, Norm::Backward)?).turned(angle, 0.0)?.array;
        self.with(terms.real()).woven(&self.with(negative(terms.imag()?)?))
    }

    /// The unscaled transform, as an array and a factor that it still needs.
    fn transform(&self, wave: Wave, kind: usize, is_orthogonal: bool) -> Result<(Self, f64)> {
        let length = self.length();
        let weighted = |lines: Self, weigh: fn(&Self, f64) -> Result<Self>, factor| {
            if is_orthogonal { weigh(&lines, factor) } else { Ok(lines) }
        };
        let cosine = |lines: Self| lines.transform(Wave::Cosine, kind, is_orthogonal);
        Ok(match (wave, kind) {
            (Wave::Cosine, 1) => {
                ensure!(length > 1, Value, "a cosine transform of type 1 needs at least 2 points");
                let lines = weighted(self.part(0, length), Self::ends_times, SQRT_2)?;
                let terms = lines.then(&lines.part(1, length - 2).reversed()?)?.spectrum()?;
                (weighted(self.with(terms.array.real()), Self::ends_times, FRAC_1_SQRT_2)?, 1.0)
            }
            (Wave::Cosine, 2) => (weighted(self.half_cosine_2()?, Self::first_times, FRAC_1_SQRT_2)?, 2.0),
            (Wave::Cosine, 3) => (weighted(self.part(0, length), Self::first_times, SQRT_2)?.cosine_3()?, 1.0),
            (Wave::Cosine, _) => (self.half_cosine_4()?, 2.0),
            (Wave::Sine, 1) => (self.with(self.padded(1, length + 1)?.spectrum()?.array.imag()?).part(1, length), -2.0),
            (Wave::Sine, 2) => {
                let (lines, factor) = cosine(self.alternating_signs()?)?;
                (lines.reversed()?, factor)
            }
            (Wave::Sine, _) => {
                let (lines, factor) = cosine(self.reversed()?)?;
                (lines.alternating_signs()?, factor)
            }
        })
    }
}

fn transform(x: &Array, wave: Wave, is_inverse: bool, how: &Trigonometric) -> Result<Array> {
    ensure!((1..=4).contains(&how.kind), Value, "the type must be from 1 to 4, not {}", how.kind);
    if x.dtype().is_complex() {
        return complex(transform(&x.real(), wave, is_inverse, how)?, transform(&x.imag()?, wave, is_inverse, how)?);
    }
    let last: Vec<_> = (-(how.lengths.as_ref().map_or(x.ndim(), Vec::len) as isize)..0).collect();
    let axes = normalize_axes(how.axes.as_ref().unwrap_or(&last), x.ndim())?;
    let lengths = how.lengths.clone().unwrap_or_else(|| vec![-1; axes.len()]);
    ensure!(lengths.len() == axes.len(), Value, "s is {}, but there are {} axes", Tuple(&lengths), axes.len());
    let kind = if is_inverse && matches!(how.kind, 2 | 3) { 5 - how.kind } else { how.kind };
    let mut array = x.astype(if x.dtype().is_float() { x.dtype().promote(DType::F32) } else { DType::F64 })?;
    for (&axis, &length) in axes.iter().zip(&lengths) {
        let own = array.shape()[axis];
        let length = if length == -1 { Some(own) } else { usize::try_from(length).ok() }.filter(|&length| length > 0);
        let length = length.ok_or_else(|| error!(Value, "a transform needs at least 1 point along axis {axis}"))?;
        let lines = Lines { array, axis };
        let lines = if length > own { lines.padded(0, length - own)? } else { lines.part(0, length) };
        let (lines, factor) = lines.transform(wave, kind, how.orthogonalize.unwrap_or(how.norm == Norm::Ortho))?;
        let period = 2.0
            * (length as f64
                + if kind > 1 {
                    0.0
                } else if wave == Wave::Sine {
                    1.0
                } else {
                    -1.0
                });
        let divisor = match (how.norm, is_inverse) {
            (Norm::Ortho, _) => period.sqrt(),
            (Norm::Backward, true) | (Norm::Forward, false) => period,
            _ => 1.0,
        };
        array = multiply(lines.array, factor / divisor)?;
    }
    Ok(array)
}

/// The discrete cosine transform.
#[doc(alias = "dct")]
pub fn dctn(x: &Array, how: &Trigonometric) -> Result<Array> {
    named("dct", || transform(x, Wave::Cosine, false, how))
}

/// The inverse of [`dctn`].
#[doc(alias = "idct")]
pub fn idctn(x: &Array, how: &Trigonometric) -> Result<Array> {
    named("idct", || transform(x, Wave::Cosine, true, how))
}

/// The discrete sine transform.
#[doc(alias = "dst")]
pub fn dstn(x: &Array, how: &Trigonometric) -> Result<Array> {
    named("dst", || transform(x, Wave::Sine, false, how))
}

/// The inverse of [`dstn`].
#[doc(alias = "idst")]
pub fn idstn(x: &Array, how: &Trigonometric) -> Result<Array> {
    named("idst", || transform(x, Wave::Sine, true, how))
}
