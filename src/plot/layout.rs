//! Turns a figure into marks.

use std::collections::{BTreeMap, HashSet};

use super::axis::{Scale, Tick};
use super::legend::{Key, Legend};
use super::marks::{Align, BLACK, Colour, Frame, Mark, PAGE, Pen, Point, WHITE, mix};
use super::{Curve, Figure, Series, font};

/// Okabe and Ito's, which stay apart for colour-blind readers.
const COLOURS: [Colour; 6] =
    [[0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0], [86, 180, 233]];
const RULE: Pen = Pen::solid(BLACK, 3);
const TICK_TEXT: f64 = 40.0;
const LABEL_TEXT: f64 = 46.0;
const TITLE_TEXT: f64 = 48.0;
const LOWER_HEIGHT: f64 = 320.0;

struct Panel {
    frame: Frame,
    x: Scale,
    y: Scale,
    dot_radius: u32,
}

pub(super) fn draw(figure: &Figure) -> Vec<Mark> {
    let (x, y) = scales(figure);
    let residuals = residual_scale(figure);
    let y_ticks = y.ticks(9);
    let residual_ticks = residuals.map_or(Vec::new(), |scale| scale.ticks(5));

    let left = 125.0 + widest(&y_ticks).max(widest(&residual_ticks));
    let top = if figure.title.is_empty() { 45.0 } else { 120.0 };
    let mut whole = Frame { left, top, right: PAGE.0 - 45.0, bottom: PAGE.1 - 175.0 };
    let x_ticks = (2..=10).rev().map(|most| x.ticks(most)).find(|ticks| fit_side_by_side(ticks, whole.width()));
    let x_ticks = x_ticks.unwrap_or_default();
    for tick in &x_ticks {
        let overhang = label_width(tick) / 2.0 - (1.0 - tick.fraction) * whole.width();
        whole.right = whole.right.min(PAGE.0 - 20.0 - overhang);
    }

    let mut marks = Vec::new();
    let dot_radius = match figure.series.iter().map(|series| series.x.len()).sum::<usize>() {
        0..=150 => 8,
        151..=1000 => 6,
        _ => 4,
    };
    let mut upper = Panel { frame: whole, x, y, dot_radius };
    if let Some(y) = residuals {
        let lower = Panel { frame: Frame { top: whole.bottom - LOWER_HEIGHT, ..whole }, y, ..upper };
        upper.frame.bottom = lower.frame.top - 36.0;
        let zero = (lower.frame.top + lower.frame.bottom) / 2.0;
        marks.push(Mark::Line(vec![(whole.left, zero), (whole.right, zero)], Pen::solid([130; 3], 3)));
        for (series, &colour) in figure.series.iter().zip(COLOURS.iter().cycle()) {
            lower.dots(&series.x, &series.residuals, colour, &mut marks);
        }
        lower.axes(&x_ticks, &residual_ticks, &figure.residual_label, &mut marks);
    }
    let legend = upper.contents(figure, &mut marks);
    upper.axes(&x_ticks, &y_ticks, &figure.y.label, &mut marks);
    legend.draw(&upper.frame, &mut marks);

    for tick in x_ticks {
        let at = (whole.left + tick.fraction * whole.width(), whole.bottom + 45.0);
        marks.extend(tick.label.map(|text| Mark::Text { text, at, size: TICK_TEXT, align: Align::Centre }));
    }
    for (text, size, y) in [(&figure.x.label, LABEL_TEXT, PAGE.1 - 55.0), (&figure.title, TITLE_TEXT, 68.0)] {
        let (text, at) = (font::fitted(text, size, whole.width()), ((whole.left + whole.right) / 2.0, y));
        marks.push(Mark::Text { text, at, size, align: Align::Centre });
    }
    marks
}

