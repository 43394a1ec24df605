// Einsum, plans and views.

#include <string.h>

#include "check.h"

static const float A[] = {1, 2, 3, 4}, SWAP[] = {0, 1, 1, 0};

static ndgpu_view *view_of(const float *data, ndgpu_view_mode mode, bool writable) {
    MAKE(ndgpu_view, view, ndgpu_view_create, device, data, NDGPU_FLOAT32, (size_t[]){2, 2}, NULL, 2, mode, writable);
    return view;
}

static double figure(ndgpu_einsum_plan *plan, const char *key) {
    double value = -1;
    OK(ndgpu_einsum_plan_info(plan, key, &value));
    return value;
}

TEST(einsum_from_text_and_from_lists) {
    ndgpu_array *operands[] = {matrix(2, 2, A), matrix(2, 2, SWAP)};
    ARRAY(product, ndgpu_einsum, "ik,kj->ji", operands, 2);
    HOLDS(product, 2, 4, 1, 3);
    ARRAY(plain, ndgpu_matmul, operands[0], operands[1]);
    HOLDS(plain, 2, 1, 4, 3);

    const ptrdiff_t labels[] = {NDGPU_LABEL_ELLIPSIS, 7, 7, 3};
    MAKE(ndgpu_einsum_spec, implicit, ndgpu_einsum_spec_from_lists, labels, LIST(size_t, 2, 2), NULL, NDGPU_ALL_AXES);
    ARRAY(same, ndgpu_einsum_spec_run, implicit, operands, 2);
    HOLDS(same, 2, 1, 4, 3);
    MAKE(ndgpu_einsum_spec, all, ndgpu_einsum_spec_from_lists, (ptrdiff_t[]){0, 1}, LIST(size_t, 2), NULL, 0);
    ARRAY(total, ndgpu_einsum_spec_run, all, operands, 1);
    HOLDS(total, 10);
    OK(ndgpu_einsum_spec_run_into(implicit, operands, 2, operands[0]));
    HOLDS(operands[0], 2, 1, 4, 3);
}

TEST(einsum_options_change_the_plan) {
    const size_t shapes[] = {50, 50, 50, 50, 50, 1}, ndims[] = {2, 2, 2};
    size_t positions[2], count = 0, shape[2], length = 0;
    MAKE(ndgpu_einsum_spec, spec, ndgpu_einsum_spec_create, "ij,jk,kl->il");
    MAKE(ndgpu_einsum_plan, best, ndgpu_einsum_spec_plan_shapes, spec, shapes, ndims, 3);
    OK(ndgpu_einsum_plan_step(best, 0, positions, 2, &count));
    CHECK(count == 2 && positions[0] + positions[1] == 3 && figure(best, "steps") == 2);
    FAILS(INDEX, "no step 2", ndgpu_einsum_plan_step(best, 2, positions, 2, &count));
    OK(ndgpu_einsum_plan_shape(best, shape, 2));
    CHECK(figure(best, "ndim") == 2 && shape[0] == 50 && shape[1] == 1);

    OK(ndgpu_einsum_spec_set_optimize(spec, "false"));
    MAKE(ndgpu_einsum_plan, in_order, ndgpu_einsum_spec_plan_shapes, spec, shapes, ndims, 3);
    CHECK(figure(in_order, "flops") > 20 * figure(best, "flops"));
    OK(ndgpu_einsum_spec_set_path(spec, (size_t[]){1, 2, 0, 1}, LIST(size_t, 2, 2)));
    MAKE(ndgpu_einsum_plan, given, ndgpu_einsum_spec_plan_shapes, spec, shapes, ndims, 3);
    CHECK(figure(given, "flops") == figure(best, "flops"));
    OK(ndgpu_einsum_spec_set_memory_limit(spec, 20));
    MAKE(ndgpu_einsum_plan, sliced, ndgpu_einsum_spec_plan_shapes, spec, shapes, ndims, 3);
    CHECK(figure(sliced, "peak_memory") <= 20 && figure(sliced, "slices") > 1);

    char text[2048];
    OK(ndgpu_einsum_plan_format(best, NULL, 0, &length));
    OK(ndgpu_einsum_plan_format(best, text, sizeof text, NULL));
    CHECK(length > 0 && strlen(text) == length);
}

