//! Arrays as text, laid out as NumPy prints them, with every digit that a value needs.

use std::fmt::Debug;

use anyhow::{Result, bail};
use ndgpu::{Array, Complex32, Complex64, DType, Element, f16};

/// NumPy's defaults: a larger array shows only the ends of each axis.
const MOST_VALUES: usize = 1000;
const VALUES_AT_EACH_END: usize = 3;

/// Such as `float32 (2, 3)`.
pub fn summary(array: &Array) -> String {
    let extents: Vec<_> = array.shape().iter().map(usize::to_string).collect();
    format!("{} ({}{})", array.dtype(), extents.join(", "), if array.ndim() == 1 { "," } else { "" })
}

pub fn values(array: &Array) -> Result<String> {
    match array.dtype() {
        DType::Bool => typed(array, |value: bool| if value { "True" } else { "False" }.into()),
        DType::I8 => typed(array, number::<i8>),
        DType::I16 => typed(array, number::<i16>),
        DType::I32 => typed(array, number::<i32>),
        DType::I64 => typed(array, number::<i64>),
        DType::U8 => typed(array, number::<u8>),
        DType::U16 => typed(array, number::<u16>),
        DType::U32 => typed(array, number::<u32>),
        DType::U64 => typed(array, number::<u64>),
        DType::F16 => typed(array, number::<f16>),
        DType::F32 => typed(array, number::<f32>),
        DType::F64 => typed(array, number::<f64>),
        DType::C64 => typed(array, |value: Complex32| complex(value.re, value.im)),
        DType::C128 => typed(array, |value: Complex64| complex(value.re, value.im)),
        other => bail!("cannot print {other}; write it to a file with -o"),
    }
}

/// `Debug` gives the shortest digits that read back exactly, and an exponent where that is shorter.
fn number<T: Debug>(value: T) -> String {
    format!("{value:?}").to_lowercase()
}

fn complex<T: Debug>(real: T, imaginary: T) -> String {
    let imaginary = number(imaginary);
    format!("{}{}{imaginary}j", number(real), if imaginary.starts_with('-') { "" } else { "+" })
}

fn typed<T: Element>(array: &Array, show: fn(T) -> String) -> Result<String> {
    if array.size() == 0 {
        return Ok("[]".into());
    }
    let values = array.to_vec::<T>()?;
    let (shape, abridged) = (array.shape(), array.size() > MOST_VALUES);
    // The first pass finds the width of the columns.
    let mut width = 0;
    nest(&values, shape, 1, abridged, &mut |value| {
        width = width.max(show(value).len());
        String::new()
    });
    Ok(nest(&values, shape, 1, abridged, &mut |value| format!("{:>width$}", show(value))))
}

fn nest<T: Copy>(
    values: &[T],
    shape: &[usize],
    depth: usize,
    abridged: bool,
    show: &mut dyn FnMut(T) -> String,
) -> String {
    let Some((&extent, inner)) = shape.split_first() else { return show(values[0]) };
    let stride = values.len() / extent;
    let mut part = |index: usize| nest(&values[index * stride..][..stride], inner, depth + 1, abridged, show);
    let parts: Vec<_> = if abridged && extent > 2 * VALUES_AT_EACH_END {
        let mut ends: Vec<_> = (0..VALUES_AT_EACH_END).chain(extent - VALUES_AT_EACH_END..extent).map(part).collect();
        ends.insert(VALUES_AT_EACH_END, "...".into());
        ends
    } else {
        (0..extent).map(&mut part).collect()
    };
    let separator = if inner.is_empty() { " ".into() } else { "\n".repeat(inner.len()) + &" ".repeat(depth) };
    format!("[{}]", parts.join(&separator))
}
