/*
format = 1
name = "parallelepiped"
description = "A uniform rectangular box"
parameters = [
    { name = "sld", units = "1e-6/Ang^2", default = 4, kind = "sld", description = "Particle" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 1, kind = "sld", description = "Solvent" },
    { name = "length_a", units = "Ang", default = 35, limits = [0, inf], kind = "volume", description = "Along a" },
    { name = "length_b", units = "Ang", default = 75, limits = [0, inf], kind = "volume", description = "Along b" },
    { name = "length_c", units = "Ang", default = 400, limits = [0, inf], kind = "volume", description = "Along c" },
]
radius_effective_modes = [
    "equivalent cylinder excluded volume",
    "equivalent volume sphere",
    "half length_a",
    "half length_b",
    "half length_c",
    "equivalent circular cross-section",
    "half ab diagonal",
    "half diagonal",
]
diameter = "sqrt(length_a**2 + length_b**2 + length_c**2)"
width = "hypot(length_a, length_b)"
mirror_symmetric = true
*/

fn form_volume(p: Parameters) -> real {
    return p.length_a * p.length_b * p.length_c;
}

// The cylinder of the same volume, whose cross-section replaces the two sides that are most alike.
fn excluded_radius(a: real, b: real, c: real) -> real {
    let least = min(min(a, b), c);
    let most = max(max(a, b), c);
    let middle = max(min(a, b), min(max(a, b), c));
    let is_rod = middle - least <= most - middle;
    let r = sqrt(middle * select(most, least, is_rod) / PI);
    let l = select(least, most, is_rod);
    return 0.5 * cbrt(0.75 * r * (2.0 * r * l + (r + l) * (PI * r + l)));
}

fn radius_effective(mode: u32, p: Parameters) -> real {
    let ab_squared = square(p.length_a) + square(p.length_b);
    switch mode {
        case 1u: { return excluded_radius(p.length_a, p.length_b, p.length_c); }
        case 2u: { return cbrt(0.75 / PI * form_volume(p)); }
        case 3u: { return 0.5 * p.length_a; }
        case 4u: { return 0.5 * p.length_b; }
        case 5u: { return 0.5 * p.length_c; }
        case 6u: { return sqrt(p.length_a * p.length_b / PI); }
        case 7u: { return 0.5 * sqrt(ab_squared); }
        default: { return 0.5 * sqrt(ab_squared + square(p.length_c)); }
    }
}

fn Fqabc(qa: real, qb: real, qc: real, p: Parameters) -> real {
    let shape = sinc(qa * (0.5 * p.length_a)) * sinc(qb * (0.5 * p.length_b)) * sinc(qc * (0.5 * p.length_c));
    return 1e-2 * (p.sld - p.sld_solvent) * form_volume(p) * shape;
}
