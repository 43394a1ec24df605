// A float32 field in C order, as a coloured relief.

struct Look {
    size: vec2f,
    low: f32,
    high: f32,
    colours: array<vec4f, 6>,
    relief: f32,
    contours: f32,
}

@group(0) @binding(0) var<storage> field: array<f32>;
@group(0) @binding(1) var<uniform> look: Look;

// Under fast-math, as on Metal, a plain test of the bits is folded away. So they pass a zero that no compiler knows.
fn is_finite(value: f32) -> bool {
    return ((bitcast<u32>(value) | (arrayLength(&field) >> 31u)) & 0x7f800000u) != 0x7f800000u;
}

const LIGHT = normalize(vec3f(-0.5, -0.6, 0.7));
const GLINT = normalize(LIGHT + vec3f(0, 0, 1));
const NOT_FINITE = vec4f(0.3, 0.3, 0.33, 1);

fn three_cells(centre: vec2i, down: i32) -> vec3f {
    let last = vec2i(look.size) - 1;
    let row = clamp(centre.y + down, 0, last.y) * (last.x + 1);
    let cells = row + clamp(centre.x + vec3i(-1, 0, 1), vec3i(0), vec3i(last.x));
    return vec3f(field[cells.x], field[cells.y], field[cells.z]);
}

// A quadratic B-spline has no creases, so the light doesn't show the grid.
fn weights(t: f32) -> vec3f {
    return vec3f(0.5 * (1 - t) * (1 - t), 0.5 + t * (1 - t), 0.5 * t * t);
}

fn slopes(t: f32) -> vec3f {
    return vec3f(t - 1, 1 - 2 * t, t);
}

fn colour_of(level: f32) -> vec3f {
    let place = 5 * saturate(level);
    var colour = look.colours[0].rgb;
    colour = mix(colour, look.colours[1].rgb, saturate(place));
    colour = mix(colour, look.colours[2].rgb, saturate(place - 1));
    colour = mix(colour, look.colours[3].rgb, saturate(place - 2));
    colour = mix(colour, look.colours[4].rgb, saturate(place - 3));
    return mix(colour, look.colours[5].rgb, saturate(place - 4));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let point = corner.place * look.size;
    let centre = vec2i(point);
    let t = fract(point);
    let cells = mat3x3f(three_cells(centre, -1), three_cells(centre, 0), three_cells(centre, 1));
    let row = cells * weights(t.y);
    let span = look.high - look.low;
    let level = (dot(row, weights(t.x)) - look.low) / span;
    let slope = vec2f(dot(row, slopes(t.x)), dot(cells * slopes(t.y), weights(t.x))) / span;

    let normal = normalize(vec3f(-look.relief * slope, 1));
    let diffuse = 1 + 0.7 * (dot(normal, LIGHT) - LIGHT.z);
    let glint = 0.5 * saturate(level) * pow(max(dot(normal, GLINT), 0.01), 48);

    let band = level * look.contours;
    let pixels_to_contour = abs(fract(band) - 0.5) / max(fwidth(band), 1e-6);
    let contour = 0.22 * saturate(1.2 - pixels_to_contour);

    let colour = mix(colour_of(level) * diffuse + glint, vec3f(1), contour);
    return select(NOT_FINITE, vec4f(colour, 1), is_finite(cells[1].y));
}
