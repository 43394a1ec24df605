// Finds one root of the secular equation `1 + sum(weight² / (pole - root)) = 0`, as an offset from the nearest pole.
// A dispatch takes as many rounds as its loops may, and the next goes on from there.

// The equation times the offset, in terms of each pole's nearness `t = offset / (pole - root)`, which is within ±1.
struct Sums {
    // Of `weight² t`, and of their sizes.
    value: Real,
    bound: Real,
    // Of `weight² t²`.
    slope: Real,
    // Of `weight² |t|³`, over the poles behind the base and those beyond the root.
    behind: Real,
    ahead: Real,
}

fn sums_without(origin: u32, start: u32, poles: u32, base: Real, offset: Real) -> Sums {
    var sums = Sums(ZERO, ZERO, ZERO, ZERO, ZERO);
    for (var number = 0u; number < poles; number++) {
        let nearness = div(offset, past_root(real_at(POLE, start + number), base, offset));
        let term = select(mul(squared(real_at(WEIGHT, start + number)), nearness), ZERO, number == origin);
        let slope = mul(term, nearness);
        let bend = mul(slope, size_of(nearness));
        let is_behind = less(nearness, ZERO);
        sums.value = add(sums.value, term);
        sums.bound = add(sums.bound, size_of(term));
        sums.slope = add(sums.slope, slope);
        sums.behind = add(sums.behind, select(ZERO, bend, is_behind));
        sums.ahead = add(sums.ahead, select(bend, ZERO, is_behind));
    }
    return sums;
}

// What to multiply the offset by. It solves a model that matches the equation and two derivatives, with one pole at
// the base and one beyond the root, so convergence is cubic.
fn improvement(residual: Real, own: Real, sums: Sums) -> Real {
    let near = add(own, sums.behind);
    let slope = larger(sub(sums.slope, sums.behind), sums.ahead);
    let closeness = div(sums.ahead, larger(add(slope, sums.ahead), TINY));
    let far = mul(slope, sub(ONE, closeness));
    let level = add(residual, near);
    let a = sub(far, mul(level, closeness));
    let b = sub(add(level, mul(near, closeness)), far);
    let sum = add(size_of(b), root(size_of(add(squared(b), mul(mul(TWO, a), mul(TWO, near))))));
    let is_rising = less(ZERO, b);
    return div(select(sum, mul(TWO, near), is_rising), larger(select(mul(TWO, a), sum, is_rising), TINY));
}

fn run(place: u32, lane: u32) {
    let start = start_of(place);
    let poles = index_at(POLES, start);
    let number = place - start;
    if number >= poles { return; }
    var origin = number;
    var low = TINY;
    var high = MOST_WEIGHT;
    if number + 1u < poles { high = mul(HALF, gap(real_at(POLE, place + 1u), real_at(POLE, place))); }
    if poles == 1u {
        high = squared(real_at(WEIGHT, place));
        low = high;
    }
    var distance = high;
    if params.first_round > 0u {
        origin = index_at(ORIGIN, place);
        if origin == SOLVED { return; }
        low = real_at(LOW, place);
        high = real_at(HIGH, place);
        distance = size_of(real_at(OFFSET, place));
    }

    var is_solved = false;
    for (var attempt = params.first_round; (attempt < params.end_round) & !is_solved; attempt++) {
        let offset = select(negated(distance), distance, origin == number);
        let own = squared(real_at(WEIGHT, start + origin));
        let sums = sums_without(origin, start, poles, real_at(POLE, start + origin), offset);
        let residual = add(sub(offset, own), sums.value);
        let is_short = less(residual, ZERO);
        if (attempt == 0u) & is_short & (number + 1u < poles) {
            origin++;
        } else {
            low = select(low, distance, is_short);
            high = select(distance, high, is_short);
            let noise = mul(mul(TWO, EPSILON), add(add(distance, own), sums.bound));
            is_solved = less(size_of(residual), noise) | !less(mul(mul(TWO, EPSILON), high), sub(high, low));
            let guess = mul(distance, improvement(residual, own, sums));
            // Late rounds only bisect, the exponent first, so every root is found in time.
            if less(low, guess) & less(guess, high) & (attempt < MODEL_ROUNDS) {
                distance = guess;
            } else if !is_solved {
                let is_wide = less(mul(TWO, low), high);
                distance = select(mul(HALF, add(low, high)), mul(low, root(div(high, low))), is_wide);
            }
        }
    }

    let base = real_at(POLE, start + origin);
    let offset = select(negated(distance), distance, origin == number);
    set_index(ORIGIN, place, select(origin, SOLVED, is_solved));
    set_real(BASE, place, base);
    set_real(OFFSET, place, offset);
    set_real(LOW, place, low);
    set_real(HIGH, place, high);
    let shrinkage = select(ONE, real_at(SHRINKAGE, start), number == 0u);
    set_real(NEW_VALUE, index_at(POSITION, place), mul(root_value(base, offset), shrinkage));
}
