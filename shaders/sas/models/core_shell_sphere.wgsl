/*
format = 1
name = "core_shell_sphere"
description = "A sphere in a concentric shell"
parameters = [
    { name = "radius", units = "Ang", default = 60, limits = [0, inf], kind = "volume", description = "Core" },
    { name = "thickness", units = "Ang", default = 10, limits = [0, inf], kind = "volume", description = "Shell" },
    { name = "sld_core", units = "1e-6/Ang^2", default = 1, kind = "sld", description = "Core" },
    { name = "sld_shell", units = "1e-6/Ang^2", default = 2, kind = "sld", description = "Shell" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 3, kind = "sld", description = "Solvent" },
]
radius_effective_modes = ["outer radius", "core radius"]
*/

fn ball(radius: real) -> real {
    return 4.0 / 3.0 * PI * cube(radius);
}

fn form_volume(p: Parameters) -> real {
    return ball(p.radius + p.thickness);
}

fn radius_effective(mode: u32, p: Parameters) -> real {
    return select(p.radius, p.radius + p.thickness, mode == 1u);
}

fn Fq(q: real, p: Parameters) -> real {
    let core = (p.sld_core - p.sld_shell) * ball(p.radius) * sphere_form(q * p.radius);
    let whole = (p.sld_shell - p.sld_solvent) * form_volume(p) * sphere_form(q * (p.radius + p.thickness));
    return 1e-2 * (core + whole);
}
