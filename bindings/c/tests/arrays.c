// Creation, transfers, slices, elementwise operations and reductions.

#include <math.h>
#include <string.h>

#include "check.h"

static const float SIX[] = {1, 2, 3, 4, 5, 6};

TEST(every_dtype_makes_the_round_trip) {
    static const size_t sizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 8, 16};
    static const char *const printed[] = {"", "True", "-1", "255", "-1", "65535", "-1", "4294967295", "-1",
                                          "18446744073709551615", "nan", "nan", "nan", "(nan+nanj)", "(nan+nanj)"};
    for (ndgpu_dtype dtype = NDGPU_BOOL; dtype <= NDGPU_COMPLEX128; dtype++) {
        unsigned char sent[16], back[17] = {0};
        memset(sent, dtype == NDGPU_BOOL ? 1 : 0xff, sizeof sent);
        size_t itemsize = 0;
        ndgpu_dtype reported = 0;
        char text[32];
        ARRAY(array, ndgpu_array_from_host, device, sent, dtype, NULL, NULL, 0);
        OK(ndgpu_dtype_itemsize(dtype, &itemsize));
        OK(ndgpu_array_dtype(array, &reported));
        OK(ndgpu_array_to_host(array, back, dtype, sizeof back));
        OK(ndgpu_array_format(array, text, sizeof text, NULL));
        CHECK(itemsize == sizes[dtype] && reported == dtype && strcmp(text, printed[dtype]) == 0);
        CHECK(memcmp(sent, back, itemsize) == 0 && back[itemsize] == 0);
    }
}

TEST(transfers_follow_strides) {
    ARRAY(odd, ndgpu_array_from_host, device, SIX + 4, NDGPU_FLOAT32, (size_t[]){3}, (ptrdiff_t[]){-8}, 1);
    float back[5] = {9, 9, 9, 9, 9};
    OK(ndgpu_array_to_host_strided(odd, back, NDGPU_FLOAT32, (size_t[]){3}, (ptrdiff_t[]){8}, 1));
    CHECK(memcmp(back, (float[]){5, 9, 3, 9, 1}, sizeof back) == 0);
    ARRAY(empty, ndgpu_array_from_host, device, NULL, NDGPU_INT8, (size_t[]){2, 0}, NULL, 2);
    OK(ndgpu_array_to_host(empty, NULL, NDGPU_INT8, 0));
}

TEST(arrays_move_between_devices_and_files) {
    MAKE(ndgpu_device, other, ndgpu_device_open, LIST(const char *, "profile=portable", "fusion=0", "device=0"));
    char text[4];
    size_t length = 0, count = 0;
    OK(ndgpu_device_info(other, "profile", text, sizeof text, &length));
    CHECK(strcmp(text, "por") == 0 && length == strlen("portable"));
    OK(ndgpu_device_info(other, "native_f64", text, sizeof text, NULL));
    CHECK(strcmp(text, "0") == 0);
    OK(ndgpu_device_info(other, "max_workgroup_size", text, sizeof text, NULL));
    CHECK(strcmp(text, "256") == 0);
    OK(ndgpu_device_count("auto", &count));
    CHECK(count > 0);
    ARRAY(moved, ndgpu_array_to_device, matrix(2, 3, SIX), other);
    OK(ndgpu_save(moved, "six.npy"));
    MAKE(ndgpu_device, owner, ndgpu_array_device, moved);
    ARRAY(loaded, ndgpu_load, owner, "six.npy");
    ARRAY(sum, ndgpu_binary, "add", ndgpu_of(moved), ndgpu_of(loaded));
    OK(ndgpu_array_eval(sum));
    OK(ndgpu_device_flush(other));
    OK(ndgpu_device_synchronize(other));
    HOLDS(sum, 2, 4, 6, 8, 10, 12);
    FAILS(IO, "missing.npy", ndgpu_load(device, "missing.npy", &loaded));
}

