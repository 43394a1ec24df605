//! The types that a row's parameters may have. Each checks what a binding hands over, so all give the same errors.

use super::{SharedGenerator, Value};
use crate::array::{Array, Operand};
use crate::device::{Device, default_device};
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, ensure, error};
use crate::layout::{Axes, Order};

/// What a binding must know of a parameter, to convert its argument and to declare its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Python's `/` or `*`, which takes no argument.
    Marker,
    /// An array. Python uploads host data, to the device of the arrays beside it.
    Array,
    /// The same, except that a plain number stays one, and is weak.
    Operand,
    /// The same, except that a scalar on the host stays a number too, and an integer on the device is read.
    NumberOrArray,
    /// A list of arrays.
    Arrays,
    /// Python's `*arrays`, and a list elsewhere.
    Variadic,
    /// NumPy's `out`, where the result is stored. A cast may lower its kind only if it `casts_freely`.
    Out {
        /// As NumPy's reductions do.
        casts_freely: bool,
    },
    /// An array that the function writes to.
    Target,
    /// A device.
    Device,
    /// A source of random numbers. The function is a method of it.
    Generator,
    /// A dtype.
    DType,
    /// True or false.
    Bool,
    /// An integer.
    Int,
    /// One integer, or a list.
    Ints,
    /// An integer that is not negative.
    Count,
    /// One `Count`, or a list.
    Shape,
    /// A real number.
    Float,
    /// A list of real numbers.
    Floats,
    /// A number of any kind.
    Number,
    /// One of these words.
    Word(&'static [&'static str]),
    /// A number, a word or nested lists, which the row takes apart.
    Plain,
}

impl Kind {
    /// Whether it takes only integers.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Int | Self::Ints | Self::Count | Self::Shape)
    }
}

/// The type of a parameter.
pub trait Argument: Sized {
    /// What it takes.
    const KIND: Kind;
    /// Whether it takes `None`.
    const IS_NULLABLE: bool = false;

    /// Checks and converts an argument.
    fn from_value(value: Value) -> Result<Self>;
}

/// The error for an argument of the wrong type.
pub(super) fn expected(wanted: &str, value: &Value) -> Error {
    let found = match value {
        Value::Number(number, _) => &number.to_string(),
        Value::Word(word) => &format!("\"{word:.40}\""),
        Value::Missing | Value::None => "none",
        Value::List(_) => "a list",
        Value::Array(_) => "an array",
        Value::DType(_) => "a dtype",
        Value::Device(_) => "a device",
        Value::Generator(_) => "a generator",
    };
    error!(Type, "expected {wanted}, not {found}")
}

/// One integer or several, such as axes, or a shape that may hold -1.
pub(super) struct Ints(pub Vec<isize>);
/// One length or several.
pub(super) struct Shape(pub Vec<usize>);
/// A list of arrays. With `true`, Python takes them as `*arrays`.
pub(super) struct Arrays<const IS_VARIADIC: bool = false>(pub Vec<Array>);
/// An `out` that takes a result of its own kind or a lower one.
pub(super) type Out = Option<Destination<false>>;
/// An `out` that takes a result of any dtype.
pub(super) type CastOut = Option<Destination<true>>;
pub(super) struct Destination<const CASTS_FREELY: bool>(pub Array);
/// An array that the function writes to.
pub(super) struct Target(pub Array);
/// For a parameter that means one thing as a number, and another as an array.
pub(super) struct NumberOrArray(pub Value);

impl<const IS_VARIADIC: bool> Arrays<IS_VARIADIC> {
    pub fn borrowed(&self) -> Vec<&Array> {
        self.0.iter().collect()
    }
}

/// A row: the type, its kind, what a message calls it, and the values that it takes.
macro_rules! arguments {
    ($($type:ty, $kind:expr, $wanted:literal, { $($value:pat $(if $guard:expr)? => $argument:expr),+ })*) => {$(
        impl Argument for $type {
            const KIND: Kind = $kind;

            fn from_value(value: Value) -> Result<Self> {
                #[allow(unreachable_patterns, reason = "some take every value")]
                match value {
                    $($value $(if $guard)? => Ok($argument),)+
                    other => Err(expected($wanted, &other)),
                }
            }
        }
    )*};
}

