/*
format = 1
name = "lamellar"
description = "Uniform sheets at random orientations"
parameters = [
    { name = "thickness", units = "Ang", default = 50, limits = [0, inf], kind = "volume", description = "Sheet" },
    { name = "sld", units = "1e-6/Ang^2", default = 1, kind = "sld", description = "Sheet" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 6, kind = "sld", description = "Solvent" },
]
*/

fn Iq(q: real, p: Parameters) -> real {
    return 2e-4 * PI * p.thickness * square((p.sld - p.sld_solvent) * sinc(0.5 * q * p.thickness) / q);
}
