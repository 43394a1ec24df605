// Users' kernels.

#include <string.h>

#include "check.h"

static const float X[] = {1, 2, 6};

static ndgpu_view *mapped(void *data, ndgpu_dtype dtype, size_t length) {
    MAKE(ndgpu_view, view, ndgpu_view_create, device, data, dtype, &length, NULL, 1, NDGPU_MAP, true);
    return view;
}

TEST(an_elementwise_kernel_fills_arrays_and_views) {
    float x[] = {1, 2, 6}, y[3] = {0};
    ndgpu_view *y_view = mapped(y, NDGPU_FLOAT32, 3), *x_view = mapped(x, NDGPU_FLOAT32, 3);
    ndgpu_argument arguments[] = {{"x", ndgpu_of(x_view)}, {"c", ndgpu_int(3)}};
    MAKE(ndgpu_elementwise_kernel, kernel, ndgpu_elementwise_kernel_create, LIST(const char *, "d = x - c; d * d, d"));
    ndgpu_array *results[2];
    FAILS(VALUE, "results is 2", ndgpu_elementwise_kernel_run(kernel, arguments, 2, results, 1));
    OK(ndgpu_elementwise_kernel_run(kernel, arguments, 2, results, 2));
    keep(results[0]);
    keep(results[1]);
    HOLDS(results[0], 4, 1, 9);
    HOLDS(results[1], -2, -1, 3);
    FAILS(VALUE, "two outputs", ndgpu_elementwise_kernel_run_into(kernel, arguments, 2, LIST(void *, x_view, x_view)));
    OK(ndgpu_elementwise_kernel_run_into(kernel, arguments, 2, LIST(void *, x_view, y_view)));
    CHECK(memcmp(x, (float[]){4, 1, 9}, sizeof x) == 0 && memcmp(y, (float[]){-2, -1, 3}, sizeof y) == 0);
}

static void fold(ndgpu_map_reduce_kernel *kernel, ndgpu_array **results, size_t count) {
    ndgpu_argument arguments[] = {{"x", ndgpu_of(matrix(1, 3, X))}, {"mean", ndgpu_float(2)}};
    OK(ndgpu_map_reduce_kernel_run(kernel, arguments, 2, NULL, NDGPU_ALL_AXES, false, results, count));
    for (size_t n = 0; n < count; n++) keep(results[n]);
}

TEST(map_reduce_kernels_fold) {
    const char *cost = "(x - mean)**2";
    char slope[256];
    ndgpu_array *results[2];
    double total = 0;
    OK(ndgpu_derivative(cost, "mean", slope, sizeof slope, NULL));
    MAKE(ndgpu_map_reduce_kernel, sums, ndgpu_map_reduce_kernel_create, LIST(const char *, cost, slope), "sum",
         NDGPU_FLOAT64);
    fold(sums, results, 2);
    OK(ndgpu_array_to_host(results[0], &total, NDGPU_FLOAT64, sizeof total));
    CHECK(total == 17);
    HOLDS(results[1], -6);

    MAKE(ndgpu_map_reduce_kernel, each, ndgpu_map_reduce_kernel_create_each, &cost, 1, "a + b + a * b", ndgpu_int(0),
         NDGPU_DEFAULT_DTYPE);
    fold(each, results, 1);
    HOLDS(results[0], 2 * 1 * 17 - 1);

    MAKE(ndgpu_map_reduce_kernel, joint, ndgpu_map_reduce_kernel_create_joint, LIST(const char *, cost, "x"),
         "minimum(a0, b0), where(a0 < b0, a1, b1)", LIST(ndgpu_value, ndgpu_float(1e30), ndgpu_int(0)),
         NDGPU_DEFAULT_DTYPE);
    fold(joint, results, 2);
    HOLDS(results[1], 2);
}

TEST(a_raw_kernel_writes_to_map_views) {
    float y[3] = {0};
    int32_t calls = 10;
    MAKE(ndgpu_raw_kernel, kernel, ndgpu_raw_kernel_create,
         "fn kernel(id: vec3u, local: vec3u, group: vec3u) {"
         "    y[id.x] = a() * x[2 - local.x];"
         "    atomicAdd(&calls[0], 1);"
         "}");
    OK(ndgpu_raw_kernel_add_array(kernel, "x", NDGPU_INPUT));
    OK(ndgpu_raw_kernel_add_array(kernel, "y", NDGPU_OUTPUT));
    OK(ndgpu_raw_kernel_add_array(kernel, "calls", NDGPU_ATOMIC));
    FAILS(VALUE, "not a role", ndgpu_raw_kernel_add_array(kernel, "z", 3));
    OK(ndgpu_raw_kernel_add_parameter(kernel, "a", NDGPU_FLOAT32));
    OK(ndgpu_raw_kernel_set_contiguous(kernel, true));
    OK(ndgpu_raw_kernel_set_workgroup(kernel, 3, 1, 1));
    OK(ndgpu_raw_kernel_set_work(kernel, 10));
    ndgpu_argument arguments[] = {{"x", ndgpu_of(matrix(1, 3, X))},
                                  {"y", ndgpu_of(mapped(y, NDGPU_FLOAT32, 3))},
                                  {"calls", ndgpu_of(mapped(&calls, NDGPU_INT32, 1))},
                                  {"a", ndgpu_int(10)}};
    OK(ndgpu_raw_kernel_launch(kernel, LIST(size_t, 3), arguments, 4));
    CHECK(y[0] == 60 && y[1] == 20 && y[2] == 10 && calls == 13);

    MAKE(ndgpu_raw_kernel, wrong, ndgpu_raw_kernel_create, "fn kernel(id: vec3u) { y_set(0, missing); }");
    OK(ndgpu_raw_kernel_add_array(wrong, "y", NDGPU_OUTPUT));
    FAILS(SHADER, "missing", ndgpu_raw_kernel_launch(wrong, LIST(size_t, 1), arguments + 1, 1));
}
