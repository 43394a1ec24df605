// The examples in docs/c.md, which scripts/test-c cuts out of that page.
// It is a program by itself: the default device never closes, and LeakSanitizer would report the driver's memory.

#include <stdio.h>

#include "../check.h"

bool plugin_start(const struct ndgpu_api *host);

TEST(the_manual_squares_a_matrix) {
    float data[] = {1, 2, 3, 4};
    size_t shape[] = {2, 2};
    ndgpu_device *device = NULL;
    ndgpu_array *a = NULL, *square = NULL, *sum = NULL;
#include "manual-1.c"
    CHECK(!failed && data[0] == 7.5f && data[3] == 22.5f);
    keep(device), keep(a), keep(square), keep(sum);
}

TEST(the_manual_passes_options) {
    ndgpu_array *a = matrix(2, 2, (float[]){1, 2, 2, 4});
#include "manual-2.c"
    CHECK(!failed);
    keep(sorted), keep(distinct[0]), keep(distinct[1]);
    HOLDS(sorted, 2, 4, 1, 2);
    HOLDS(distinct[0], 1, 2, 4);
    HOLDS(distinct[1], 1, 2, 1);
}

TEST(the_manuals_plug_in_starts) { CHECK(plugin_start(ndgpu_get_api())); }
