/*
format = 1
name = "guinier"
description = "Guinier's law for low q"
parameters = [
    { name = "rg", units = "Ang", default = 60, description = "Radius of gyration; negative for a rise" },
]
*/

fn Iq(q: real, p: Parameters) -> real {
    return exp(-q * q * p.rg * abs(p.rg) / 3.0);
}
