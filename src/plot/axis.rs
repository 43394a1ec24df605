//! An axis's range and ticks.

/// Beyond this, a range with its margins would overflow.
const HUGE: f64 = 1e300;
/// Free space at each end, as a fraction of the range.
const MARGIN: f64 = 0.04;

/// The range of an axis, in the coordinate that is linear on the page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub is_log: bool,
    low: f64,
    high: f64,
}

pub(super) struct Tick {
    /// From 0 to 1 along the axis.
    pub fraction: f64,
    /// A minor tick has none.
    pub label: Option<String>,
}

fn coordinate(is_log: bool, value: f64) -> Option<f64> {
    (value.abs() <= HUGE && (!is_log || value > 0.0)).then(|| if is_log { value.log10() } else { value })
}

impl Scale {
    /// Covers all of `needed`, and as much of `wanted` as leaves most of the room to `needed`.
    pub fn covering(is_log: bool, needed: &[f64], wanted: &[f64]) -> Self {
        let is_log = is_log && needed.iter().chain(wanted).any(|&value| coordinate(true, value).is_some());
        let extent = |values: &[f64]| {
            let coordinates = values.iter().filter_map(|&value| coordinate(is_log, value));
            coordinates.map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };
        let (mut low, mut high) = extent(needed).or(extent(wanted)).unwrap_or((0.0, 1.0));
        if let Some((least, most)) = extent(wanted) {
            let span = if is_flat(low, high) { f64::INFINITY } else { high - low };
            let reach = if is_log { (0.15 * span).max(0.3) } else { span };
            (low, high) = (least.clamp(low - reach, low), most.clamp(high, high + reach));
        }
        let margin = match is_flat(low, high) || is_log && high - low < 1e-10 {
            false => MARGIN * (high - low),
            true if is_log || low.abs() < 1e3 / HUGE => 1.0,
            true => 0.1 * low.abs(),
        };
        // Counts start at zero, not just below it.
        let starts_at_zero = !is_log && low == 0.0 && high > margin;
        Self { is_log, low: if starts_at_zero { 0.0 } else { low - margin }, high: high + margin }
    }

    /// Where a value lies: 0 and 1 are the ends.
    pub fn fraction(&self, value: f64) -> Option<f64> {
        coordinate(self.is_log, value).map(|at| ((at - self.low) / (self.high - self.low)).clamp(-1e6, 1e6))
    }

    /// Ticks, of which at most about `most` have labels.
    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        let most = most.max(2) as f64;
        let span = self.high - self.low;
        let ticks = match self.is_log {
            true if span >= 0.9 => log_ticks(self.low, self.high, most),
            true => linear_ticks(10f64.powf(self.low), 10f64.powf(self.high), most),
            false => linear_ticks(self.low, self.high, most),
        };
        let placed =
            ticks.into_iter().filter_map(|(value, label)| Some(Tick { fraction: self.fraction(value)?, label }));
        placed.filter(|tick| (-1e-9..=1.0 + 1e-9).contains(&tick.fraction)).collect()
    }
}

fn is_flat(low: f64, high: f64) -> bool {
    high - low <= 1e-11 * low.abs().max(high.abs()) + 1.0 / HUGE
}

fn linear_ticks(low: f64, high: f64, most: f64) -> Vec<(f64, Option<String>)> {
    if is_flat(low, high) {
        return Vec::new();
    }
    let least_step = (high - low) / most;
    let power = least_step.log10().floor() as i32;
    let steps = [(1.0, power, 5), (2.0, power, 4), (5.0, power, 5)];
    let (digit, power, parts) =
        (steps.into_iter().find(|&(digit, ..)| digit * decade(power) >= least_step)).unwrap_or((1.0, power + 1, 5));
    let small_step = digit * decade(power) / parts as f64;
    let top_power = low.abs().max(high.abs()).log10().floor() as i32;
    let label = |value: f64| match top_power {
        _ if value == 0.0 => "0".into(),
        -3..=5 => format!("{value:.*}", (-power).max(0) as usize),
        _ => format!("{:.*}×{}", (top_power - power).max(0) as usize, value / decade(top_power), ten_to(top_power)),
    };
    let tick = |index: i64| {
        let value = index as f64 * small_step;
        (value, (index % parts == 0).then(|| label(value).replace('-', "−")))
    };
    ((low / small_step).floor() as i64..=(high / small_step).ceil() as i64).map(tick).collect()
}

fn log_ticks(low: f64, high: f64, most: f64) -> Vec<(f64, Option<String>)> {
    let stride = ((high - low) / most).ceil() as i32;
    let has_few_decades = high.floor() - low.ceil() < 1.0 || high - low < 1.5;
    let is_plain = has_few_decades && low > -4.0 && high < 5.0;
    let mut ticks = Vec::new();
    for power in low.floor() as i32..=high.floor() as i32 {
        for digit in 1..=if stride == 1 { 9 } else { 1 } {
            let value = f64::from(digit) * decade(power);
            let is_major = if has_few_decades { matches!(digit, 1 | 2 | 5) } else { digit == 1 && power % stride == 0 };
            let label = is_major.then(|| match digit {
                _ if is_plain => format!("{value:.*}", (-power).max(0) as usize),
                1 => ten_to(power),
                _ => format!("{digit}×{}", ten_to(power)),
            });
            if is_major || stride <= 10 {
                ticks.push((value, label));
            }
        }
    }
    ticks
}

fn decade(power: i32) -> f64 {
    10f64.powf(power.into())
}

fn ten_to(power: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |character: char| character.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    "10".chars().chain(power.to_string().chars().map(raise)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(is_log: bool, values: &[f64]) -> String {
        let ticks = Scale::covering(is_log, values, &[]).ticks(7);
        ticks.into_iter().filter_map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn labels_are_round_numbers() {
        assert_eq!(labels(false, &[-0.21, 0.33]), "−0.2 −0.1 0 0.1 0.2 0.3");
        assert_eq!(labels(false, &[0.0, 2.1e7]), "0 0.5×10⁷ 1.0×10⁷ 1.5×10⁷ 2.0×10⁷");
        assert_eq!(labels(true, &[1e-3, 0.0, -4.0, 2.0]), "10⁻³ 10⁻² 10⁻¹ 10⁰");
        assert_eq!(labels(true, &[0.02, 0.3]), "0.02 0.05 0.1 0.2");
        assert_eq!(labels(true, &[60.0, 120.0]), "60 70 80 90 100 110 120");
        assert_eq!(labels(true, &[-3.0, -1.0]), "−3.0 −2.5 −2.0 −1.5 −1.0");
    }

    #[test]
    fn any_two_values_lie_within_an_axis_with_labels() {
        let sizes = [0.0, 5e-324, 1e-300, 1e-9, 1.0, 1.0 + 1e-15, 1.0 + 1e-9, 3.0, 1e15, 1e300];
        let values: Vec<f64> = sizes.iter().flat_map(|&size| [size, -size]).collect();
        for (is_log, &a, &b) in
            values.iter().flat_map(|a| values.iter().flat_map(move |b| [(false, a, b), (true, a, b)]))
        {
            let scale = Scale::covering(is_log, &[a, b, f64::NAN, f64::INFINITY], &[]);
            assert!([a, b].iter().filter_map(|&value| scale.fraction(value)).all(|at| (0.0..=1.0).contains(&at)));
            let ticks = scale.ticks(7);
            assert!(ticks.len() < 100 && ticks.iter().any(|tick| tick.label.is_some()), "{is_log} {a:e} {b:e}");
        }
    }
}
