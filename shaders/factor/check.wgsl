// Raises a fault if a diagonal element shows that the matrix is singular, or not positive definite.

fn work() {
    let element = diagonal(0u, 0u);
    let is_negative = less_R(real_part(element), real_zero());
    if iszero_T(element) || (is_negative && (params.must_be_positive != 0u)) {
        raise_fault(0u);
    }
}
