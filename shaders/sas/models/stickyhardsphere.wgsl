/*
format = 1
name = "stickyhardsphere"
description = "Hard spheres in a narrow well, by perturbation of Baxter's solution"
parameters = [
    { name = "radius_effective", units = "Ang", default = 50, limits = [0, inf], description = "Of the hard core" },
    { name = "volfraction", default = 0.2, limits = [0, 0.74], description = "Volume fraction" },
    { name = "perturb", default = 0.05, limits = [0.01, 0.1], description = "Well width, over its outer diameter" },
    { name = "stickiness", default = 0.2, description = "Smaller is stickier" },
]
structure_factor = """
stretch = 1 / (1 - perturb)
eta = volfraction * stretch * square(stretch)
over_void = 1 / (1 - eta)
# The smaller root of Baxter's quadratic, which is NaN where there is none.
linear = stickiness + eta * over_void
constant = (2 + eta) * square(over_void)
root = constant / (linear + sqrt(square(linear) - eta * constant * (1/6)))
mu = root * eta * (1 - eta)
alpha = 12 * (1 + 2 * eta - mu) * square(over_void)
beta = 6 * (mu - 3 * eta) * square(over_void)
# What remains of sin(k) / k and (1 - cos(k)) / k**2 after their first terms, over -k**2.
k = 2 * q * radius_effective * stretch
z = k * k
u = 1 / z
near = z < 0.01
g = where(near, 1/6 - z * (1/120 - z * (1/5040)), (1 - sin(k) * k * u) * u)
j = where(near, 1/24 - z * (1/720 - z * (1/40320)), (0.5 - (1 - cos(k)) * u) * u)
h = 0.5 - z * j
a = 1 + eta * (alpha * (h - g) + beta * h - root * (1 - z * g))
b = eta * (alpha * (g - j) + beta * g - root * h)
where(alpha < 0, nan, 1 / (a * a + z * b * b))
"""
*/
