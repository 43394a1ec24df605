// Stencil kernels and steppers.

#include <string.h>

#include "check.h"

static const float RAMP[] = {0, 1, 2, 3, 4, 5};

TEST(a_stencil_reads_its_arrays_at_each_run) {
    ndgpu_array *x = matrix(1, 6, RAMP), *weights = matrix(1, 4, RAMP), *y = matrix(1, 6, RAMP);
    ndgpu_argument names[] = {{"u", ndgpu_of(x)}, {"w", ndgpu_of(weights)}, {"k", ndgpu_float(0.5)}};
    MAKE(ndgpu_stencil, sum, ndgpu_stencil_create, "u[..., -1] * coef(w) + k * u[:, 1]", names, 3, NULL, NULL, 0, NULL);
    ARRAY(result, ndgpu_stencil_output, sum);
    OK(ndgpu_stencil_execute(sum));
    HOLDS(result, 0, 1, 2.5, 6, 11.5, 0);

    MAKE(ndgpu_stencil, shift, ndgpu_stencil_create, "10 * u[0, 1]", names, 1, y, LIST(ptrdiff_t, 0, 1), NULL);
    MAKE(ndgpu_stencil, turn, ndgpu_stencil_create, "u[0, -1]", names, 1, x, NULL, 0, "wrap");
    ARRAY(last, ndgpu_stencil_batch_run, LIST(ndgpu_stencil *, turn, shift), 4);
    HOLDS(x, 4, 5, 0, 1, 2, 3);
    HOLDS(last, 0, 50, 0, 10, 20, 30);
    HOLDS(y, 0, 50, 0, 10, 20, 30);

    OK(ndgpu_stencil_destroy(sum));
    FAILS(DESTROYED, "destroyed", ndgpu_stencil_execute(sum));
}

TEST(a_stencil_is_described_and_its_mistakes_are_named) {
    float host[2] = {0};
    char text[256];
    ndgpu_stencil *stencil;
    ndgpu_argument u = {"u", ndgpu_of(matrix(2, 3, RAMP))};
    OK(ndgpu_stencil_describe("u[0, -1] / 2 + u", &u, 1, text, sizeof text, NULL));
    CHECK(strstr(text, "factor(0.5)*in_0[0, 0, 0, -1] +\n") && strstr(text, "nx = 2, ny = 2"));
    FAILS(VALUE, "column 5", ndgpu_stencil_create("u + v", &u, 1, NULL, NULL, 0, NULL, &stencil));
    FAILS(VALUE, "torus", ndgpu_stencil_create("u", &u, 1, NULL, NULL, 0, "torus", &stencil));
    FAILS(INDEX, "no cell", ndgpu_stencil_create("u[2]", &u, 1, NULL, NULL, 0, NULL, &stencil));
    FAILS(VALUE, "`target` is null", ndgpu_stencil_create("u", &u, 1, NULL, LIST(ptrdiff_t, 1), NULL, &stencil));
    MAKE(ndgpu_view, view, ndgpu_view_create, device, host, NDGPU_FLOAT32, (size_t[]){2}, NULL, 1, NDGPU_MAP, true);
    u.value = ndgpu_of(view);
    FAILS(VALUE, "NDGPU_MAP", ndgpu_stencil_create("u", &u, 1, NULL, NULL, 0, NULL, &stencil));
}

TEST(weights_and_constants_do_not_wrap_or_truncate) {
    ARRAY(bytes, ndgpu_astype, matrix(1, 3, (float[]){200, 250, 10}), NDGPU_UINT8);
    ARRAY(weights, ndgpu_astype, matrix(1, 3, (float[]){-1, 0, 1}), NDGPU_INT64);
    ndgpu_argument names[] = {{"u", ndgpu_of(bytes)}, {"w", ndgpu_of(weights)}};
    MAKE(ndgpu_stencil, slope, ndgpu_stencil_create, "correlate(u, w)", names, 2, NULL, NULL, 0, "constant=0.5");
    ARRAY(result, ndgpu_stencil_output, slope);
    OK(ndgpu_stencil_execute(slope));
    HOLDS(result, 249.5, -190, -249.5);
}

TEST(optimized_arrays_have_padded_rows) {
    ptrdiff_t strides[2];
    ARRAY(zeros, ndgpu_create_optimized_array, device, NDGPU_FLOAT32, LIST(size_t, 2, 5));
    OK(ndgpu_array_strides(zeros, strides, 2));
    CHECK(strides[0] == 32 && strides[1] == 4);
    ARRAY(copy, ndgpu_convert_optimized_array, matrix(2, 3, RAMP), NDGPU_DEFAULT_DTYPE);
    HOLDS(copy, 0, 1, 2, 3, 4, 5);
}

static bool until_three(uint64_t steps, void *stepper) {
    uint64_t step;
    FAILS(VALUE, "busy", ndgpu_stepper_step(stepper, &step));
    return steps < 3;
}

TEST(a_stepper_updates_two_fields_and_can_be_stopped) {
    float host[] = {1, 0};
    uint64_t step = 0;
    size_t fused = 0;
    MAKE(ndgpu_view, a, ndgpu_view_create, device, host, NDGPU_FLOAT32, (size_t[]){1, 2}, NULL, 2, NDGPU_COPY, true);
    ndgpu_array *b = matrix(1, 2, (float[]){0, 0});
    ndgpu_argument names[] = {{"a", ndgpu_of(a)}, {"b", ndgpu_of(b)}};
    MAKE(ndgpu_stepper, stepper, ndgpu_stepper_create, "a[0, 1] + b + step, a", names, 2, "wrap");
    ARRAY(trace, ndgpu_stepper_probe, stepper, b, LIST(ptrdiff_t, 0, 0, 0, -1), 4);
    OK(ndgpu_stepper_set_fusion(stepper, false));
    OK(ndgpu_stepper_fused_steps(stepper, &fused));
    OK(ndgpu_stepper_run(stepper, 1000, until_three, stepper));
    OK(ndgpu_stepper_step(stepper, &step));
    CHECK(step == 3 && fused == 1);

    OK(ndgpu_stepper_set_step(stepper, 10));
    OK(ndgpu_stepper_run(stepper, 1, NULL, NULL));
    OK(ndgpu_view_update_d2h(a));
    CHECK(host[0] == 19 && host[1] == 14);
    HOLDS(trace, 1, 0, 0, 1, 3, 1, 3, 6);
    FAILS(INDEX, "no cell", ndgpu_stepper_probe(stepper, b, LIST(ptrdiff_t, 0, 0, 1), 4, &trace));
}
