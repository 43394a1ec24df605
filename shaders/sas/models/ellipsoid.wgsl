/*
format = 1
name = "ellipsoid"
description = "A uniform ellipsoid of revolution"
parameters = [
    { name = "sld", units = "1e-6/Ang^2", default = 4, kind = "sld", description = "Particle" },
    { name = "sld_solvent", units = "1e-6/Ang^2", default = 1, kind = "sld", description = "Solvent" },
    { name = "radius_polar", units = "Ang", default = 20, limits = [0, inf], kind = "volume", description = "Along c" },
    { name = "radius_equatorial", units = "Ang", default = 400, limits = [0, inf], kind = "volume", description = "In ab" },
]
radius_effective_modes = ["average curvature", "equivalent volume sphere", "min radius", "max radius"]
diameter = "2 * maximum(radius_polar, radius_equatorial)"
*/

fn form_volume(p: Parameters) -> real {
    return 4.0 / 3.0 * PI * p.radius_polar * square(p.radius_equatorial);
}

// Isihara's excluded volume, as a multiple of that of a sphere with the same volume.
fn excluded(shorter: real, longer: real) -> real {
    let ratio = shorter / longer;
    let eccentricity = sqrt((1.0 - ratio) * (1.0 + ratio));
    let surface = 1.0 + asin(eccentricity) / (eccentricity * ratio);
    let curvature = 1.0 + square(ratio) * log1p((eccentricity + 1.0 - ratio) / ratio) / eccentricity;
    return select(1.0, 0.25 + 0.1875 * surface * curvature, shorter > 0.0 && ratio < 1.0);
}

fn radius_effective(mode: u32, p: Parameters) -> real {
    let shorter = min(p.radius_polar, p.radius_equatorial);
    let longer = max(p.radius_polar, p.radius_equatorial);
    switch mode {
        case 3u: { return shorter; }
        case 4u: { return longer; }
        default: {
            let factor = select(1.0, excluded(shorter, longer), mode == 1u);
            return cbrt(factor * p.radius_polar * square(p.radius_equatorial));
        }
    }
}

fn Fqac(qab: real, qc: real, p: Parameters) -> real {
    let phase = sqrt(square(qab * p.radius_equatorial) + square(qc * p.radius_polar));
    return 1e-2 * (p.sld - p.sld_solvent) * form_volume(p) * sphere_form(phase);
}
