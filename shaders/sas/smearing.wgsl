// One smeared point of one set. Summing in blocks keeps float32 accurate along a slit.

const BLOCK = 64u;

fn kernel(id: vec3u) {
    let first = id.y * sharp_shape1() + spans[3u * id.x];
    let count = spans[3u * id.x + 1u];
    let first_weight = spans[3u * id.x + 2u];
    var total = smeared_type();
    for (var start = 0u; start < count; start += BLOCK) {
        var part = smeared_type();
        for (var i = start; i < min(start + BLOCK, count); i++) {
            part += weights[first_weight + i] * sharp[first + i];
        }
        total += part;
    }
    smeared[id.y * launch_size().x + id.x] = total;
}
