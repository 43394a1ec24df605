// The harness of the C tests. Every .c file in this folder is linked into one program.

#ifndef CHECK_H
#define CHECK_H

#include <ndgpu.h>

extern ndgpu_device *device;

void add_test(const char *name, void (*test)(void));
void check(bool holds, const char *what, const char *file, int line);
void check_status(ndgpu_status status, ndgpu_status wanted, const char *words, const char *file, int line);
// Releases the handle when the test ends.
void keep(void *handle);
// A kept float32 array in C order.
ndgpu_array *matrix(size_t rows, size_t columns, const float *data);
// Whether the array has these elements in C order, whatever its dtype, to float32's precision.
bool holds(ndgpu_array *array, const double *expected, size_t count);

#define TEST(name) \
    static void name(void); \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
    static void name(void)

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) check_status(call, NDGPU_OK, "", __FILE__, __LINE__)
// The call gives NDGPU_ERROR_<code>, with these words in its message.
#define FAILS(code, words, call) check_status(call, NDGPU_ERROR_##code, words, __FILE__, __LINE__)

// Declares a kept handle, from a function whose last argument receives it.
#define MAKE(type, name, function, ...) \
    type *name = NULL; \
    OK(function(__VA_ARGS__, &name)); \
    keep(name)
#define ARRAY(name, ...) MAKE(ndgpu_array, name, __VA_ARGS__)

// Two arguments: a list and its count.
#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define HOLDS(array, ...) check(holds(array, LIST(double, __VA_ARGS__)), #array " = " #__VA_ARGS__, __FILE__, __LINE__)

#endif
