// Squares a matrix and adds a half: cc matmul.c $(pkg-config --cflags --libs ndgpu)

#include <ndgpu.h>
#include <stdio.h>

int main(void) {
    float data[] = {1, 2, 3, 4};
    size_t shape[] = {2, 2};
    ndgpu_device *device = NULL;
    ndgpu_array *a = NULL, *square = NULL, *sum = NULL;

    bool failed = ndgpu_default_device(&device)
        || ndgpu_array_from_host(device, data, NDGPU_FLOAT32, shape, NULL, 2, &a)
        || ndgpu_einsum("ik,kj->ij", (ndgpu_array *[]){a, a}, 2, &square)
        || ndgpu_binary("add", ndgpu_of(square), ndgpu_float(0.5), &sum)
        || ndgpu_array_to_host(sum, data, NDGPU_FLOAT32, sizeof data);
    if (failed) fprintf(stderr, "%s\n", ndgpu_last_error());
    else printf("%g %g %g %g\n", data[0], data[1], data[2], data[3]);

    ndgpu_release(sum);
    ndgpu_release(square);
    ndgpu_release(a);
    ndgpu_release(device);
    return failed;
}
