// Sums one part of one set's mesh and quadrature for a tile of q points. src/sas/shader.rs writes the rest.
//
// y is the tile. x counts the parts within a group, and z counts the groups of each set in turn.

fn kernel(id: vec3u) {
    let lanes = launch_size().x;
    let slots = sas_slots();
    let groups = (slots + lanes - 1u) / lanes;
    let set_number = id.z / groups;
    let slot = (id.z - set_number * groups) * lanes + id.x;
    if slot >= slots {
        return;
    }
    let part = sas_first_part() + slot;
    let stride = sas_mesh_parts();
    let angle_part = part / stride;
    let azimuth_part = angle_part / sas_polar_parts();

    let header = sas_headers() + set_number * SAS_HEADER;
    let fixed = sas_fixed(header);
    let start = u32(sas_mesh[header]);
    let first = start + part - angle_part * stride;
    let end = start + u32(sas_mesh[header + 1u]);

    let padded = launch_size().y * SAS_TILE;
    let column = id.y * SAS_TILE;
    var view = SasView();
    view.q = sas_load(column);
    view.factor = sas_mesh[header + 3u];
    if SAS_IS_2D {
        view.qx = sas_load(padded + column);
        view.qy = sas_load(2u * padded + column);
    }
    let largest = sas_largest(view.q);
    view.polar = sas_polar_steps(largest * sas_diameter(), angle_part - azimuth_part * sas_polar_parts());
    view.azimuth = sas_azimuth_steps(largest * sas_width(), azimuth_part);

    var sums = SasSums();
    for (var point = first; point < end; point += stride) {
        let row = point * SAS_ROW;
        let p = sas_sized(fixed, row);
        if valid(p) {
            sums = sas_plus(sums, sas_mesh[row], sas_oriented(view, row, p));
        }
    }
    let columns = sas_columns();
    let results = (set_number * slots + slot) * columns;
    sas_store(results + column, sums.squares);
    if SAS_IS_AMPLITUDE && columns > 2u * padded {
        sas_store(results + padded + column, sums.amplitudes);
    }

    // The first tile also sums what doesn't depend on q, once for each point of the mesh.
    if id.y == 0u {
        let mode = u32(sas_mesh[header + 2u]);
        var totals = vec4<real>();
        for (var point = first; point < end && angle_part == 0u; point += stride) {
            let p = sas_sized(fixed, point * SAS_ROW);
            if valid(p) {
                let radius = select(real(0), radius_effective(max(mode, 1u), p), mode > 0u);
                totals += sas_mesh[point * SAS_ROW] * vec4<real>(1.0, form_volume(p), shell_volume(p), radius);
            }
        }
        let last = results + columns - 4u;
        sas_partials[last] = totals.x;
        sas_partials[last + 1u] = totals.y * view.factor * view.factor;
        sas_partials[last + 2u] = totals.z * view.factor * view.factor;
        sas_partials[last + 3u] = totals.w;
    }
}
