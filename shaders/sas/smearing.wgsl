// One smeared pixel of one set. Summing in blocks keeps float32 accurate over many samples.

const BLOCK = 64u;

fn kernel(id: vec3u) {
    let count = weights_shape0();
    let first = id.y * sharp_shape1() + id.x * count;
    var total = smeared_type();
    for (var start = 0u; start < count; start += BLOCK) {
        var part = smeared_type();
        for (var i = start; i < min(start + BLOCK, count); i++) {
            part += weights[i] * sharp[first + i];
        }
        total += part;
    }
    smeared[id.y * launch_size().x + id.x] = total;
}
