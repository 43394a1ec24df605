//! The table of functions: each of NumPy's functions, named once, for every language but Rust.
//!
//! Python, C and JavaScript each have one routine that turns their own values into [`Value`]s and calls a row.
//! Their shims, types and `docs/functions.md` are written from the rows by `scripts/generate`.
//!
//! # Adding a function
//!
//! 1. Write it in Rust, as a public method of [`Array`] or a function of the crate, under NumPy's name.
//! 2. Add a row to its family's file in this folder. A new file also goes in `FAMILIES`.
//! 3. Run `scripts/generate`, and commit what it writes. A test fails until then.
//!
//! ```text
//! functions! {
//!     in "linalg";
//!
//!     /// The sentence that every language shows.
//!     fn eigh(a: Array, /, UPLO: Triangle = "L") -> EighResult { eigenvalues, eigenvectors } [cost(Product)] =>
//!         a.eigh(UPLO);
//! }
//! ```
//!
//! | Part of a row | What it says |
//! |---|---|
//! | `in "linalg";` | The namespace of the block's rows. `""` is the top level |
//! | `async fn` | It waits for the device, so its body may `.await`, and JavaScript gives a promise |
//! | Parameters | NumPy's names and order, with `/` and `*` as in Python. A type is any [`Argument`]: `argument.rs` has them, and `words!` adds a choice of words |
//! | Defaults | `None`, a bool, a number, a word such as `"float64"`, or integers such as `[-2, -1]` |
//! | Results | A variant of [`Returns`], or a name with fields. The body gives a `Result` of an array, a tuple or a `Vec` of them |
//! | `[flags]` | The `const` methods of [`Function`], such as `method`, `checked` and `or_one` |
//!
//! A parameter that is added later goes last among those of its sort, so that no call in any language changes meaning.

mod argument;
mod function;

use std::convert::Infallible;
use std::sync::Arc;

pub use argument::{Argument, Kind};
use argument::{Arrays, CastOut, Ints, NumberOrArray, Out, Shape, Target, words};
use function::{Body, Results, functions};
pub use function::{Cost, Function, Parameter, Returns};
use parking_lot::Mutex;

use super::Generator;
use crate::array::{Array, Operand};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::Result;

mod arranging;
#[cfg(feature = "scipy")]
mod bessel;
#[cfg(feature = "scipy")]
mod cosines;
mod creation;
#[cfg(feature = "scipy")]
mod distance;
#[cfg(feature = "distributions")]
mod distributions;
mod emath;
#[cfg(feature = "fft")]
mod fft;
#[cfg(feature = "scipy")]
mod filters;
mod histograms;
#[cfg(feature = "scipy")]
mod images;
#[cfg(feature = "linalg")]
mod linalg;
mod numerics;
mod padding;
#[cfg(feature = "linalg")]
mod polynomial_fits;
mod polynomials;
mod products;
mod random;
mod ranks;
mod reductions;
#[cfg(feature = "bits")]
mod representation;
mod searching;
mod sets;
mod shaping;
#[cfg(feature = "scipy")]
mod signal;
#[cfg(feature = "scipy")]
mod special;
#[cfg(feature = "linalg")]
mod spectral;
#[cfg(feature = "scipy")]
mod structured;
#[cfg(feature = "ufuncs")]
mod ufunc;

const FAMILIES: &[&[Function]] = &[
    creation::ROWS,
    shaping::ROWS,
    arranging::ROWS,
    reductions::ROWS,
    searching::ROWS,
    ranks::ROWS,
    histograms::ROWS,
    #[cfg(feature = "ufuncs")]
    ufunc::ROWS,
    products::ROWS,
    padding::ROWS,
    sets::ROWS,
    numerics::ROWS,
    #[cfg(feature = "scipy")]
    bessel::ROWS,
    #[cfg(feature = "bits")]
    representation::ROWS,
    polynomials::ROWS,
    #[cfg(feature = "linalg")]
    polynomial_fits::ROWS,
    emath::ROWS,
    #[cfg(feature = "linalg")]
    linalg::ROWS,
    #[cfg(feature = "linalg")]
    spectral::ROWS,
    #[cfg(feature = "fft")]
    fft::ROWS,
    random::ROWS,
    #[cfg(feature = "scipy")]
    filters::ROWS,
    #[cfg(feature = "scipy")]
    images::ROWS,
    #[cfg(feature = "scipy")]
    signal::ROWS,
    #[cfg(feature = "scipy")]
    distance::ROWS,
    #[cfg(feature = "scipy")]
    cosines::ROWS,
    #[cfg(feature = "scipy")]
    structured::ROWS,
    #[cfg(feature = "distributions")]
    distributions::ROWS,
    #[cfg(feature = "scipy")]
    special::ROWS,
];

