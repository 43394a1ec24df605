/*
format = 1
name = "mono_gauss_coil"
description = "Debye's Gaussian polymer coil"
parameters = [
    { name = "i_zero", units = "1/cm", default = 70, limits = [0, inf], description = "Intensity at q = 0" },
    { name = "rg", units = "Ang", default = 75, limits = [0, inf], kind = "volume", description = "Gyration" },
]
radius_effective_modes = ["R_g", "2R_g", "3R_g", "sqrt(5/3)*R_g"]
*/

fn radius_effective(mode: u32, p: Parameters) -> real {
    return p.rg * select(real(mode), sqrt(5.0 / 3.0), mode == 4u);
}

// The closed form cancels near zero.
fn Iq(q: real, p: Parameters) -> real {
    let x = square(q * p.rg);
    let tail = 1.0 / 360.0 - x * (1.0 / 2520.0 - x * (1.0 / 20160.0 - x * (1.0 / 181440.0)));
    let series = 1.0 - x * (1.0 / 3.0 - x * (1.0 / 12.0 - x * (1.0 / 60.0 - x * tail)));
    return p.i_zero * select(2.0 * (expm1(-x) + x) / x / x, series, x < 0.1);
}