TEST(an_einsum_plan_runs) {
    ndgpu_array *a = matrix(2, 2, A), *operands[] = {a, a, a};
    MAKE(ndgpu_einsum_spec, spec, ndgpu_einsum_spec_create, "ij,jk,kl->il");
    MAKE(ndgpu_einsum_plan, plan, ndgpu_einsum_spec_plan, spec, operands, 3);
    ARRAY(cube, ndgpu_einsum_plan_run, plan, operands, 3);
    HOLDS(cube, 37, 54, 81, 118);
    float host[4] = {0};
    OK(ndgpu_einsum_plan_run_into(plan, operands, 3, view_of(host, NDGPU_MAP, true)));
    CHECK(host[0] == 37 && host[3] == 118);
}

TEST(copy_views_transfer_only_when_told) {
    float a[] = {1, 2, 3, 4}, c[] = {2, 2, 2, 2};
    ndgpu_view *a_view = view_of(a, NDGPU_COPY, false), *c_view = view_of(c, NDGPU_COPY, true);
    MAKE(ndgpu_plan, plan, ndgpu_compile_plan, "ij", "ik", "kj");
    char kind[16];
    OK(ndgpu_plan_kind(plan, kind, sizeof kind, NULL));
    CHECK(strcmp(kind, "gemm") == 0);
    a[0] = 0;
    OK(ndgpu_plan_execute(plan, ndgpu_float(0.5), c_view, ndgpu_int(2), a_view, a_view));
    CHECK(c[0] == 2);
    OK(ndgpu_view_update_d2h(c_view));
    CHECK(memcmp(c, (float[]){15, 21, 31, 45}, sizeof c) == 0);
    OK(ndgpu_view_update_h2d(a_view));
    ARRAY(uploaded, ndgpu_view_array, a_view);
    HOLDS(uploaded, 0, 2, 3, 4);
    FAILS(VALUE, "read-only", ndgpu_assign(a_view, ndgpu_int(0)));
}

TEST(a_map_view_can_be_input_and_output) {
    float a[4] = {0};
    ndgpu_view *view = view_of(a, NDGPU_MAP, true);
    MAKE(ndgpu_plan, plan, ndgpu_compile_plan, "ij", "ik", "kj");
    memcpy(a, A, sizeof a);
    OK(ndgpu_plan_execute(plan, ndgpu_int(0), view, ndgpu_int(1), view, view));
    CHECK(memcmp(a, (float[]){7, 10, 15, 22}, sizeof a) == 0);
}

TEST(a_device_tensor_shares_its_array) {
    ndgpu_array *array = matrix(1, 4, A);
    MAKE(ndgpu_view, view, ndgpu_view_from_array, array);
    OK(ndgpu_assign(view, ndgpu_int(5)));
    HOLDS(array, 5, 5, 5, 5);
    ndgpu_view_mode mode = -1;
    ndgpu_dtype dtype = -1;
    size_t ndim = 0, shape[2];
    ptrdiff_t strides[2];
    OK(ndgpu_view_get_mode(view, &mode));
    OK(ndgpu_view_dtype(view, &dtype));
    OK(ndgpu_view_ndim(view, &ndim));
    OK(ndgpu_view_shape(view, shape, 2));
    OK(ndgpu_view_strides(view, strides, 2));
    CHECK(mode == NDGPU_DEVICE_TENSOR && dtype == NDGPU_FLOAT32 && ndim == 2 && shape[1] == 4 && strides[1] == 4);
}
