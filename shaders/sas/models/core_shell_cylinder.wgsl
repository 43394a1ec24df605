/*
format = 1
name = "core_shell_cylinder"
description = "A cylinder with a shell around its side and over its ends"
parameters = [
    { name = "sld_core", units = "1e-6/Ang^2", default = 4, kind = "sld", description = "Core" },
    { name = "sld_shell", units = "1e-6/Ang^2", default = 4, kind = "sld", description = "Shell" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 1, kind = "sld", description = "Solvent" },
    { name = "radius", units = "Ang", default = 20, limits = [0, inf], kind = "volume", description = "Core" },
    { name = "thickness", units = "Ang", default = 20, limits = [0, inf], kind = "volume", description = "Shell" },
    { name = "length", units = "Ang", default = 400, limits = [0, inf], kind = "volume", description = "Core" },
]
radius_effective_modes = [
    "excluded volume",
    "equivalent volume sphere",
    "outer radius",
    "half outer length",
    "half min outer dimension",
    "half max outer dimension",
    "half outer diagonal",
]
diameter = "hypot(2 * (radius + thickness), length + 2 * thickness)"
*/

fn form_volume(p: Parameters) -> real {
    return PI * square(p.radius + p.thickness) * (p.length + 2.0 * p.thickness);
}

fn radius_effective(mode: u32, p: Parameters) -> real {
    let r = p.radius + p.thickness;
    let l = p.length + 2.0 * p.thickness;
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

fn rod(qab: real, qc: real, radius: real, half_length: real) -> real {
    return 2.0 * PI * square(radius) * half_length * disc_form(qab * radius) * sinc(qc * half_length);
}

fn Fqac(qab: real, qc: real, p: Parameters) -> real {
    let core = rod(qab, qc, p.radius, 0.5 * p.length);
    let whole = rod(qab, qc, p.radius + p.thickness, 0.5 * p.length + p.thickness);
    return 1e-2 * ((p.sld_core - p.sld_shell) * core + (p.sld_shell - p.sld_solvent) * whole);
}
