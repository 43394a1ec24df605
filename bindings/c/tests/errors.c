// Handles, bad arguments and threads.

#include <pthread.h>
#include <string.h>

#include "check.h"

static const float FOUR[] = {1, 2, 3, 4};

TEST(handles_are_counted_and_checked) {
    ndgpu_array *array = NULL;
    size_t size = 0;
    OK(ndgpu_zeros(device, NDGPU_FLOAT32, LIST(size_t, 3), &array));
    OK(ndgpu_retain(array));
    OK(ndgpu_release(array));
    OK(ndgpu_array_size(array, &size));
    OK(ndgpu_release(array));
    FAILS(DESTROYED, "ndgpu_array_size: `array` was released", ndgpu_array_size(array, &size));
    FAILS(DESTROYED, "released", ndgpu_release(array));
    FAILS(VALUE, "is an ndgpu_device, not an ndgpu_array", ndgpu_array_size((ndgpu_array *)device, &size));
    FAILS(VALUE, "is an ndgpu_device", ndgpu_assign(device, ndgpu_int(1)));
    FAILS(VALUE, "not a handle", ndgpu_retain(&size));
    CHECK(size == 3);
}

TEST(bad_arguments_leave_the_result_alone) {
    ndgpu_array *x = matrix(2, 2, FOUR), *out = x;
    ndgpu_view *view = NULL;
    ndgpu_device *other = NULL;
    ndgpu_value unset = {0};
    size_t shape[] = {4};
    float host[4] = {0};
    FAILS(VALUE, "99 is not a dtype", ndgpu_zeros(device, 99, shape, 1, &out));
    FAILS(VALUE, "0 is not a dtype", ndgpu_astype(x, NDGPU_DEFAULT_DTYPE, &out));
    FAILS(VALUE, "memory order", ndgpu_copy(x, -1, &out));
    FAILS(VALUE, "view mode", ndgpu_view_create(device, host, NDGPU_FLOAT32, shape, NULL, 1, 7, true, &view));
    FAILS(VALUE, "DEVICE_TENSOR",
          ndgpu_view_create(device, host, NDGPU_FLOAT32, shape, NULL, 1, NDGPU_DEVICE_TENSOR, true, &view));
    FAILS(VALUE, "unknown kind", ndgpu_unary("sin", unset, &out));
    FAILS(VALUE, "unknown kind", ndgpu_slice(x, &(ndgpu_index){0}, 1, &out));
    FAILS(VALUE, "\"sine\"", ndgpu_unary("sine", ndgpu_of(x), &out));
    FAILS(VALUE, "of add is 2", ndgpu_unary("add", ndgpu_of(x), &out));
    FAILS(VALUE, "UTF-8", ndgpu_unary("\xff", ndgpu_of(x), &out));
    FAILS(VALUE, "use sum, prod", ndgpu_reduce("total", x, NULL, 0, false, &out));
    FAILS(VALUE, "unknown option", ndgpu_device_open(LIST(const char *, "colour=red"), &other));
    FAILS(VALUE, "`shape` is null", ndgpu_zeros(device, NDGPU_INT8, NULL, 1, &out));
    FAILS(VALUE, "null", ndgpu_array_from_host(device, NULL, NDGPU_INT8, shape, NULL, 1, &out));
    FAILS(VALUE, "null", ndgpu_array_to_host(x, NULL, NDGPU_FLOAT32, 16));
    FAILS(VALUE, "`operands[1]` is null", ndgpu_einsum("ij,ij", LIST(ndgpu_array *, x, NULL), &out));
    FAILS(VALUE, "cannot have", ndgpu_einsum("ij", &x, (size_t)-1, &out));
    FAILS(VALUE, "room for 15 bytes", ndgpu_array_to_host(x, host, NDGPU_FLOAT32, 15));
    FAILS(VALUE, "room for 1", ndgpu_array_shape(x, shape, 1));
    FAILS(DTYPE, "int32", ndgpu_array_to_host(x, host, NDGPU_INT32, sizeof host));
    FAILS(SHAPE, "limit is 32", ndgpu_zeros(device, NDGPU_INT8, shape, 33, &out));
    FAILS(SHAPE, "ndgpu_reshape: ", ndgpu_reshape(x, LIST(ptrdiff_t, 3), NDGPU_C_ORDER, &out));
    FAILS(AXIS, "2", ndgpu_reduce("sum", x, LIST(ptrdiff_t, 2), false, &out));
    FAILS(INDEX, "5", ndgpu_slice(x, &(ndgpu_index){NDGPU_INDEX_AT, 5, 0, 0}, 1, &out));
    FAILS(OVERFLOW, "300", ndgpu_full(device, ndgpu_int(300), NDGPU_INT8, shape, 1, NDGPU_C_ORDER, &out));
    ndgpu_status huge = ndgpu_array_from_host(device, host, NDGPU_INT8, (size_t[]){9, SIZE_MAX, 9}, NULL, 3, &out);
    CHECK(huge != NDGPU_OK && huge != NDGPU_ERROR_INTERNAL);
    // A stride of 0 describes more than any device or host can hold.
    FAILS(OUT_OF_MEMORY, "ndgpu_array_from_host",
          ndgpu_array_from_host(device, host, NDGPU_INT8, (size_t[]){SIZE_MAX / 256}, (ptrdiff_t[]){0}, 1, &out));
    CHECK(out == x && view == NULL && other == NULL);
    HOLDS(x, 1, 2, 3, 4);
}

static void *count_up(void *total) {
    CHECK(strcmp(ndgpu_last_error(), "") == 0);
    FAILS(VALUE, "ndgpu_array_eval", ndgpu_array_eval(NULL));
    for (int n = 0; n < 25; n++) OK(ndgpu_apply_into("add", LIST(ndgpu_value, ndgpu_of(total), ndgpu_int(1)), total));
    return NULL;
}

TEST(threads_share_a_device_and_keep_their_own_messages) {
    pthread_t threads[4];
    ndgpu_array *totals[4];
    FAILS(VALUE, "ndgpu_retain", ndgpu_retain(NULL));
    for (int n = 0; n < 4; n++) {
        totals[n] = matrix(1, 1, FOUR + n);
        CHECK(pthread_create(threads + n, NULL, count_up, totals[n]) == 0);
    }
    for (int n = 0; n < 4; n++) {
        CHECK(pthread_join(threads[n], NULL) == 0);
        HOLDS(totals[n], 26 + n);
    }
    CHECK(strcmp(ndgpu_last_error(), "ndgpu_retain: `handle` is null") == 0);
}
