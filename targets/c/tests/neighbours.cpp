// A program that links the library beside libm, and beside a Rust library that has std.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

#include "rubblestep.h"

extern "C" bool neighbour_catches_its_panic();

void rubble_panic_hook(const char * /*message*/) { std::abort(); }

int main() {
    RubbleLimits limits{};
    limits.struct_size = sizeof limits;
    double (*const root)(double) = cbrt;
    Dl_info home{};
    if (rubble_limits(8, 4, &limits) != RUBBLE_STATUS_OK || !neighbour_catches_its_panic() ||
        dladdr(reinterpret_cast<void *>(root), &home) == 0) {
        return 1;
    }
    std::printf("%g from %s\n", root(27.0), home.dli_fname);
}
