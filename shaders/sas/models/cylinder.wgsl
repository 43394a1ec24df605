/*
format = 1
name = "cylinder"
description = "A uniform right circular cylinder"
parameters = [
    { name = "sld", units = "1e-6/Ang^2", default = 4, kind = "sld", description = "Particle" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 1, kind = "sld", description = "Solvent" },
    { name = "radius", units = "Ang", default = 20, limits = [0, inf], kind = "volume", description = "Across c" },
    { name = "length", units = "Ang", default = 400, limits = [0, inf], kind = "volume", description = "Along c" },
]
radius_effective_modes = [
    "excluded volume",
    "equivalent volume sphere",
    "radius",
    "half length",
    "half min dimension",
    "half max dimension",
    "half diagonal",
]
diameter = "hypot(2 * radius, length)"
*/

fn form_volume(p: Parameters) -> real {
    return PI * square(p.radius) * p.length;
}

fn radius_effective(mode: u32, p: Parameters) -> real {
    let r = p.radius;
    let l = p.length;
    switch mode {
        case 1u: { return 0.5 * cbrt(0.75 * r * (2.0 * r * l + (r + l) * (PI * r + l))); }
        case 2u: { return cbrt(0.75 * r * r * l); }
        case 3u: { return r; }
        case 4u: { return 0.5 * l; }
        case 5u: { return min(r, 0.5 * l); }
        case 6u: { return max(r, 0.5 * l); }
        default: { return sqrt(r * r + 0.25 * l * l); }
    }
}

fn Fqac(qab: real, qc: real, p: Parameters) -> real {
    return 1e-2 * (p.sld - p.sld_solvent) * form_volume(p) * disc_form(qab * p.radius) * sinc(qc * (0.5 * p.length));
}
