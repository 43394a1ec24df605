// Sines and 2 J1(x) / x in float32, with no branches. Nearly all of a model's time goes here.
//
// A model's phase has been rounded already. So these add an error of about 2e-7 of the wave's height, or a small part
// of that rounding, and leave out the library's exact reduction of huge angles.

const SAS_SERIES_REACH = 1.5;

// x + shift, less a whole number of half turns. The sign is the top bit of an odd number of them.
struct SasAngle {
    rest: f32,
    sign: u32,
}

fn sas_reduce(x: f32, shift: f32) -> SasAngle {
    let count = round((x + shift) * 0.31830987);
    // The first part of pi has 8 bits, so its product is exact. The barriers keep a driver from joining the parts.
    let rest = opaque_f32(opaque_f32(x - count * 3.140625) - count * 9.676536e-4) + shift;
    // Past 1e7 a float32 has no phase left, and the clamp keeps the wave bounded.
    return SasAngle(clamp(rest, -1.6, 1.6), bitcast<u32>(count + 12582912.0) << 31u);
}

fn sas_signed(x: f32, angle: SasAngle) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ angle.sign);
}

fn sas_sine_of(angle: SasAngle) -> f32 {
    let z = angle.rest * angle.rest;
    return sas_signed(angle.rest + angle.rest * z * sas_sin_poly(z), angle);
}

fn sas_sin(x: f32) -> f32 {
    return sas_sine_of(sas_reduce(x, 0.0));
}

fn sas_sin_cos(x: f32) -> vec2f {
    let angle = sas_reduce(x, 0.0);
    let z = angle.rest * angle.rest;
    return vec2f(sas_sine_of(angle), sas_signed(1.0 + z * sas_cos_poly(z), angle));
}

fn sas_disc_form(signed_x: f32) -> f32 {
    let x = abs(signed_x);
    let near = 1.0 + x * x * sas_disc_poly(x * x);
    let root = inverseSqrt(max(x, 4.0));
    let inverse = root * root;
    let z = inverse * inverse;
    let wave = sas_sine_of(sas_reduce(x, inverse * sas_disc_phase_poly(z) - 0.7853982));
    return select(root * inverse * sas_disc_height_poly(z) * wave, near, x < 4.0);
}
