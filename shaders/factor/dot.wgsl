// Subtracts the product of the row `a` and the column `b` from the element `c`.

fn work() {
    var sum = zero();
    for (var k = member; k < params.depth; k += team_size()) {
        sum = plus_product(sum, a(0u, k), b(k, 0u));
    }
    sum = sum_over(team_size(), sum);
    if member == 0u {
        set_c(0u, 0u, subtract_T(c(0u, 0u), sum));
    }
}
