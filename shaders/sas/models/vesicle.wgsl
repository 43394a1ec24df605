/*
format = 1
name = "vesicle"
description = "A spherical shell with solvent inside and out"
parameters = [
    { name = "sld", units = "1e-6/Ang^2", default = 0.5, kind = "sld", description = "Shell" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 6.36, kind = "sld", description = "Solvent" },
    { name = "volfraction", default = 0.05, limits = [0, 1], description = "Volume fraction of the shells alone" },
    { name = "radius", units = "Ang", default = 100, limits = [0, inf], kind = "volume", description = "Hollow" },
    { name = "thickness", units = "Ang", default = 30, limits = [0, inf], kind = "volume", description = "Shell" },
]
radius_effective_modes = ["outer radius"]
*/

fn ball(radius: real) -> real {
    return 4.0 / 3.0 * PI * cube(radius);
}

fn form_volume(p: Parameters) -> real {
    return ball(p.radius + p.thickness);
}

fn shell_volume(p: Parameters) -> real {
    return 4.0 * PI * p.thickness * (p.radius * (p.radius + p.thickness) + square(p.thickness) / 3.0);
}

fn radius_effective(mode: u32, p: Parameters) -> real {
    return p.radius + p.thickness;
}

fn Fq(q: real, p: Parameters) -> real {
    let whole = form_volume(p) * sphere_form(q * (p.radius + p.thickness));
    let hollow = ball(p.radius) * sphere_form(q * p.radius);
    return 1e-2 * sqrt(p.volfraction) * (p.sld - p.sld_solvent) * (whole - hollow);
}
