// One point of the mesh, seen from a detector or averaged over a part of all directions.

// The squares, and the amplitudes of a model that has them, for a tile of q points.
struct SasSums {
    squares: SasTile,
    amplitudes: SasTile,
}

// An invocation's part of a loop.
struct SasSteps {
    first: u32,
    end: u32,
    stride: u32,
}

struct SasView {
    q: SasTile,
    qx: SasTile,
    qy: SasTile,
    polar: SasSteps,
    azimuth: SasSteps,
    // On amplitudes, to keep their squares within float32.
    factor: real,
}

fn sas_term(factor: real, a: SasTile, b: SasTile, c: SasTile, p: Parameters) -> SasSums {
    let value = sas_model(a, b, c, p);
    if SAS_IS_AMPLITUDE {
        return SasSums(sas_squares(factor * value), factor * value);
    }
    return SasSums(value, SasTile());
}

fn sas_plus(sums: SasSums, weight: real, term: SasSums) -> SasSums {
    return SasSums(sums.squares + weight * term.squares, sums.amplitudes + weight * term.amplitudes);
}

// How many points a quarter turn needs. src/sas/ladder.rs explains this and the ladder.
fn sas_points_needed(phase: f32) -> f32 {
    return (phase + SAS_MARGIN.x * pow(phase + 1.0, 1.0 / 3.0) + SAS_MARGIN.y) / 4.0;
}

// The rungs' sizes are the floats from 4 up that have two bits of fraction.
fn sas_polar_steps(phase: f32, part: u32) -> SasSteps {
    let rounded_up = (bitcast<u32>(max(sas_points_needed(phase), 4.0)) + 0x1fffffu) >> 21u;
    let rung = min(rounded_up - (129u << 2u), sas_rungs() - 1u);
    let octave = rung >> 2u;
    let within = rung & 3u;
    let first = SAS_LADDER + ((22u + ((within * (within + 7u)) >> 1u)) << octave) - 22u;
    return SasSteps(first + part, first + ((4u + within) << octave), sas_polar_parts());
}

fn sas_azimuth_steps(phase: f32, part: u32) -> SasSteps {
    return SasSteps(part, u32(ceil(sas_points_needed(phase))) * SAS_QUADRANTS, sas_azimuth_parts());
}

fn sas_isotropic(view: SasView, row: u32, p: Parameters) -> SasSums {
    return sas_term(view.factor, view.q, view.q, view.q, p);
}

// The row holds the c axis. A cross product gives qab, since sqrt(q^2 - qc^2) would cancel.
fn sas_axial(view: SasView, row: u32, p: Parameters) -> SasSums {
    let x = sas_mesh[row + SAS_AXES];
    let y = sas_mesh[row + SAS_AXES + 1u];
    let beside = view.qx * y - view.qy * x;
    let above = view.q * sas_mesh[row + SAS_AXES + 2u];
    let qab = sas_lengths(beside, above);
    return sas_term(view.factor, qab, qab, view.qx * x + view.qy * y, p);
}

fn sas_along(view: SasView, axis: u32) -> SasTile {
    return view.qx * sas_mesh[axis] + view.qy * sas_mesh[axis + 1u];
}

// The row holds x and y of the a, b and c axes.
fn sas_triaxial(view: SasView, row: u32, p: Parameters) -> SasSums {
    let axes = row + SAS_AXES;
    return sas_term(view.factor, sas_along(view, axes), sas_along(view, axes + 2u), sas_along(view, axes + 4u), p);
}

fn sas_axial_average(view: SasView, row: u32, p: Parameters) -> SasSums {
    var sums = SasSums();
    for (var node = view.polar.first; node < view.polar.end; node += view.polar.stride) {
        let qab = view.q * sas_gauss_rules[3u * node + 1u];
        let qc = view.q * sas_gauss_rules[3u * node];
        sums = sas_plus(sums, sas_gauss_rules[3u * node + 2u], sas_term(view.factor, qab, qab, qc, p));
    }
    return sums;
}

// About the c axis the integrand is periodic, so equal steps are best.
fn sas_triaxial_average(view: SasView, row: u32, p: Parameters) -> SasSums {
    let share = 1.0 / real(view.azimuth.end);
    let turn = 1.5707963267948966 * real(SAS_QUADRANTS) * share;
    var sums = SasSums();
    for (var node = view.polar.first; node < view.polar.end; node += view.polar.stride) {
        let qc = view.q * sas_gauss_rules[3u * node];
        let qab = view.q * sas_gauss_rules[3u * node + 1u];
        var ring = SasSums();
        for (var spoke = view.azimuth.first; spoke < view.azimuth.end; spoke += view.azimuth.stride) {
            let direction = sas_sin_cos((real(spoke) + 0.5) * turn);
            ring = sas_plus(ring, 1.0, sas_term(view.factor, qab * direction.y, qab * direction.x, qc, p));
        }
        sums = sas_plus(sums, share * sas_gauss_rules[3u * node + 2u], ring);
    }
    return sums;
}
