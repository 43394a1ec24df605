//! The row of `pad`.

use super::*;
use crate::error::{ensure, error};
use crate::ops::{Margin, PadMode};

#[derive(Clone, Copy)]
enum Mode {
    /// It copies elements, or is a constant.
    Plain(PadMode),
    Ramp,
    Statistic(fn(usize) -> Margin),
}

words!(Mode {
    "constant" => Self::Plain(PadMode::Constant(0.into())),
    "edge" => Self::Plain(PadMode::Edge),
    "wrap" => Self::Plain(PadMode::Wrap),
    "reflect" => Self::Plain(PadMode::Reflect),
    "symmetric" => Self::Plain(PadMode::Symmetric),
    "linear_ramp" => Self::Ramp,
    "maximum" => Self::Statistic(Margin::Maximum),
    "minimum" => Self::Statistic(Margin::Minimum),
    "mean" => Self::Statistic(Margin::Mean),
    "median" => Self::Statistic(Margin::Median),
    "empty" => Self::Plain(PadMode::Constant(0.into())),
});

#[derive(Clone, Copy, PartialEq)]
enum Parity {
    Even,
    Odd,
}

words!(Parity { "even" => Self::Even, "odd" => Self::Odd });

functions! {
    in "";

    /// A copy with margins. `pad_width` is one width, a pair for before and after, or a pair for each axis, and the
    /// values and `stat_length` take the same forms.
    fn pad(x: Array, pad_width: Pairs<usize>, mode: Mode = "constant", *, constant_values: Pairs<Scalar> = 0,
        stat_length: Option<Pairs<usize>> = None, end_values: Option<Pairs<Scalar>> = None,
        reflect_type: Option<Parity> = None) -> Array => {
        let is_mirror = matches!(mode, Mode::Plain(PadMode::Reflect | PadMode::Symmetric));
        ensure!(stat_length.is_none() || matches!(mode, Mode::Statistic(_)), Value, "pad: this mode takes no stat_length");
        ensure!(end_values.is_none() || matches!(mode, Mode::Ramp), Value, "pad: this mode takes no end_values");
        ensure!(reflect_type.is_none() || is_mirror, Value, "pad: this mode takes no reflect_type");
        let widths: Vec<_> = pad_width.0.iter().map(|&[before, after]| (before, after)).collect();
        let is_odd = reflect_type == Some(Parity::Odd);
        match (mode, &constant_values.0[..]) {
            (Mode::Plain(PadMode::Constant(_)), &[[a, b]]) if a == b => x.pad(&widths, PadMode::Constant(a)),
            (Mode::Plain(PadMode::Constant(_)), _) => x.pad_with(&widths, &constant_values.margins(Margin::Constant)),
            (Mode::Plain(PadMode::Reflect), _) if is_odd => x.pad_with(&widths, &[[Margin::OddReflect; 2]]),
            (Mode::Plain(_), _) if is_odd => x.pad_with(&widths, &[[Margin::OddSymmetric; 2]]),
            (Mode::Plain(mode), _) => x.pad(&widths, mode),
            (Mode::Ramp, _) => {
                x.pad_with(&widths, &end_values.unwrap_or(Pairs(vec![[0.into(); 2]])).margins(Margin::Ramp))
            }
            (Mode::Statistic(statistic), _) => {
                let lengths = stat_length.unwrap_or(Pairs(vec![[usize::MAX; 2]]));
                x.pad_with(&widths, &lengths.margins(statistic))
            }
        }
    };
}

/// Something for before and after each axis, or one pair for all.
struct Pairs<T>(Vec<[T; 2]>);

impl<T: Copy> Pairs<T> {
    fn margins(&self, margin: impl Fn(T) -> Margin) -> Vec<[Margin; 2]> {
        self.0.iter().map(|pair| pair.map(&margin)).collect()
    }
}

impl<T: Argument + Copy> Argument for Pairs<T> {
    const KIND: Kind = Kind::Plain;

    fn from_value(value: Value) -> Result<Self> {
        let pair = |value| {
            let items = if let Value::List(items) = value { items } else { vec![value] };
            match items.into_iter().map(T::from_value).collect::<Result<Vec<_>>>()?[..] {
                [both] => Ok([both; 2]),
                [before, after] => Ok([before, after]),
                ref items => Err(error!(Shape, "expected one number or a pair, not {}", items.len())),
            }
        };
        match value {
            Value::List(rows) if matches!(rows[..], [Value::List(_), ..]) => rows.into_iter().map(pair).collect(),
            value => Ok(vec![pair(value)?]),
        }
        .map(Self)
    }
}
