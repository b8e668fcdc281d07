// Breaks a wall, feeds the commands to a replica, and prints the hash that both arrive at.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "rubblestep.h"

enum { BRICK = 1 };

void rubble_panic_hook(const char *message) {
    fprintf(stderr, "rubblestep: %s\n", message);
    abort();
}

static void check(RubbleStatus status) {
    if (status != RUBBLE_STATUS_OK) {
        fprintf(stderr, "error: %s\n", rubble_status_text(status));
        exit(EXIT_FAILURE);
    }
}

// The kernel lies at the start of its buffer, so `free` takes it.
static RubbleKernel *new_kernel(void) {
    RubbleLimits limits = {.struct_size = sizeof limits};
    check(rubble_limits(256, 32, &limits));
    size_t bytes = 0;
    check(rubble_kernel_bytes(&limits, &bytes));
    RubbleKernel *kernel = NULL;
    check(rubble_kernel_init(&limits, malloc(bytes), bytes, &kernel));
    return kernel;
}

static void build_wall(RubbleKernel *host) {
    RubbleMaterial brick = {.struct_size = sizeof brick};
    check(rubble_material(host, BRICK, &brick));
    brick.hardness = RUBBLE_MEDIUM;
    brick.density = 1900;
    check(rubble_define_material(host, BRICK, &brick));

    RubbleBodyDef def = {.struct_size = sizeof def, .kind = RUBBLE_STATIC};
    RubbleVoxels voxels = {.size = {40, 4, 24}, .index = BRICK};
    RubbleVoxelBox footing = {.max = {40, 4, 1}};
    RubbleId wall;
    RubbleId anchor;
    check(rubble_spawn(host, &def, &voxels, &wall));
    check(rubble_add_anchor(host, wall, &footing, &anchor));
}

// Saws along the wall, 10 voxels up, so that its top comes loose.
static void break_wall(RubbleKernel *host) {
    RubbleVolume saw = {
        .form = RUBBLE_BOX,
        .pose = {.position = {RUBBLE_INT(20), RUBBLE_INT(2), RUBBLE_INT(10)}},
        .half = {RUBBLE_INT(20), RUBBLE_INT(2), RUBBLE_INT(1)},
    };
    RubbleHitReport report = {.struct_size = sizeof report};
    check(rubble_hit(host, &saw, RUBBLE_MEDIUM, NULL, &report));
    printf("cut %" PRIu64 " voxels\n", report.removed);
}

// Here a game would hand each piece to its physics engine, with rubble_bricks and rubble_boxes.
static void list_pieces(RubbleKernel *kernel) {
    RubbleEvent event = {.struct_size = sizeof event};
    do {
        check(rubble_poll_event(kernel, &event));
        RubbleBody body = {.struct_size = sizeof body};
        if (event.kind == RUBBLE_EVENT_KIND_BODY_MADE && event.parent.number != 0 &&
            rubble_body(kernel, event.id, &body) == RUBBLE_STATUS_OK) {
            printf("a piece of %" PRIu64 " voxels came loose\n", body.voxels);
        }
    } while (event.kind != RUBBLE_EVENT_KIND_NONE);
}

static void send_commands(RubbleKernel *host, RubbleKernel *replica) {
    uint8_t packet[4096];
    size_t length = 0;
    check(rubble_commands(host, packet, sizeof packet, &length));
    check(rubble_clear_commands(host));
    check(rubble_apply(replica, packet, length));
}

int main(void) {
    RubbleKernel *host = new_kernel();
    RubbleKernel *replica = new_kernel();
    build_wall(host);
    break_wall(host);
    send_commands(host, replica);
    list_pieces(replica);

    uint64_t ours = 0;
    uint64_t theirs = 0;
    check(rubble_hash(host, &ours));
    check(rubble_hash(replica, &theirs));
    printf("host %016" PRIx64 "\nreplica %016" PRIx64 "\n", ours, theirs);
    free(host);
    free(replica);
    return ours == theirs ? EXIT_SUCCESS : EXIT_FAILURE;
}
