//! Writes marks as SVG, and paints them as PNG.

use zeno::{Fill, Join, Mask, Stroke, Style};

use super::font;
use super::marks::{Align, BLACK, Colour, Mark, PAGE, Pen, Point, WHITE, mix};
use crate::error::{Result, error};

const PIXELS_PER_INCH: f64 = 300.0;
/// Half the font's x-height, in ems.
const MIDDLE: f64 = 0.273;
/// A dash and the gap after it.
const DASHES: [f32; 2] = [24.0, 12.0];

pub(super) fn svg(marks: &[Mark]) -> String {
    let ((width, height), family) = (PAGE, font::FAMILY);
    let size = format!(r#"width="{}in" height="{}in""#, width / PIXELS_PER_INCH, height / PIXELS_PER_INCH);
    let elements: String = marks.iter().map(|mark| element(mark) + "\n").collect();
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" font-family="{family}">
<rect width="100%" height="100%" fill="white"/>
{elements}</svg>
"#
    )
}

fn element(mark: &Mark) -> String {
    let hex = |[red, green, blue]: &Colour| format!("#{red:02x}{green:02x}{blue:02x}");
    match mark {
        Mark::Line(points, Pen { colour, width, is_dashed }) => {
            let dashes = if *is_dashed { format!("{} {}", DASHES[0], DASHES[1]) } else { "none".into() };
            let stroke = format!(r#"stroke="{}" stroke-width="{width}" stroke-dasharray="{dashes}""#, hex(colour));
            format!(r#"<path d="{}" fill="none" stroke-linejoin="round" {stroke}/>"#, path(points))
        }
        Mark::Dot { centre: (x, y), radius, colour } => {
            format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{}"/>"#, hex(colour))
        }
        Mark::Fill(frame, colour) => format!(r#"<path d="{}" fill="{}"/>"#, path(&frame.corners()), hex(colour)),
        Mark::Text { text, at: (x, y), size, align } => {
            let placement = match align {
                Align::Left => r#"text-anchor="start""#.into(),
                Align::Centre => r#"text-anchor="middle""#.into(),
                Align::Right => r#"text-anchor="end""#.into(),
                Align::Upright => format!(r#"text-anchor="middle" transform="rotate(-90 {x:.1} {y:.1})""#),
            };
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            format!(r#"<text x="{x:.1}" y="{:.1}" font-size="{size}" {placement}>{text}</text>"#, y + MIDDLE * size)
        }
    }
}

/// In SVG's notation, which zeno reads too.
fn path(points: &[Point]) -> String {
    format!("M{}", points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" L"))
}

pub(super) fn png(marks: &[Mark]) -> Result<Vec<u8>> {
    let mut page = Page(vec![WHITE; (PAGE.0 * PAGE.1) as usize]);
    marks.iter().for_each(|mark| page.paint(mark));

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, PAGE.0 as u32, PAGE.1 as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_filter(png::Filter::Up);
    let per_metre = (PIXELS_PER_INCH / 0.0254).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }));
    (encoder.write_header())
        .and_then(|mut writer| writer.write_image_data(page.0.as_flattened()).and_then(|()| writer.finish()))
        .map_err(|cause| error!(Io, "{cause}"))?;
    Ok(file)
}

/// Pixels, row by row.
struct Page(Vec<Colour>);

impl Page {
    fn paint(&mut self, mark: &Mark) {
        match *mark {
            Mark::Line(ref points, Pen { colour, width, is_dashed }) => {
                let dashes = if is_dashed { &DASHES[..] } else { &[] };
                self.shape(&path(points), Stroke::new(width as f32).join(Join::Round).dash(dashes, 0.0).into(), colour);
            }
            Mark::Dot { centre: (x, y), radius: r, colour } => {
                let halves = format!("M{x},{y} m-{r},0 a{r},{r} 0 0 0 {d},0 a{r},{r} 0 0 0 -{d},0", d = 2 * r);
                self.shape(&halves, Fill::NonZero.into(), colour);
            }
            Mark::Fill(frame, colour) => self.shape(&path(&frame.corners()), Fill::NonZero.into(), colour),
            Mark::Text { ref text, at, size, align } => {
                let start = match align {
                    Align::Left => 0.0,
                    Align::Centre | Align::Upright => -font::width(text, size) / 2.0,
                    Align::Right => -font::width(text, size),
                };
                font::rasterise(text, size, |x, y, coverage| {
                    let (along, down) = (x + start.round() as i32, y + (MIDDLE * size).round() as i32);
                    let (x, y) = if matches!(align, Align::Upright) { (down, -along) } else { (along, down) };
                    self.blend(at.0.round() as i32 + x, at.1.round() as i32 + y, BLACK, coverage.min(1.0).into());
                });
            }
        }
    }

    fn shape(&mut self, path: &str, style: Style, colour: Colour) {
        let (mask, bounds) = Mask::new(path).style(style).render();
        for (index, coverage) in (0..).zip(mask).filter(|&(_, coverage)| coverage > 0) {
            let (x, y) = (bounds.left + index % bounds.width as i32, bounds.top + index / bounds.width as i32);
            self.blend(x, y, colour, f64::from(coverage) / 255.0);
        }
    }

    fn blend(&mut self, x: i32, y: i32, colour: Colour, coverage: f64) {
        if (0..PAGE.0 as i32).contains(&x) && (0..PAGE.1 as i32).contains(&y) {
            let pixel = &mut self.0[(y * PAGE.0 as i32 + x) as usize];
            *pixel = mix(*pixel, colour, coverage);
        }
    }
}