/// The data set the ranges, so that a wild curve or error bar cannot squash them.
fn scales(figure: &Figure) -> (Scale, Scale) {
    let curves = || figure.series.iter().flat_map(|series| series.components.iter().chain([&series.fit]));
    let all = |values: fn(&Series) -> &Vec<f64>| figure.series.iter().flat_map(values).copied().collect::<Vec<_>>();
    let curve_x: Vec<f64> = curves().flat_map(|curve| &curve.x).copied().collect();
    let bar_ends = figure.series.iter().flat_map(Series::bars).flat_map(|(.., ends)| ends);
    let wanted: Vec<f64> = curves().flat_map(|curve| &curve.y).copied().chain(bar_ends).collect();
    (
        Scale::covering(figure.x.is_log, &all(|series| &series.x), &curve_x),
        Scale::covering(figure.y.is_log, &all(|series| &series.y), &wanted),
    )
}

fn residual_scale(figure: &Figure) -> Option<Scale> {
    let residuals = figure.series.iter().flat_map(|series| &series.residuals);
    let both_signs: Vec<f64> = residuals.flat_map(|residual| [1.0, 1.1, -1.0, -1.1].map(|by| by * residual)).collect();
    let is_shown = both_signs.iter().any(|residual| residual.abs() < 1e300);
    is_shown.then(|| Scale::covering(false, &both_signs, &[]))
}

fn label_width(tick: &Tick) -> f64 {
    tick.label.as_ref().map_or(0.0, |label| font::width(label, TICK_TEXT))
}

fn widest(ticks: &[Tick]) -> f64 {
    ticks.iter().map(label_width).fold(0.0, f64::max)
}

fn fit_side_by_side(ticks: &[Tick], length: f64) -> bool {
    let labelled: Vec<_> = ticks.iter().filter(|tick| tick.label.is_some()).collect();
    labelled.windows(2).all(|pair| (pair[1].fraction - pair[0].fraction) * length > widest(ticks) + TICK_TEXT)
}

impl Panel {
    fn place(&self, x: f64, y: f64) -> Option<Point> {
        let Frame { left, bottom, .. } = self.frame;
        Some((left + self.x.fraction(x)? * self.frame.width(), bottom - self.y.fraction(y)? * self.frame.height()))
    }

    /// All the bars lie under all the dots, and those under the curves.
    fn contents(&self, figure: &Figure, marks: &mut Vec<Mark>) -> Legend {
        let coloured = || figure.series.iter().zip(COLOURS.into_iter().cycle());
        coloured().for_each(|(series, colour)| self.bars(series, mix(colour, WHITE, 0.45), marks));
        let hidden: usize = coloured().map(|(series, colour)| self.dots(&series.x, &series.y, colour, marks)).sum();

        let mut legend = Legend::default();
        let mut spare_colours = COLOURS.into_iter().cycle().skip(figure.series.len());
        coloured().for_each(|(series, colour)| legend.add(Key::Dot(colour), &series.label));
        for series in &figure.series {
            let fit = Pen::solid(BLACK, 5);
            let dashed = |(curve, colour)| (curve, Pen { colour, width: 5, is_dashed: true });
            let components: Vec<_> = series.components.iter().zip(&mut spare_colours).map(dashed).collect();
            for &(curve, pen) in components.iter().chain([&(&series.fit, fit)]) {
                self.curve(curve, pen, marks);
            }
            for (curve, pen) in [(&series.fit, fit)].into_iter().chain(components) {
                legend.add(Key::Line(pen), if curve.x.is_empty() { "" } else { &curve.label });
            }
        }
        if hidden > 0 {
            let points = if hidden == 1 { "point" } else { "points" };
            let cause = if self.x.is_log || self.y.is_log { "≤ 0 or not finite" } else { "not finite" };
            legend.notes.push(format!("{hidden} {points} not shown ({cause})"));
        }
        legend.notes.extend_from_slice(&figure.notes);
        legend
    }

    /// Gives the number of points that have no place.
    fn dots(&self, x: &[f64], y: &[f64], colour: Colour, marks: &mut Vec<Mark>) -> usize {
        let centres: Vec<Point> = x.iter().zip(y).filter_map(|(&x, &y)| self.place(x, y)).collect();
        // A dot on top of another would only make the file larger.
        let mut taken = HashSet::new();
        let distinct = centres.iter().filter(|(x, y)| taken.insert((*x as i32 / 3, *y as i32 / 3)));
        marks.extend(distinct.map(|&centre| Mark::Dot { centre, radius: self.dot_radius, colour }));
        y.len() - centres.len()
    }

