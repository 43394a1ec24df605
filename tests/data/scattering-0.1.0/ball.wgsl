/*
format = 1
name = "ball"
parameters = [
    { name = "sld", units = "1e-6/Ang^2", default = 1, kind = "sld" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 6, kind = "sld" },
    { name = "radius", units = "Ang", default = 50, limits = [0, inf], kind = "volume" },
]
radius_effective_modes = ["radius"]
*/

fn form_volume(p: Parameters) -> real {
    return 4.0 / 3.0 * PI * cube(p.radius);
}

fn radius_effective(mode: u32, p: Parameters) -> real {
    return p.radius;
}

fn Fq(q: real, p: Parameters) -> real {
    return 1e-2 * (p.sld - p.sld_solvent) * form_volume(p) * sphere_form(q * p.radius);
}
