// The first half of a step of a reduction: products of rows with the conjugate of the line's tail, which is what lies
// after `first`. The rows are the matrix's after `row`, the panel's right factors, and the line itself.
// A workgroup takes four of them.

var<workgroup> partials: array<Number, 4u * LANES>;

struct Four { x: Number, y: Number, z: Number, w: Number }

fn run(group: u32, lane: u32) {
    let is_in_matrix = group < params.matrix_groups;
    let lowest = select(4u * (group - params.matrix_groups), params.row + 1u + 4u * group, is_in_matrix);
    let numbers = lowest + vec4u(0u, 1u, 2u, 3u);
    var sums = Four(zero(), zero(), zero(), zero());
    if is_in_matrix {
        let starts = min(numbers, vec4u(params.stride - 1u)) * params.stride;
        for (var at = params.first + 1u + lane; at < params.stride; at += LANES) {
            let factor = conjugate(work(params.line + at));
            sums.x = plus_product(sums.x, matrix(starts.x + at), factor);
            sums.y = plus_product(sums.y, matrix(starts.y + at), factor);
            sums.z = plus_product(sums.z, matrix(starts.z + at), factor);
            sums.w = plus_product(sums.w, matrix(starts.w + at), factor);
        }
    } else {
        let starts = select(vec4u(params.line), params.right + numbers * params.stride, numbers < vec4u(params.terms));
        for (var at = params.first + 1u + lane; at < params.stride; at += LANES) {
            let factor = conjugate(work(params.line + at));
            sums.x = plus_product(sums.x, work(starts.x + at), factor);
            sums.y = plus_product(sums.y, work(starts.y + at), factor);
            sums.z = plus_product(sums.z, work(starts.z + at), factor);
            sums.w = plus_product(sums.w, work(starts.w + at), factor);
        }
    }
    partials[4u * lane] = sums.x;
    partials[4u * lane + 1u] = sums.y;
    partials[4u * lane + 2u] = sums.z;
    partials[4u * lane + 3u] = sums.w;
    workgroupBarrier();
    if lane >= 4u { return; }

    var total = zero();
    for (var other = 0u; other < LANES; other++) { total = plus(total, partials[4u * other + lane]); }
    let number = lowest + lane;
    if !is_in_matrix {
        if number <= params.terms { set_work(coefficients() + number, total); }
        // `combine` replaces the line while it still needs this.
        if number == params.terms { set_work(coefficients() + number + 1u, work(params.line + params.first)); }
    } else if number < params.stride {
        set_work(products() + number, total);
        if IS_HERMITIAN { set_work(quadratics() + number, times(work(params.line + number), total)); }
    }
}
