//! Arrays as text, as NumPy prints them.

mod numbers;

use std::fmt;

use super::common::{named, restrided};
use crate::array::Array;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::layout::{Order, Tuple};

/// How arrays are printed. The defaults and the meanings are those of NumPy's `set_printoptions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrintOptions {
    /// The most digits after the point: 8.
    pub precision: usize,
    /// An array with more elements than this is summarised: 1000.
    pub threshold: usize,
    /// How many items a summary shows at each end of an axis: 3. It shows at least one.
    pub edge_items: usize,
    /// Where lines wrap: 75.
    pub line_width: usize,
    /// Whether small numbers are rounded to zero, instead of switching to scientific notation: false.
    pub suppress: bool,
}

impl Default for PrintOptions {
    fn default() -> Self {
        Self { precision: 8, threshold: 1000, edge_items: 3, line_width: 75, suppress: false }
    }
}

impl PrintOptions {
    /// NumPy's `str(array)`. It waits for the device, and reads only the elements that it shows.
    pub fn str(&self, array: &Array) -> Result<String> {
        named("str", || match array.ndim() {
            0 => Ok(numbers::alone(array.to_scalar()?, array.dtype())),
            _ => self.brackets(array, " ", 0, self.line_width),
        })
    }

    /// NumPy's `repr(array)`. It waits for the device, and reads only the elements that it shows.
    pub fn repr(&self, array: &Array) -> Result<String> {
        const OPENING: &str = "array(";
        let body = named("repr", || self.brackets(array, ", ", OPENING.len(), self.line_width.saturating_sub(1)))?;
        let (text, is_empty) = (format!("{OPENING}{body}"), array.size() == 0);
        let mut notes = Vec::new();
        if (is_empty && array.ndim() > 1) || array.size() > self.threshold {
            notes.push(format!("shape={}", Tuple(array.shape())));
        }
        if is_empty || !matches!(array.dtype(), DType::Bool | DType::I64 | DType::F64 | DType::C128) {
            notes.push(format!("dtype={}", array.dtype()));
        }
        if notes.is_empty() {
            return Ok(text + ")");
        }
        let notes = notes.join(", ");
        let fits = text.lines().last().map_or(0, str::len) + ", ".len() + notes.len() + ")".len() <= self.line_width;
        let gap = if fits { " ".into() } else { format!("\n{}", " ".repeat(OPENING.len())) };
        Ok(format!("{text},{gap}{notes})"))
    }

    /// The elements in nested brackets, for text that starts at column `indent`.
    fn brackets(&self, array: &Array, separator: &str, indent: usize, width: usize) -> Result<String> {
        if array.size() == 0 {
            return Ok("[]".into());
        }
        let edge = self.edge_items.max(1);
        let (mut axes, mut steps) = (Vec::new(), Vec::new());
        for (&extent, &stride) in array.shape().iter().zip(array.strides()) {
            if array.size() > self.threshold && extent > edge.saturating_mul(2) {
                axes.push(ShownAxis { items: 2 * edge + 1, gap: Some(edge) });
                steps.extend([(2, (extent - edge) as isize * stride), (edge, stride)]);
            } else {
                axes.push(ShownAxis { items: extent, gap: None });
                steps.push((extent, stride));
            }
        }
        let shown = restrided(array, steps);
        let count = shown.size();
        ensure!(count <= MAX_SHOWN, Limit, "it would show {count} elements, and the most is {MAX_SHOWN}");
        let (dtype, bytes) = (array.dtype(), shown.to_bytes(Order::C)?);
        let values: Vec<_> = bytes.chunks(dtype.itemsize()).map(|bytes| Scalar::from_bytes(dtype, bytes)).collect();
        let words = numbers::aligned(&values, dtype, self);
        if axes.is_empty() {
            return Ok(words.concat().trim_start().into());
        }
        Ok(Nesting { words: words.into_iter(), separator }.block(&axes, indent + 1, width))
    }
}

/// Summarising can't shorten an array whose axes are all short, and the text must fit in memory.
const MAX_SHOWN: usize = 1 << 24;

struct ShownAxis {
    items: usize,
    /// Which of the items is `...`.
    gap: Option<usize>,
}

struct Nesting<'a> {
    words: std::vec::IntoIter<String>,
    separator: &'a str,
}

impl Nesting<'_> {
    /// The next block with these axes, whose items start at column `indent`.
    fn block(&mut self, axes: &[ShownAxis], indent: usize, width: usize) -> String {
        let Some((axis, inner)) = axes.split_first() else { return self.words.next().unwrap_or_default() };
        // Each level leaves a column for its closing bracket.
        let width = width.saturating_sub(1);
        let (mut text, mut column) = (String::from("["), indent);
        for place in 0..axis.items {
            let item = if axis.gap == Some(place) { "...".into() } else { self.block(inner, indent + 1, width) };
            if place > 0 {
                text += self.separator;
                column += self.separator.len();
                if !inner.is_empty() || column + item.len() > width {
                    text.truncate(text.trim_end().len());
                    text += &("\n".repeat(inner.len().max(1)) + &" ".repeat(indent));
                    column = indent;
                }
            }
            text += &item;
            column += item.len();
        }
        text + "]"
    }
}

/// NumPy's `str`, or its `repr` with `{:#}`. A precision is honoured. If the array can't be read, it shows the error.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = PrintOptions::default();
        options.precision = f.precision().unwrap_or(options.precision);
        match if f.alternate() { options.repr(self) } else { options.str(self) } {
            Ok(text) => f.write_str(&text),
            Err(error) => write!(f, "<{error}>"),
        }
    }
}