    fn bars(&self, series: &Series, colour: Colour, marks: &mut Vec<Mark>) {
        let mut columns: BTreeMap<i32, Vec<[f64; 2]>> = BTreeMap::new();
        for (x, y, [low, high]) in series.bars() {
            let (Some(_), Some(top)) = (self.place(x, y), self.place(x, high)) else { continue };
            // On a log axis, a bar that passes zero runs to the edge.
            let bottom = self.place(x, low).unwrap_or((top.0, self.frame.bottom));
            if let Some([top, bottom]) = self.frame.clip(top, bottom) {
                columns.entry(top.0.round() as i32).or_default().push([top.1, bottom.1]);
            }
        }
        for (x, mut bars) in columns {
            bars.sort_by(|a, b| a[0].total_cmp(&b[0]));
            bars.dedup_by(|next, kept| {
                let overlaps = next[0] <= kept[1];
                kept[1] = if overlaps { kept[1].max(next[1]) } else { kept[1] };
                overlaps
            });
            let line = |ends: [f64; 2]| Mark::Line(ends.map(|y| (x.into(), y)).into(), Pen::solid(colour, 3));
            marks.extend(bars.into_iter().map(line));
        }
    }

    fn curve(&self, curve: &Curve, pen: Pen, marks: &mut Vec<Mark>) {
        let mut points: Vec<_> = curve.x.iter().zip(&curve.y).map(|(&x, &y)| self.place(x, y)).collect();
        // Shorter steps would only make the file larger.
        points.dedup_by(|next, kept| next.zip(*kept).is_some_and(|(a, b)| (a.0 - b.0).hypot(a.1 - b.1) < 6.0));
        let mut pieces: Vec<Vec<Point>> = Vec::new();
        for [from, to] in points.windows(2).filter_map(|ends| self.frame.clip(ends[0]?, ends[1]?)) {
            match pieces.last_mut() {
                Some(piece) if piece.last() == Some(&from) => piece.push(to),
                _ => pieces.push(vec![from, to]),
            }
        }
        marks.extend(pieces.into_iter().map(|piece| Mark::Line(piece, pen)));
    }

    /// The frame with its ticks, and the text on its left.
    fn axes(&self, x_ticks: &[Tick], y_ticks: &[Tick], label: &str, marks: &mut Vec<Mark>) {
        let Frame { left, top, right, bottom } = self.frame;
        let length = |tick: &Tick| if tick.label.is_some() { 22.0 } else { 11.0 };
        marks.push(Mark::Line(self.frame.corners(), RULE));
        for tick in x_ticks {
            let x = left + tick.fraction * self.frame.width();
            let ends = [(bottom, bottom - length(tick)), (top, top + length(tick))];
            marks.extend(ends.map(|(from, to)| Mark::Line(vec![(x, from), (x, to)], RULE)));
        }
        for tick in y_ticks {
            let y = bottom - tick.fraction * self.frame.height();
            let ends = [(left, left + length(tick)), (right, right - length(tick))];
            marks.extend(ends.map(|(from, to)| Mark::Line(vec![(from, y), (to, y)], RULE)));
            let at = (left - 18.0, y + 4.0);
            marks.extend(tick.label.clone().map(|text| Mark::Text { text, at, size: TICK_TEXT, align: Align::Right }));
        }
        let room = self.frame.height() + 120.0;
        let size = (LABEL_TEXT * room / font::width(label, LABEL_TEXT)).clamp(0.75 * LABEL_TEXT, LABEL_TEXT).floor();
        let (text, at) = (font::fitted(label, size, room), (58.0, (top + bottom) / 2.0));
        marks.push(Mark::Text { text, at, size, align: Align::Upright });
    }
}
