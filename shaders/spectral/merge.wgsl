// What the kernels of divide and conquer share. A level merges neighbouring blocks of `half` columns.
//
// Two blocks that are solved leave a diagonal matrix of poles, coupled by one vector of weights: as a term of rank one
// in a symmetric matrix, and as a row in a bidiagonal one. Squared, the second is the first, so only `gap` differs.
// Each bidiagonal block but the last lacks its last row, and so has a null vector. That comes first in it, with the
// value 0 and a left vector that stands for the missing row.

// The rows of `reals`. By column of a solved block, ascending: its value, and the ends of its (right) vector.
const VALUE = 0u;
const FIRST = 1u;
const LAST = 2u;
// By position in the merged order: the ends again, the new value, the rotation that deflates it, and what normalises
// its new right and left vectors.
const OLD_FIRST = 3u;
const OLD_LAST = 4u;
const NEW_VALUE = 5u;
const COSINE = 6u;
const SINE = 7u;
const NORMALISER = 8u;
// By pole that is left. Its root lies at `OFFSET` from the nearest pole, `BASE`, and between `LOW` and `HIGH` from it.
const POLE = 10u;
const WEIGHT = 11u;
const EXACT_WEIGHT = 12u;
const BASE = 13u;
const OFFSET = 14u;
const LOW = 15u;
const HIGH = 16u;
// By merge, at its start: the power of two that it is scaled by, and how much of its first weight is real.
const UNIT = 17u;
const SHRINKAGE = 18u;

// The rows of `indices`. By position: the column that it came from, its pole's number or how it was deflated, and the
// column that it goes to.
const SOURCE = 0u;
const ROLE = 1u;
const RANK = 2u;
// By pole: its position, and the number of its base or else `SOLVED`.
const POSITION = 3u;
const ORIGIN = 4u;
// By merge: how many poles are left.
const POLES = 5u;

const DEFLATED = 0x80000000u;
const DEFLATED_ON_THE_RIGHT = 0x80000001u;
const SOLVED = 0x80000000u;

fn real_at(row: u32, place: u32) -> Real { return reals(row * params.size + place); }
fn set_real(row: u32, place: u32, x: Real) { set_reals(row * params.size + place, x); }
fn index_at(row: u32, place: u32) -> u32 { return indices(row * params.size + place); }
fn set_index(row: u32, place: u32, index: u32) { set_indices(row * params.size + place, index); }

fn start_of(place: u32) -> u32 { return place & ~(2u * params.half - 1u); }
fn end_of(start: u32) -> u32 { return min(start + 2u * params.half, params.size); }

// All accuracy rests on these differences being taken as they are written, so they use the guarded operations.
fn gap(pole: Real, base: Real) -> Real {
    let difference = subtract_R(pole, base);
    if IS_SINGULAR { return multiply_R(difference, add_R(pole, base)); }
    return difference;
}

fn past_root(pole: Real, base: Real, offset: Real) -> Real { return subtract_R(gap(pole, base), offset); }

fn root_value(base: Real, offset: Real) -> Real {
    if IS_SINGULAR { return sqrt_R(add(squared(base), offset)); }
    return add(base, offset);
}

struct Root { base: Real, offset: Real, inverse: Real }

fn root_at(place: u32) -> Root {
    let base = real_at(BASE, place);
    let offset = real_at(OFFSET, place);
    if IS_SINGULAR { return Root(base, offset, div(ONE, root_value(base, offset))); }
    return Root(base, offset, ONE);
}

// A component of a root's vectors, at a scale at which none overflows and the largest doesn't underflow.
struct Component { right: Real, left: Real }

fn component(solution: Root, start: u32, number: u32) -> Component {
    let pole = real_at(POLE, start + number);
    let nearness = div(solution.offset, past_root(pole, solution.base, solution.offset));
    let right = mul(real_at(EXACT_WEIGHT, start + number), nearness);
    return Component(right, mul(select(mul(pole, right), negated(solution.offset), number == 0u), solution.inverse));
}