TEST(creation) {
    ARRAY(zeros, ndgpu_zeros, device, NDGPU_INT32, LIST(size_t, 2));
    HOLDS(zeros, 0, 0);
    ARRAY(full, ndgpu_full, device, ndgpu_uint(UINT64_MAX), NDGPU_DEFAULT_DTYPE, LIST(size_t, 2, 3), NDGPU_F_ORDER);
    uint64_t greatest[6];
    ptrdiff_t strides[2];
    OK(ndgpu_array_to_host(full, greatest, NDGPU_UINT64, sizeof greatest));
    OK(ndgpu_array_strides(full, strides, 2));
    CHECK(greatest[5] == UINT64_MAX && strides[0] == 8 && strides[1] == 16);
    ARRAY(range, ndgpu_arange, device, ndgpu_int(5), ndgpu_int(0), ndgpu_int(-2), NDGPU_DEFAULT_DTYPE);
    HOLDS(range, 5, 3, 1);
    ARRAY(spaced, ndgpu_linspace, device, ndgpu_int(0), ndgpu_float(1), 4, false, NDGPU_FLOAT32);
    HOLDS(spaced, 0, 0.25, 0.5, 0.75);
    ARRAY(eye, ndgpu_eye, device, 2, 3, 1, NDGPU_FLOAT32);
    HOLDS(eye, 0, 1, 0, 0, 0, 1);
}

TEST(random_numbers_have_their_moments) {
    ARRAY(uniform, ndgpu_random_uniform, device, 1, 2, 4, NDGPU_FLOAT32, LIST(size_t, 10000));
    ARRAY(normal, ndgpu_random_normal, device, 1, 7, 2, NDGPU_FLOAT32, LIST(size_t, 10000));
    ARRAY(mean, ndgpu_reduce, "mean", uniform, NULL, NDGPU_ALL_AXES, false);
    ARRAY(spread, ndgpu_reduce_spread, "std", normal, NULL, NDGPU_ALL_AXES, false, 0);
    float moments[2];
    OK(ndgpu_array_to_host(mean, moments, NDGPU_FLOAT32, 4));
    OK(ndgpu_array_to_host(spread, moments + 1, NDGPU_FLOAT32, 4));
    CHECK(fabs(moments[0] - 3) < 0.03 && fabs(moments[1] - 2) < 0.07);
}

TEST(slices_share_memory) {
    ndgpu_array *x = matrix(2, 3, SIX);
    ndgpu_index index[] = {{NDGPU_INDEX_AT, -1, 0, 0},
                           {NDGPU_INDEX_NEW_AXIS, 0, 0, 0},
                           {NDGPU_INDEX_ELLIPSIS, 0, 0, 0},
                           {NDGPU_INDEX_SLICE, NDGPU_NONE, NDGPU_NONE, -2}};
    ARRAY(corners, ndgpu_slice, x, index, 4);
    size_t ndim = 0, shape[2];
    OK(ndgpu_array_ndim(corners, &ndim));
    OK(ndgpu_array_shape(corners, shape, 2));
    CHECK(ndim == 2 && shape[0] == 1 && shape[1] == 2);
    HOLDS(corners, 6, 4);
    ARRAY(copy, ndgpu_copy, x, NDGPU_C_ORDER);
    OK(ndgpu_assign(corners, ndgpu_bool(false)));
    HOLDS(x, 1, 2, 3, 0, 5, 0);
    HOLDS(copy, 1, 2, 3, 4, 5, 6);
}

