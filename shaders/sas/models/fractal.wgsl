/*
format = 1
name = "fractal"
description = "Teixeira's mass fractal of spherical blocks"
parameters = [
    { name = "volfraction", default = 0.05, limits = [0, 1], description = "Volume fraction of the blocks" },
    { name = "radius", units = "Ang", default = 5, limits = [0, inf], kind = "volume", description = "Block" },
    { name = "fractal_dim", default = 2, limits = [0, 6], description = "Fractal dimension" },
    { name = "cor_length", units = "Ang", default = 100, limits = [0, inf], description = "Size of a cluster" },
    { name = "sld_block", units = "1e-6/Ang^2", default = 2, kind = "sld", description = "Block" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 6.4, kind = "sld", description = "Solvent" },
]
*/

fn valid(p: Parameters) -> bool {
    return p.fractal_dim >= 0.0;
}

fn form_volume(p: Parameters) -> real {
    return 4.0 / 3.0 * PI * cube(p.radius);
}

// Arranged so that neither q = 0 nor a dimension of 1 divides by zero.
fn Iq(q: real, p: Parameters) -> real {
    let dimension = p.fractal_dim;
    let x = max(q * p.cor_length, 1e-10);
    let angle = atan(x);
    let blocks = exp(lgamma(dimension + 1.0)) * pow(p.cor_length / p.radius, dimension);
    let decay = angle / x * sinc((dimension - 1.0) * angle) * pow(1.0 + x * x, 0.5 * (1.0 - dimension));
    let block = 1e-2 * (p.sld_block - p.sld_solvent) * form_volume(p) * sphere_form(q * p.radius);
    return select(0.0, p.volfraction * square(block) * (1.0 + blocks * decay), p.radius > 0.0);
}
