#include "check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 256 };

ndgpu_device *device;

static struct {
    const char *name;
    void (*run)(void);
} tests[CAPACITY];
static void *kept[CAPACITY];
static size_t test_count, kept_count;
static const char *running = "the setup";

void check(bool holds, const char *what, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s failed: %s\n", file, line, running, what);
    _Exit(1);
}

void check_status(ndgpu_status status, ndgpu_status wanted, const char *words, const char *file, int line) {
    const char *message = status == NDGPU_OK ? "" : ndgpu_last_error();
    char what[1024];
    snprintf(what, sizeof what, "wanted status %d \"%s\", but got %d \"%s\"", wanted, words, status, message);
    check(status == wanted && strstr(message, words), what, file, line);
}

void add_test(const char *name, void (*test)(void)) {
    CHECK(test_count < CAPACITY);
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

void keep(void *handle) {
    CHECK(kept_count < CAPACITY);
    kept[kept_count++] = handle;
}

ndgpu_array *matrix(size_t rows, size_t columns, const float *data) {
    ARRAY(array, ndgpu_array_from_host, device, data, NDGPU_FLOAT32, (size_t[]){rows, columns}, NULL, 2);
    return array;
}

bool holds(ndgpu_array *array, const double *expected, size_t count) {
    double actual[CAPACITY];
    size_t size = 0;
    ARRAY(wide, ndgpu_astype, array, NDGPU_FLOAT64);
    OK(ndgpu_array_size(wide, &size));
    OK(ndgpu_array_to_host(wide, actual, NDGPU_FLOAT64, sizeof actual));
    bool same = size == count;
    for (size_t n = 0; same && n < count; n++) same = fabs(actual[n] - expected[n]) <= 1e-6 * fabs(expected[n]);
    for (size_t n = 0; !same && n < size; n++) fprintf(stderr, "element %zu is %.9g\n", n, actual[n]);
    return same;
}

int main(int count, char **arguments) {
    // Shows that the leak checker works here.
    if (count == 2 && strcmp(arguments[1], "--leak") == 0) {
        char *(*volatile copy)(const char *) = strdup;
        for (int n = 0; n < 8; n++) copy(arguments[1]);
        return 0;
    }
    OK(ndgpu_device_open(NULL, 0, &device));
    for (size_t n = 0; n < test_count; n++) {
        running = tests[n].name;
        tests[n].run();
        // Oldest first, so that results outlive what they were made from.
        for (size_t k = 0; k < kept_count; k++) OK(ndgpu_release(kept[k]));
        kept_count = 0;
        CHECK(ndgpu_live_handles() == 1);
    }
    OK(ndgpu_release(device));
    CHECK(ndgpu_live_handles() == 0);
    printf("%zu C tests passed\n", test_count);
    return 0;
}
