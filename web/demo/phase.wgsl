// A square complex64 array in C order. Hue is the phase, and each band of shade doubles the modulus.

struct Look {
    side: f32,
    // The modulus at which a band starts.
    unit: f32,
}

@group(0) @binding(0) var<storage> values: array<vec2f>;
@group(0) @binding(1) var<uniform> look: Look;

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let cell = vec2u(corner.place * look.side);
    let value = values[cell.y * u32(look.side) + cell.x] / look.unit;
    if all(value == vec2f(0)) {
        return vec4f(0, 0, 0, 1);
    }
    let turn = normalize(value);
    let hue = vec3f(0.52, 0.52, 0.5) + turn.x * vec3f(0.3, 0.36, 0.1) + turn.y * vec3f(0.38, -0.14, -0.2);
    return vec4f(hue * (0.8 + 0.24 * fract(log2(length(value)))), 1);
}
