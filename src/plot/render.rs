//! Hands marks to plotters' backends.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font;
use super::marks::{Align, Colour, Mark, PAGE, Pen, Point};
use crate::error::{Error, Result, error};

const SIZE: (u32, u32) = (PAGE.0 as u32, PAGE.1 as u32);
const PIXELS_PER_INCH: f64 = 300.0;
/// Half the font's x-height, in ems.
const MIDDLE: f64 = 0.273;
/// plotters divides a size by this to get the em.
const SIZE_PER_EM: f64 = 1.24;

pub(super) fn svg(marks: &[Mark]) -> Result<String> {
    let mut document = String::new();
    let page = SVGBackend::with_string(&mut document, SIZE).into_drawing_area();
    paint(&page, marks, |text, at, size, align| {
        let anchor = match align {
            Align::Left => HPos::Left,
            Align::Right => HPos::Right,
            Align::Centre | Align::Upright => HPos::Center,
        };
        let turn = if matches!(align, Align::Upright) { FontTransform::Rotate270 } else { FontTransform::None };
        let style = TextStyle::from((font::FAMILY, size * SIZE_PER_EM)).pos(Pos::new(anchor, VPos::Center));
        page.draw_text(text, &style.transform(turn), pixel(at)).map_err(failure)
    })?;
    drop(page);
    // The backend knows only whole pixels, so the size on paper is put in afterwards.
    let in_pixels = format!(r#"width="{}" height="{}""#, SIZE.0, SIZE.1);
    let (width, height) = (PAGE.0 / PIXELS_PER_INCH, PAGE.1 / PIXELS_PER_INCH);
    Ok(document.replacen(&in_pixels, &format!(r#"width="{width}in" height="{height}in" stroke-linejoin="round""#), 1))
}

pub(super) fn png(marks: &[Mark]) -> Result<Vec<u8>> {
    let mut pixels = vec![0; 3 * SIZE.0 as usize * SIZE.1 as usize];
    let page = BitMapBackend::with_buffer(&mut pixels, SIZE).into_drawing_area();
    paint(&page, marks, |text, at, size, align| {
        let part_before = match align {
            Align::Left => 0.0,
            Align::Right => 1.0,
            Align::Centre | Align::Upright => 0.5,
        };
        let (origin, start) = (pixel(at), pixel((-part_before * font::width(text, size), MIDDLE * size)));
        let mut outcome = Ok(());
        font::rasterise(text, size, |x, y, coverage| {
            let (along, down) = (start.0 + x, start.1 + y);
            let (x, y) = if matches!(align, Align::Upright) { (down, -along) } else { (along, down) };
            if coverage > 0.0 && outcome.is_ok() {
                outcome = page.draw_pixel((origin.0 + x, origin.1 + y), &BLACK.mix(coverage.min(1.0).into()));
            }
        });
        outcome.map_err(failure)
    })?;
    drop(page);

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIZE.0, SIZE.1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_filter(png::Filter::Up);
    let per_metre = (PIXELS_PER_INCH / 0.0254).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }));
    let mut writer = encoder.write_header().map_err(failure)?;
    writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(failure)?;
    Ok(file)
}

fn paint<B: DrawingBackend>(
    page: &DrawingArea<B, Shift>,
    marks: &[Mark],
    write: impl Fn(&str, Point, f64, Align) -> Result<()>,
) -> Result<()> {
    page.fill(&WHITE).map_err(failure)?;
    for mark in marks {
        match mark {
            Mark::Line(points, Pen { colour, width, is_dashed }) => {
                let points: Vec<_> = points.iter().copied().map(pixel).collect();
                let style = rgb(*colour).stroke_width(*width);
                match is_dashed {
                    true => page.draw(&DashedPathElement::new(points, 24, 12, style)),
                    false => page.draw(&PathElement::new(points, style)),
                }
                .map_err(failure)
            }
            Mark::Dot { centre, radius, colour } => {
                page.draw(&Circle::new(pixel(*centre), *radius, rgb(*colour).filled())).map_err(failure)
            }
            Mark::Fill(frame, colour) => {
                let corners = [(frame.left, frame.top), (frame.right, frame.bottom)].map(pixel);
                page.draw(&Rectangle::new(corners, rgb(*colour).filled())).map_err(failure)
            }
            Mark::Text { text, .. } if text.is_empty() => Ok(()),
            Mark::Text { text, at, size, align } => write(text, *at, *size, *align),
        }?;
    }
    page.present().map_err(failure)
}

fn pixel((x, y): Point) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

fn rgb([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn failure(cause: impl std::fmt::Display) -> Error {
    error!(Io, "{cause}")
}
