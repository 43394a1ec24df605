/*
format = 1
name = "power_law"
description = "A power of q"
parameters = [
    { name = "power", default = 4, description = "The exponent, without its minus sign" },
]
*/

fn Iq(q: real, p: Parameters) -> real {
    return pow(q, -p.power);
}
