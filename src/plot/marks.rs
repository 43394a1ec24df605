//! What a page is made of. Lengths are in pixels at 300 to the inch, from the top left corner.

pub(super) type Point = (f64, f64);
pub(super) type Colour = [u8; 3];

pub(super) const PAGE: Point = (2100.0, 1680.0);
pub(super) const BLACK: Colour = [0, 0, 0];
pub(super) const WHITE: Colour = [255, 255, 255];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pen {
    pub colour: Colour,
    pub width: u32,
    pub is_dashed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and read from the bottom up.
    Upright,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

#[derive(Debug)]
pub(super) enum Mark {
    Line(Vec<Point>, Pen),
    Dot {
        centre: Point,
        radius: u32,
        colour: Colour,
    },
    Fill(Frame, Colour),
    /// `at` is half way up a lower-case letter.
    Text {
        text: String,
        at: Point,
        size: f64,
        align: Align,
    },
}

impl Pen {
    pub const fn solid(colour: Colour, width: u32) -> Self {
        Self { colour, width, is_dashed: false }
    }
}

impl Frame {
    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn contains(&self, (x, y): Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    /// All the way round, back to the first.
    pub fn corners(&self) -> Vec<Point> {
        let Self { left, top, right, bottom } = *self;
        vec![(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    }

    /// The part of a segment that lies inside, by the method of Liang and Barsky.
    pub fn clip(&self, from: Point, to: Point) -> Option<[Point; 2]> {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let (mut enter, mut leave) = (0.0f64, 1.0f64);
        let sides = [
            (-dx, from.0 - self.left),
            (dx, self.right - from.0),
            (-dy, from.1 - self.top),
            (dy, self.bottom - from.1),
        ];
        for (outward, room) in sides {
            if outward < 0.0 {
                enter = enter.max(room / outward);
            } else if outward > 0.0 {
                leave = leave.min(room / outward);
            } else if room < 0.0 {
                return None;
            }
        }
        let along = |part: f64| if part == 1.0 { to } else { (from.0 + part * dx, from.1 + part * dy) };
        (enter <= leave).then(|| [along(enter), along(leave)])
    }
}

/// Mixes a colour with a `part` of another.
pub(super) fn mix(colour: Colour, other: Colour, part: f64) -> Colour {
    [0, 1, 2].map(|channel| (f64::from(colour[channel]) * (1.0 - part) + f64::from(other[channel]) * part) as u8)
}
