// Recordings, kernel times and counters.

#include <string.h>

#include "check.h"

static ndgpu_status square_in_place(void *array) {
    ndgpu_array *square = NULL;
    ndgpu_status status = ndgpu_matmul(array, array, &square);
    if (status == NDGPU_OK) status = ndgpu_assign(array, ndgpu_of(square));
    ndgpu_release(square);
    return status;
}

TEST(a_recording_replays_with_no_new_buffer) {
    ndgpu_array *shear = matrix(2, 2, (float[]){1, 1, 0, 1});
    MAKE(ndgpu_recording, recording, ndgpu_device_capture, device, square_in_place, shear);
    uint64_t before = 0, after = 1;
    OK(ndgpu_device_stat(device, "buffers_created", &before));
    for (int n = 0; n < 3; n++) OK(ndgpu_recording_replay(recording));
    OK(ndgpu_device_stat(device, "buffers_created", &after));
    CHECK(before == after);
    HOLDS(shear, 1, 16, 0, 1);
    FAILS(VALUE, "bytes_in_use", ndgpu_device_stat(device, "bytes", &after));
}

TEST(kernels_are_timed_and_a_failure_of_the_work_is_passed_on) {
    char table[1024];
    const float data[] = {1, 2, 3, 4};
    OK(ndgpu_device_time_kernels(device, square_in_place, matrix(2, 2, data), table, sizeof table, NULL));
    CHECK(strstr(table, "map-") != NULL && strstr(table, "MiB in use") != NULL);
    ndgpu_recording *recording = NULL;
    FAILS(SHAPE, "`work` failed", ndgpu_device_capture(device, square_in_place, matrix(1, 4, data), &recording));
    FAILS(VALUE, "`work` is null", ndgpu_device_capture(device, NULL, NULL, &recording));
}
