// The functions that come from the engine's table: their options, and their several results.

#include <math.h>

#include "check.h"

#define OPTIONS(...) LIST(ndgpu_argument, __VA_ARGS__)

static const float MIXED[] = {3, 1, 1, 0, 4, 0};

TEST(options_go_by_name) {
    ndgpu_array *x = matrix(2, 3, MIXED);
    ARRAY(rows, ndgpu_sort, x, NULL, 0);
    HOLDS(rows, 1, 1, 3, 0, 0, 4);
    ARRAY(flat, ndgpu_sort, x, OPTIONS({"descending", ndgpu_bool(true)}, {"axis", ndgpu_none()}));
    HOLDS(flat, 4, 3, 1, 1, 0, 0);
    ARRAY(running, ndgpu_cumsum, x, OPTIONS({"axis", ndgpu_int(1)}, {"dtype", ndgpu_int(NDGPU_INT16)}));
    ndgpu_dtype dtype = 0;
    OK(ndgpu_array_dtype(running, &dtype));
    CHECK(dtype == NDGPU_INT16);
    HOLDS(running, 3, 4, 5, 0, 4, 4);
    ndgpu_value before[] = {ndgpu_int(0), ndgpu_int(0)}, after[] = {ndgpu_int(0), ndgpu_int(1)};
    ndgpu_value widths[] = {ndgpu_list(before, 2), ndgpu_list(after, 2)};
    ARRAY(padded, ndgpu_pad, x, ndgpu_list(widths, 2), OPTIONS({"mode", ndgpu_text("wrap")}));
    HOLDS(padded, 3, 1, 1, 3, 0, 4, 0, 0);
    ARRAY(norm, ndgpu_linalg_norm, x, NULL, 0);
    HOLDS(norm, sqrt(27));
    ARRAY(totals, ndgpu_ones, device, LIST(size_t, 2), OPTIONS({"dtype", ndgpu_text("float32")}));
    ARRAY(same, ndgpu_sum, x, OPTIONS({"axis", ndgpu_int(-1)}, {"out", ndgpu_of(totals)}));
    HOLDS(totals, 5, 4);
    OK(ndgpu_fill_diagonal(x, ndgpu_int(9), NULL, 0));
    HOLDS(x, 9, 1, 1, 0, 9, 0);
}

TEST(a_reduction_has_its_own_function_and_its_name) {
    ndgpu_array *x = matrix(2, 3, MIXED);
    ARRAY(columns, ndgpu_median, x, OPTIONS({"axis", ndgpu_int(0)}));
    HOLDS(columns, 1.5, 2.5, 0.5);
    ARRAY(rows, ndgpu_reduce, "median", x, LIST(ptrdiff_t, 1), false);
    HOLDS(rows, 1, 0);
}

TEST(several_results) {
    ndgpu_array *x = matrix(2, 3, MIXED), *results[3] = {0};
    size_t count = 0;
    FAILS(VALUE, "room for 1 results, but needs 2", ndgpu_unique_counts(x, NULL, 0, results, 1, &count));
    CHECK(count == 0 && results[0] == NULL);
    OK(ndgpu_unique_counts(x, NULL, 0, results, 3, &count));
    CHECK(count == 2 && results[2] == NULL);
    keep(results[0]), keep(results[1]);
    HOLDS(results[0], 0, 1, 3, 4);
    HOLDS(results[1], 2, 2, 1, 1);
}

TEST(linear_algebra_and_transforms) {
    ndgpu_array *a = matrix(2, 2, (float[]){2, 1, 1, 2}), *results[3];
    ARRAY(x, ndgpu_linalg_solve, a, matrix(2, 1, (float[]){4, 5}), NULL, 0);
    HOLDS(x, 1, 2);
    OK(ndgpu_linalg_eigh(a, OPTIONS({"UPLO", ndgpu_text("U")}), results, 2, NULL));
    keep(results[0]), keep(results[1]);
    HOLDS(results[0], 1, 3);
    size_t count = 0;
    OK(ndgpu_linalg_svd(a, OPTIONS({"compute_uv", ndgpu_bool(false)}), results, 3, &count));
    keep(results[0]);
    CHECK(count == 1);
    HOLDS(results[0], 3, 1);
    ARRAY(roots, ndgpu_linalg_eigvals, matrix(2, 2, (float[]){2, 7, 0, 2}), NULL, 0);
    HOLDS(roots, 2, 2);
    ARRAY(spectrum, ndgpu_fft_rfft, a, OPTIONS({"norm", ndgpu_text("forward")}));
    HOLDS(spectrum, 1.5, 0.5, 1.5, -0.5);

    float inverse[4];
    ARRAY(singular, ndgpu_linalg_inv, matrix(2, 2, (float[]){1, 2, 2, 4}), NULL, 0);
    FAILS(LINALG, "ingular", ndgpu_array_to_host(singular, inverse, NDGPU_FLOAT32, sizeof inverse));
}

TEST(any_function_is_called_by_its_name) {
    ndgpu_value pair[] = {ndgpu_of(matrix(1, 2, MIXED)), ndgpu_of(matrix(2, 1, MIXED + 3))};
    ndgpu_array *joined = NULL, *drawn = NULL;
    OK(ndgpu_call("concat", OPTIONS({"arrays", ndgpu_list(pair, 2)}, {"axis", ndgpu_none()}), &joined, 1, NULL));
    keep(joined);
    HOLDS(joined, 3, 1, 0, 4);
    ndgpu_value generator[] = {ndgpu_of(device), ndgpu_uint(7)};
    OK(ndgpu_call("random.permutation", OPTIONS({"generator", ndgpu_list(generator, 2)}, {"x", ndgpu_int(9)}), &drawn, 1,
                  NULL));
    keep(drawn);
    ARRAY(again, ndgpu_random_permutation, device, 7, ndgpu_int(9), NULL, 0);
    ARRAY(equal, ndgpu_array_equal, drawn, again, NULL, 0);
    HOLDS(equal, 1);
}

TEST(bad_options_are_named) {
    ndgpu_array *x = matrix(2, 3, MIXED), *out = NULL;
    ndgpu_value cycle = ndgpu_list(&cycle, 1);
    FAILS(VALUE, "no parameter \"axes\", but x, axis", ndgpu_sort(x, OPTIONS({"axes", ndgpu_int(0)}), &out));
    FAILS(VALUE, "`x` is given twice", ndgpu_sort(x, OPTIONS({"x", ndgpu_of(x)}), &out));
    FAILS(VALUE, "axis: expected a whole number, not 0.5", ndgpu_sort(x, OPTIONS({"axis", ndgpu_float(0.5)}), &out));
    FAILS(VALUE, "`kind` is null", ndgpu_sort(x, OPTIONS({"kind", ndgpu_text(NULL)}), &out));
    FAILS(VALUE, "nests too deep", ndgpu_sum(x, OPTIONS({"axis", cycle}), &out));
    FAILS(VALUE, "must be a number", ndgpu_unary("sin", ndgpu_none(), &out));
    FAILS(VALUE, "no function \"linalg.sort\"", ndgpu_call("linalg.sort", NULL, 0, &out, 1, NULL));
    FAILS(VALUE, "x: it must be given", ndgpu_call("sort", NULL, 0, &out, 1, NULL));
    CHECK(out == NULL);
}