arguments! {
    Array, Kind::Array, "an array", { Value::Array(array) => array }
    Target, Kind::Target, "an array", { Value::Array(array) => Self(array) }
    Destination<false>, Kind::Out { casts_freely: false }, "an array", { Value::Array(array) => Self(array) }
    Destination<true>, Kind::Out { casts_freely: true }, "an array", { Value::Array(array) => Self(array) }
    Arrays<false>, Kind::Arrays, "a list of arrays", { Value::List(items) => Self(each(items)?) }
    Arrays<true>, Kind::Variadic, "a list of arrays", { Value::List(items) => Self(each(items)?) }
    Operand, Kind::Operand, "an array or a number", {
        Value::Array(array) => Self::Array(array),
        Value::Number(number, _) => Self::Scalar(number)
    }
    NumberOrArray, Kind::NumberOrArray, "", { value => Self(value) }
    Value, Kind::Plain, "", { value => value }
    Device, Kind::Device, "a device", { Value::Device(device) => device, Value::None => default_device()? }
    SharedGenerator, Kind::Generator, "a generator", { Value::Generator(generator) => generator }
    DType, Kind::DType, "a dtype", { Value::DType(dtype) => dtype, Value::Word(name) => name.parse()? }
    bool, Kind::Bool, "true or false", { Value::Number(Scalar::Bool(truth), _) => truth }
    Scalar, Kind::Number, "a number", { Value::Number(number, _) => number }
    f64, Kind::Float, "a real number", {
        Value::Number(Scalar::Float(number), _) => number,
        Value::Number(Scalar::Int(number), _) => number as f64
    }
    Vec<f64>, Kind::Floats, "a list of real numbers", { Value::List(items) => each(items)? }
    isize, Kind::Int, "a whole number", { Value::Number(Scalar::Int(number), _) => narrowed(number)? }
    usize, Kind::Count, "a whole number", { Value::Number(Scalar::Int(number), _) => count(number)? }
    Ints, Kind::Ints, "", { value => Self(one_or_each(value)?) }
    Shape, Kind::Shape, "", { value => Self(one_or_each(value)?) }
}

fn each<T: Argument>(items: Vec<Value>) -> Result<Vec<T>> {
    items.into_iter().map(T::from_value).collect()
}

pub(super) fn one_or_each<T: Argument>(value: Value) -> Result<Vec<T>> {
    each(if let Value::List(items) = value { items } else { vec![value] })
}

fn narrowed<T: TryFrom<i128>>(number: i128) -> Result<T> {
    number.try_into().map_err(|_| error!(Value, "{number} is too large"))
}

fn count(number: i128) -> Result<usize> {
    ensure!(number >= 0, Value, "a length or count cannot be negative, but {number} was given");
    narrowed(number)
}

impl<T: Argument> Argument for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_NULLABLE: bool = true;

    fn from_value(value: Value) -> Result<Self> {
        if let Value::None = value { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

/// `None` means all.
impl Argument for Axes {
    const KIND: Kind = Kind::Ints;
    const IS_NULLABLE: bool = true;

    fn from_value(value: Value) -> Result<Self> {
        Ok(Option::<Ints>::from_value(value)?.map_or_else(Self::default, |axes| axes.0.as_slice().into()))
    }
}

/// Lets a parameter have a type whose values are words: `words!(Side { "left" => Side::Left, ... })`.
macro_rules! words {
    ($type:ty { $($word:literal => $value:expr),+ $(,)? }) => {
        impl Argument for $type {
            const KIND: Kind = Kind::Word(&[$($word),+]);

            fn from_value(value: Value) -> Result<Self> {
                Ok([$($value),+][$crate::ops::table::argument::choose(&[$($word),+], &value)?])
            }
        }
    };
}

pub(super) use words;

/// The place of a word among those allowed. As in NumPy, a single letter may have either case.
pub(super) fn choose(words: &[&str], value: &Value) -> Result<usize> {
    let wanted = || format!("one of \"{}\"", words.join("\", \""));
    let Value::Word(given) = value else { return Err(expected(&wanted(), value)) };
    let place = words.iter().position(|word| word == given || (word.len() == 1 && word.eq_ignore_ascii_case(given)));
    place.ok_or_else(|| error!(Value, "{}", expected(&wanted(), value)))
}

words!(Order { "C" => Order::C, "F" => Order::F });
