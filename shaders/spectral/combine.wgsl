// The second half of a step of a reduction. It makes the line's reflector `v`, adds the step's terms to the panel, and
// finds the next line.
//
// The matrix so far is `M - sum(left * right)`, over the panel's terms. Reflecting its rows subtracts `w * v` from it,
// where `w` is `conj(tau)` times its product with `conj(v)`. If it is Hermitian its columns are reflected too, which
// shifts `w` along `conj(v)`, and subtracts the adjoint term as well. The next line is the column `first`.

var<workgroup> heads: array<Number, MAX_TERMS>;
var<workgroup> weights: array<Number, MAX_TERMS>;
var<workgroup> partials: array<Real, LANES>;

// `I - tau v v^H`, whose adjoint takes the line to `beta` times a unit vector. `v` is 1, then `scale` times the tail.
struct Reflector { tau: Number, scale: Number, beta: Real }

fn reflector_for(head: Number, tail: Real) -> Reflector {
    // A tail whose squares begin to underflow is far below rounding errors, and is dropped.
    let is_flat = less(tail, FAINT_SQUARE);
    if is_flat & iszero_R(imaginary_part(head)) { return Reflector(zero(), zero(), real_part(head)); }
    let exponent = select(0, exponent_of(magnitude(head)), is_flat);
    let alpha = times_two_to_the(head, -exponent);
    let opposite = with_sign_of(sqrt_R(add(squared_size(alpha), select(tail, ZERO, is_flat))), real_part(alpha));
    let distance = plus(alpha, from_real(opposite));
    let scale = either(over_real(conjugate(distance), squared_size(distance)), zero(), is_flat);
    return Reflector(over_real(distance, opposite), scale, ldexp_R(negated(opposite), exponent));
}

// `M[place, first]`.
fn in_first_column(place: u32) -> Number {
    let stored = transposed(params.first * params.stride + place);
    return either(stored, conjugate(stored), IS_HERMITIAN);
}

// For a Hermitian matrix: how much of `conj(v)` to add to `w`, and `w[first]`. Its terms come in adjoint pairs.
struct Symmetry { shift: Real, head: Number }

fn symmetry_for(reflector: Reflector) -> Symmetry {
    var quadratic = ZERO;
    for (var lane = 0u; lane < LANES; lane++) { quadratic = add(quadratic, partials[lane]); }
    let along = times(conjugate(reflector.scale), work(products() + params.first));
    var head = plus(in_first_column(params.first), along);
    var form = plus(plus(head, along), from_real(mul(quadratic, squared_size(reflector.scale))));
    for (var term = 0u; term < params.terms; term++) {
        form = minus_product(form, conjugate(weights[term ^ 1u]), weights[term]);
        head = minus_product(head, conjugate(heads[term ^ 1u]), weights[term]);
    }
    let shift = negated(mul(mul(HALF, squared_size(reflector.tau)), real_part(form)));
    return Symmetry(shift, plus_product(from_real(shift), conjugate(reflector.tau), head));
}

fn run(group: u32, lane: u32) {
    let first = params.first;
    let of_line = coefficients() + params.terms;
    let reflector = reflector_for(work(of_line + 1u), real_part(work(of_line)));
    if lane < params.terms {
        let head = work(params.right + lane * params.stride + first);
        heads[lane] = head;
        weights[lane] = plus_product(head, conjugate(reflector.scale), work(coefficients() + lane));
    }
    if IS_HERMITIAN {
        var partial = ZERO;
        for (var at = first + 1u + lane; at < params.stride; at += LANES) {
            partial = add(partial, real_part(work(quadratics() + at)));
        }
        partials[lane] = partial;
    }
    workgroupBarrier();
    let place = first + group * LANES + lane;
    if place >= params.stride { return; }

    let newest = params.terms * params.stride + place;
    let v = either(times(reflector.scale, work(params.line + place)), one(), place == first);
    set_matrix(params.row * params.stride + place, v);
    set_work(params.right + newest, v);
    if place == first {
        set_taus(params.row, reflector.tau);
        set_band((first - params.row) * params.size + params.row, reflector.beta);
    }
    if place == params.row { return; }

    var column = in_first_column(place);
    var product = plus_product(column, conjugate(reflector.scale), work(products() + place));
    for (var term = 0u; term < params.terms; term++) {
        let factor = work(params.left + term * params.stride + place);
        product = minus_product(product, factor, weights[term]);
        column = minus_product(column, factor, heads[term]);
    }
    var w = times(conjugate(reflector.tau), product);
    if IS_HERMITIAN {
        let symmetry = symmetry_for(reflector);
        w = plus(w, times_real(conjugate(v), symmetry.shift));
        set_work(params.left + newest + params.stride, conjugate(v));
        set_work(params.right + newest + params.stride, conjugate(w));
        column = minus_product(column, conjugate(v), conjugate(symmetry.head));
    }
    column = plus(column, negative_T(w));
    set_work(params.left + newest, w);
    set_work(params.line + place, either(column, conjugate(column), IS_HERMITIAN));
    if IS_HERMITIAN & (place == first) { set_band(first, real_part(column)); }
}