/// Every row.
pub static FUNCTIONS: [Function; count(false)] = select(false);

/// The rows of the npm package's small entry. They are picked while compiling, so that it links no others.
pub static SMALL: [Function; count(true)] = select(true);

/// NumPy's own names for elementwise operations, beside the Array API's.
pub const OP_ALIASES: &[(&str, &str)] = &[
    ("absolute", "abs"),
    ("power", "pow"),
    ("true_divide", "divide"),
    ("mod", "remainder"),
    ("conjugate", "conj"),
    ("invert", "bitwise_invert"),
    ("bitwise_not", "bitwise_invert"),
    ("left_shift", "bitwise_left_shift"),
    ("right_shift", "bitwise_right_shift"),
    ("arcsin", "asin"),
    ("arccos", "acos"),
    ("arctan", "atan"),
    ("arctan2", "atan2"),
    ("arcsinh", "asinh"),
    ("arccosh", "acosh"),
    ("arctanh", "atanh"),
    ("fix", "trunc"),
];

/// Puts as many of the wanted rows as fit in `rows`, and counts them all.
const fn collect(only_small: bool, rows: &mut [Function]) -> usize {
    let (mut family, mut found) = (0, 0);
    while family < FAMILIES.len() {
        let mut rest = FAMILIES[family];
        while let [row, others @ ..] = rest {
            if row.is_small || !only_small {
                if found < rows.len() {
                    rows[found] = *row;
                }
                found += 1;
            }
            rest = others;
        }
        family += 1;
    }
    found
}

const fn count(only_small: bool) -> usize {
    collect(only_small, &mut [])
}

const fn select<const N: usize>(only_small: bool) -> [Function; N] {
    let mut rows = [FAMILIES[0][0]; N];
    collect(only_small, &mut rows);
    rows
}

/// The row with a full name such as `linalg.norm`.
pub fn find(rows: &'static [Function], full_name: &str) -> Option<&'static Function> {
    let (namespace, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
    rows.iter().find(|row| row.name == name && row.namespace == namespace)
}

/// A name as JavaScript spells it. An underscore at the end stays.
pub fn camel_case(name: &str) -> String {
    let capital = |(place, word): (usize, &str)| match word.split_at_checked(1) {
        _ if place == 0 => word.into(),
        Some((first, rest)) => first.to_ascii_uppercase() + rest,
        None => "_".into(),
    };
    name.split('_').enumerate().map(capital).collect()
}

/// A generator that a binding's object owns, and that calls advance.
pub type SharedGenerator = Arc<Mutex<Generator>>;

/// No parameter takes lists that nest deeper, and so a binding can refuse one that contains itself.
pub const MAX_NESTING: usize = 3;

/// An argument, as a binding hands it over. Its parameter's [`Argument`] checks it.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// It was left out, and so has its default.
    #[default]
    Missing,
    /// Python's `None`, and JavaScript's `null`.
    None,
    /// A number, and the dtype that it has if it is one of NumPy's scalars.
    Number(Scalar, Option<DType>),
    /// One of a choice of words, or a dtype's name.
    Word(String),
    /// Numbers, arrays or further lists.
    List(Vec<Value>),
    /// An array.
    Array(Array),
    /// A dtype.
    DType(DType),
    /// A device.
    Device(Device),
    /// A source of random numbers.
    Generator(SharedGenerator),
}

impl From<Operand> for Value {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Array(array) => Self::Array(array),
            Operand::Scalar(number) => Self::Number(number, None),
        }
    }
}

macro_rules! defaults {
    ($($type:ty => |$default:pat_param| $value:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($default: $type) -> Self {
                $value
            }
        }
    )*};
}

defaults! {
    Option<Infallible> => |_| Self::None;
    bool => |truth| Self::Number(truth.into(), None);
    i32 => |number| Self::Number(number.into(), None);
    f64 => |number| Self::Number(number.into(), None);
    &str => |word| Self::Word(word.into());
    [i32; 2] => |pair| Self::List(pair.map(Self::from).into());
}
