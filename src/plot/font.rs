//! Measures and rasterises text.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};

/// Viewers that lack the first have one of about its widths.
pub(super) const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

static FONT: LazyLock<FontRef> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is valid"));

/// Each glyph of a line whose em is `size` pixels, with the position of its right edge.
fn glyphs(text: &str, size: f64) -> impl Iterator<Item = (Glyph, f64)> {
    let font = FONT.as_scaled(size as f32 * FONT.height_unscaled() / FONT.units_per_em().unwrap_or(1.0));
    text.chars().scan((0.0, None), move |(caret, previous), character| {
        let mut glyph = font.scaled_glyph(character);
        *caret += previous.replace(glyph.id).map_or(0.0, |previous| font.kern(previous, glyph.id));
        glyph.position = point(*caret, 0.0);
        *caret += font.h_advance(glyph.id);
        Some((glyph, f64::from(*caret)))
    })
}

pub(super) fn width(text: &str, size: f64) -> f64 {
    glyphs(text, size).last().map_or(0.0, |(_, right)| right)
}

/// The text on one line of at most `room` pixels, and free of the characters that XML forbids.
pub(super) fn fitted(text: &str, size: f64, room: f64) -> String {
    const MOST_CHARACTERS: usize = 400;
    let is_forbidden = |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    let line = text.chars().take(MOST_CHARACTERS).collect::<String>().replace(is_forbidden, " ");
    if width(&line, size) <= room {
        return line;
    }
    let room = room - width("…", size);
    line.chars().take(glyphs(&line, size).take_while(|&(_, right)| right <= room).count()).chain(['…']).collect()
}

/// Calls `ink` with each pixel's coverage, and its position from the start of the baseline.
pub(super) fn rasterise(text: &str, size: f64, mut ink: impl FnMut(i32, i32, f32)) {
    for outline in glyphs(text, size).filter_map(|(glyph, _)| FONT.outline_glyph(glyph)) {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| ink(corner.x as i32 + x as i32, corner.y as i32 + y as i32, coverage));
    }
}
