// The conformance program as a console would start it, from C. It reads a job that the rig wrote.

#include <stdio.h>
#include <stdlib.h>

#define RUBBLE_CONFORMANCE
#include "rubblestep.h"

static uint8_t job[3 << 20];

void rubble_panic_hook(const char *message) {
    fprintf(stderr, "rubblestep: %s\n", message);
    abort();
}

static void print(const char *text, size_t length) {
    fwrite(text, 1, length, stdout);
}

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (file == NULL) {
        fputs("usage: conformance JOB\n", stderr);
        return EXIT_FAILURE;
    }
    size_t job_bytes = fread(job, 1, sizeof job, file);
    fclose(file);

    size_t bytes = rubble_conformance_bytes();
    void *memory = malloc(bytes);
    RubbleStatus status = rubble_conformance(job, job_bytes, memory, bytes, print);
    free(memory);
    return status == RUBBLE_STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
