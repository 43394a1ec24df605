/*
format = 1
name = "hardsphere"
description = "Hard spheres, in the Percus-Yevick closure"
parameters = [
    { name = "radius_effective", units = "Ang", default = 50, limits = [0, inf], description = "Of the hard core" },
    { name = "volfraction", default = 0.2, limits = [0, 0.74], description = "Volume fraction" },
]
structure_factor = """
# The integrals of r**n sinc(k r) from 0 to 1. Their closed forms cancel for small k.
k = 2 * q * radius_effective
z = k * k
u = 1 / z
c = cos(k)
s = sin(k) * k * u
near = z < 0.04
m2 = where(near, 1/3 - z * (1/30 - z * (1/840 - z * (1/45360))), (s - c) * u)
m3 = where(near, 1/4 - z * (1/36 - z * (1/960 - z * (1/50400))), (2 * (s + (c - 1) * u) - c) * u)
m5 = where(near, 1/6 - z * (1/48 - z * (1/1200 - z * (1/60480))), (4 * s - c - 12 * m3) * u)
phi = volfraction
alpha = square(1 + 2 * phi)
beta = -1.5 * phi * square(2 + phi)
void = square(square(1 - phi))
void / (void + 24 * phi * (alpha * (m2 + 0.5 * phi * m5) + beta * m3))
"""
*/
