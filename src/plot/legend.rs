//! The legend, which goes where it hides the least.

use super::font;
use super::marks::{Align, Colour, Frame, Mark, Pen, WHITE};

const TEXT: f64 = 38.0;
const ROW: f64 = 56.0;
const KEY: f64 = 90.0;
const PADDING: f64 = 20.0;
/// Clear of the ticks.
const INSET: f64 = 36.0;
const MOST_ENTRIES: usize = 10;
const MOST_NOTES: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    Dot(Colour),
    Line(Pen),
}

#[derive(Default)]
pub(super) struct Legend {
    entries: Vec<(Key, String)>,
    pub notes: Vec<String>,
}

impl Legend {
    pub fn add(&mut self, key: Key, label: &str) {
        if !label.is_empty() && !self.entries.contains(&(key, label.into())) {
            self.entries.push((key, label.into()));
        }
    }

    fn rows(&self) -> Vec<(Option<Key>, String)> {
        let entries = self.entries.iter().map(|(key, label)| (Some(*key), label.clone()));
        let notes = self.notes.iter().map(|note| (None, note.clone()));
        let mut rows = Vec::new();
        for (lines, most) in [(entries.collect::<Vec<_>>(), MOST_ENTRIES), (notes.collect(), MOST_NOTES)] {
            let shown = if lines.len() > most { most - 1 } else { lines.len() };
            rows.extend_from_slice(&lines[..shown]);
            rows.extend((shown < lines.len()).then(|| (None, format!("and {} more", lines.len() - shown))));
        }
        rows
    }

    pub fn draw(&self, panel: &Frame, marks: &mut Vec<Mark>) {
        let indent = |key: &Option<Key>| if key.is_some() { KEY + PADDING } else { 0.0 };
        let mut rows = self.rows();
        for (key, text) in &mut rows {
            *text = font::fitted(text, TEXT, 0.55 * panel.width() - indent(key));
        }
        let widths = rows.iter().map(|(key, text)| indent(key) + font::width(text, TEXT));
        let Some(width) = widths.reduce(f64::max) else { return };
        let frame = emptiest(panel, width + 2.0 * PADDING, rows.len() as f64 * ROW + PADDING, marks);

        marks.extend([Mark::Fill(frame, WHITE), Mark::Line(frame.corners(), Pen::solid([200; 3], 2))]);
        for (row, (key, text)) in rows.into_iter().enumerate() {
            let (x, y) = (frame.left + PADDING, frame.top + PADDING / 2.0 + (row as f64 + 0.5) * ROW);
            marks.extend(key.map(|key| match key {
                Key::Dot(colour) => Mark::Dot { centre: (x + KEY / 2.0, y), radius: 9, colour },
                Key::Line(pen) => Mark::Line(vec![(x, y), (x + KEY, y)], pen),
            }));
            marks.push(Mark::Text { text, at: (x + indent(&key), y + 3.0), size: TEXT, align: Align::Left });
        }
    }
}

fn emptiest(panel: &Frame, width: f64, height: f64, marks: &[Mark]) -> Frame {
    let places = [(1.0, 0.0), (0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (0.5, 0.0), (0.5, 1.0), (1.0, 0.5), (0.0, 0.5)];
    let frames = places.into_iter().map(|(across, down)| {
        let left = panel.left + INSET + across * (panel.width() - 2.0 * INSET - width);
        let top = panel.top + INSET + down * (panel.height() - 2.0 * INSET - height);
        Frame { left, top, right: left + width, bottom: top + height }
    });
    let hidden = |frame: &Frame| -> usize {
        let of_mark = |mark: &Mark| match mark {
            Mark::Dot { centre, .. } => 4 * usize::from(frame.contains(*centre)),
            Mark::Line(points, _) => points.windows(2).filter(|ends| frame.clip(ends[0], ends[1]).is_some()).count(),
            _ => 0,
        };
        marks.iter().map(of_mark).sum()
    };
    frames.min_by_key(hidden).expect("there are places")
}
