// Rust's standard library takes its random numbers from this DLL, which Wine 8.0 lacks.

#include <stddef.h>

#ifdef _WIN32
// RtlGenRandom, by the name under which advapi32 exports it.
__declspec(dllimport) unsigned char __stdcall SystemFunction036(void *bytes, unsigned long length);

__declspec(dllexport) int __stdcall ProcessPrng(unsigned char *bytes, size_t length) {
    return SystemFunction036(bytes, (unsigned long)length);
}
#endif
