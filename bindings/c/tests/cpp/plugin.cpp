// Stands for an extension: it reaches ndgpu only through the table, and is linked without the library.

#define NDGPU_API api
#include <ndgpu_api.h>

extern "C" ndgpu_status plugin_square(const ndgpu_api *api, ndgpu_array *matrix, ndgpu_array **out) {
    if (!ndgpu_api_is_compatible(api)) return NDGPU_ERROR_OTHER;
    ndgpu_array *operands[] = {matrix, matrix};
    return ndgpu_einsum("ik,kj->ij", operands, 2, out);
}