TEST(shapes_change) {
    ndgpu_array *x = matrix(2, 3, SIX);
    ARRAY(reversed, ndgpu_transpose, x, NULL, NDGPU_ALL_AXES);
    HOLDS(reversed, 1, 4, 2, 5, 3, 6);
    ARRAY(back, ndgpu_transpose, reversed, LIST(ptrdiff_t, -1, 0));
    ARRAY(column, ndgpu_reshape, back, LIST(ptrdiff_t, -1, 1), NDGPU_F_ORDER);
    ARRAY(flat, ndgpu_squeeze, column, NULL, NDGPU_ALL_AXES);
    ARRAY(indices, ndgpu_arange, device, ndgpu_int(1), ndgpu_int(3), ndgpu_int(1), NDGPU_INT32);
    ARRAY(taken, ndgpu_take, flat, indices, 0);
    ARRAY(repeated, ndgpu_broadcast_to, taken, LIST(size_t, 2, 2));
    HOLDS(repeated, 4, 2, 4, 2);
    ARRAY(diagonal, ndgpu_diagonal, x, 1, 0, 1);
    ARRAY(joined, ndgpu_concat, LIST(ndgpu_array *, taken, diagonal), 0);
    HOLDS(joined, 4, 2, 2, 6);
    ARRAY(stacked, ndgpu_stack, LIST(ndgpu_array *, diagonal, taken), 1);
    HOLDS(stacked, 2, 4, 6, 2);
    ARRAY(bits, ndgpu_reinterpret, taken, NDGPU_UINT32);
    HOLDS(bits, 0x40800000, 0x40000000);
}

TEST(elementwise_operations) {
    ndgpu_array *x = matrix(2, 3, SIX);
    ARRAY(sine, ndgpu_unary, "sin", ndgpu_of(x));
    ARRAY(low, ndgpu_binary, "less", ndgpu_of(x), ndgpu_float(3.5));
    ARRAY(mixed, ndgpu_apply, "where", LIST(ndgpu_value, ndgpu_of(low), ndgpu_of(sine), ndgpu_int(-1)));
    HOLDS(mixed, sin(1), sin(2), sin(3), -1, -1, -1);
    ARRAY(turned, ndgpu_binary, "multiply", ndgpu_of(x), ndgpu_complex(2, -1));
    float parts[12];
    OK(ndgpu_array_to_host(turned, parts, NDGPU_COMPLEX64, sizeof parts));
    CHECK(parts[10] == 12 && parts[11] == -6);
    OK(ndgpu_apply_into("subtract", LIST(ndgpu_value, ndgpu_int(10), ndgpu_of(x)), x));
    HOLDS(x, 9, 8, 7, 6, 5, 4);
}

TEST(reductions) {
    static const struct {
        const char *name;
        double expected;
    } cases[] = {{"sum", 9}, {"prod", 24}, {"mean", 3}, {"min", 2}, {"max", 4}, {"argmin", 1}, {"argmax", 2},
                 {"any", 1}, {"all", 1}, {"count_nonzero", 3}, {"nansum", 9}, {"nanprod", 24}, {"nanmean", 3},
                 {"nanmin", 2}, {"nanmax", 4}, {"nanargmin", 1}, {"nanargmax", 2}};
    ndgpu_array *plain = matrix(1, 3, (float[]){3, 2, 4}), *with_nan = matrix(1, 4, (float[]){3, 2, 4, NAN});
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        ndgpu_array *x = strncmp(cases[n].name, "nan", 3) == 0 ? with_nan : plain;
        ARRAY(result, ndgpu_reduce, cases[n].name, x, NULL, NDGPU_ALL_AXES, false);
        HOLDS(result, cases[n].expected);
    }
    ARRAY(variance, ndgpu_reduce_spread, "nanvar", with_nan, LIST(ptrdiff_t, 1), false, 2);
    HOLDS(variance, 2);
    ARRAY(untouched, ndgpu_reduce, "sum", plain, NULL, 0, false);
    HOLDS(untouched, 3, 2, 4);
    ARRAY(rows, ndgpu_reduce_as, "sum", matrix(2, 3, SIX), LIST(ptrdiff_t, -1), true, NDGPU_INT32);
    int32_t totals[2];
    OK(ndgpu_array_to_host_strided(rows, totals, NDGPU_INT32, (size_t[]){2, 1}, NULL, 2));
    CHECK(totals[0] == 6 && totals[1] == 15);
}
