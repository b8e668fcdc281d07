// The header suits C++, and a panic reaches the hook without unwinding through the caller.

#include <cstdio>
#include <cstdlib>

#include "rubblestep.h"

void rubble_panic_hook(const char *message) {
    std::printf("hook: %s", message);
    std::exit(EXIT_SUCCESS);
}

int main() {
    try {
        rubble_test_panic();
    } catch (...) {
        std::puts("it unwound");
    }
    return EXIT_FAILURE;
}
