override ROWS: u32;
override COLUMNS: u32;
// 1 where the surface encodes sRGB by itself.
override GAMMA: f32;

@group(0) @binding(0) var<storage> heights: array<f32>;
@group(0) @binding(1) var<storage> walls: array<f32>;

const TROUGH = vec3f(0.02, 0.36, 0.9);
const CALM = vec3f(0.003, 0.005, 0.012);
const CREST = vec3f(1.0, 0.42, 0.06);
const WALL = vec3f(0.8);

struct Corner {
    @builtin(position) position: vec4f,
    // From (0, 0) at the top left to (1, 1) at the bottom right.
    @location(0) place: vec2f,
}

// One triangle covers the window.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let place = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(2.0 * place.x - 1.0, 1.0 - 2.0 * place.y, 0.0, 1.0), place);
}

fn index_of(cell: vec2f) -> u32 {
    let inside = min(vec2u(max(cell, vec2f(0.0))), vec2u(COLUMNS, ROWS) - 1u);
    return inside.y * COLUMNS + inside.x;
}

fn height_at(point: vec2f) -> f32 {
    let cell = floor(point - 0.5);
    let weight = point - 0.5 - cell;
    let above = mix(heights[index_of(cell)], heights[index_of(cell + vec2f(1.0, 0.0))], weight.x);
    let below = mix(heights[index_of(cell + vec2f(0.0, 1.0))], heights[index_of(cell + 1.0)], weight.x);
    return mix(above, below, weight.y);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let point = corner.place * vec2f(f32(COLUMNS), f32(ROWS));
    let height = height_at(point);
    let energy = 6.0 * height * height;
    let water = mix(CALM, select(TROUGH, CREST, height > 0.0), energy / (1.0 + energy));
    return vec4f(pow(mix(water, WALL, walls[index_of(point)]), vec3f(GAMMA)), 1.0);
}
