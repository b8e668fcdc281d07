// A hybrid room in which every peer, the owner too, moves bodies with its own float physics.
// The peers' results differ, yet they agree on what is broken and on where it comes to rest.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <vector>

#include "rubblestep.h"

extern "C" void rubble_panic_hook(const char *message) {
    std::fprintf(stderr, "rubblestep: %s\n", message);
    std::abort();
}

namespace {

constexpr uint64_t TICK_MICROS = 16667;
constexpr uint64_t SHOTS_KEY = 1;

void check(RubbleStatus status) {
    if (status != RUBBLE_STATUS_OK) {
        std::fprintf(stderr, "error: %s\n", rubble_status_text(status));
        std::exit(EXIT_FAILURE);
    }
}

template <typename Struct> Struct sized() {
    Struct value{};
    value.struct_size = sizeof value;
    return value;
}

float to_float(RubbleFx number) { return std::ldexp(static_cast<float>(number), -32); }
RubbleFx to_fixed(float number) { return std::llround(std::ldexp(number, 32)); }

std::vector<RubbleId> bodies_of(const RubbleKernel *world) {
    std::vector<RubbleId> bodies(64);
    size_t count = 0;
    check(rubble_bodies(world, bodies.data(), bodies.size(), &count));
    bodies.resize(count);
    return bodies;
}

// Stands in for a physics engine: bodies fall, bounce on the ground and slide to a halt. It starts
// each tick from the world's poses and velocities, which is how the owner's corrections reach it.
void step_physics(RubbleKernel *world, int substeps) {
    const float time = 1.0F / 60 / static_cast<float>(substeps);
    for (const RubbleId id : bodies_of(world)) {
        auto body = sized<RubbleBody>();
        auto motion = sized<RubbleMotion>();
        check(rubble_body(world, id, &body));
        check(rubble_motion(world, id, &motion));
        const float floor = -static_cast<float>(body.bounds.min[2]);
        float y = to_float(body.pose.position.y), z = to_float(body.pose.position.z);
        float drift = to_float(motion.velocity.y), rise = to_float(motion.velocity.z);
        if (body.kind != RUBBLE_DYNAMIC || (z <= floor && drift == 0 && rise == 0)) {
            continue;
        }
        for (int step = 0; step < substeps; step++) {
            rise -= 98.1F * time;
            y += drift * time;
            z += rise * time;
            if (z <= floor) {
                z = floor;
                rise = rise < -8 ? -0.4F * rise : 0;
                drift = std::abs(drift) > 0.5F ? 0.8F * drift : 0;
            }
        }
        body.pose.position.y = to_fixed(y);
        body.pose.position.z = to_fixed(z);
        check(rubble_set_pose(world, id, &body.pose));
        check(rubble_set_velocity(world, id, {0, to_fixed(drift), to_fixed(rise)}, {}));
    }
}

// A row of posts. Peers that only join need not build it.
void build_level(RubbleKernel *world) {
    for (int post = 0; post < 6; post++) {
        auto def = sized<RubbleBodyDef>();
        def.pose.position.x = RUBBLE_INT(20 * post);
        const RubbleVoxels voxels = {nullptr, 0, {0, 0, 0}, {4, 4, 40}, 0, 1};
        const RubbleVoxelBox footing = {{0, 0, 0}, {4, 4, 1}};
        RubbleId body{}, anchor{};
        check(rubble_spawn(world, &def, &voxels, &body));
        check(rubble_add_anchor(world, body, &footing, &anchor));
    }
}

// An action is the number of a post to shoot through. The pieces fly off.
bool shoot(void * /*user*/, RubbleContext *host, uint32_t /*from*/, const uint8_t *action,
           size_t length) {
    if (length != 1) {
        return false;
    }
    RubbleVolume hole{};
    hole.pose.position = {RUBBLE_INT(20 * *action + 2), RUBBLE_INT(2), RUBBLE_INT(20)};
    hole.radius = RUBBLE_INT(5);
    auto report = sized<RubbleHitReport>();
    check(rubble_hit(host->kernel, &hole, RUBBLE_HARD, nullptr, &report));
    if (report.pieces > 0) {
        const RubbleVec3 away = {0, RUBBLE_INT(30), RUBBLE_INT(20)};
        check(rubble_set_velocity(host->kernel, bodies_of(host->kernel).back(), away, {}));
    }
    uint8_t shots = 0;
    size_t count = 0;
    rubble_game_shared(host, SHOTS_KEY, &shots, 1, &count);
    shots++;
    check(rubble_game_set_shared(host, SHOTS_KEY, &shots, 1));
    return true;
}

// Stands in for a socket: 50 ms each way, and one datagram in twenty is lost.
struct Network {
    struct Datagram {
        RubbleAddress from;
        std::vector<uint8_t> bytes;
    };
    std::array<std::multimap<uint64_t, Datagram>, 3> inboxes;
    std::minstd_rand chance;
    uint64_t now = 0;
};

struct Peer {
    Network *network = nullptr;
    RubbleAddress address{};
    int substeps = 1;
    int desyncs = 0, checks = 0;
    std::vector<uint64_t> world_memory, room_memory;
    RubbleKernel *world = nullptr;
    RubbleRoom *room = nullptr;
};

Peer &peer_of(void *user) { return *static_cast<Peer *>(user); }

RubbleGame game_of(Peer &peer) {
    auto game = sized<RubbleGame>();
    game.mode = RUBBLE_MODE_HYBRID;
    game.name = "posts";
    game.user = &peer;
    game.act = shoot;
    game.tick = [](void *user, RubbleContext *host) {
        step_physics(host->kernel, peer_of(user).substeps);
    };
    game.client_tick = [](void *user, RubbleContext *client) {
        if (client->me != client->owner) {
            step_physics(client->kernel, peer_of(user).substeps);
        }
    };
    game.on_event = [](void *user, const RubbleRoomEvent *event) {
        peer_of(user).desyncs += event->kind == RUBBLE_ROOM_EVENT_KIND_DESYNC ? 1 : 0;
        peer_of(user).checks += event->kind == RUBBLE_ROOM_EVENT_KIND_HASHED ? 1 : 0;
    };
    return game;
}

RubbleLink link_of(Peer &peer) {
    auto link = sized<RubbleLink>();
    link.max_datagram = 1200;
    link.user = &peer;
    link.send = [](void *user, const RubbleAddress *to, const uint8_t *bytes, size_t length) {
        Network &network = *peer_of(user).network;
        if (network.chance() % 20 != 0) {
            network.inboxes.at(to->bytes[0])
                .insert({network.now + 50000, {peer_of(user).address, {bytes, bytes + length}}});
        }
    };
    link.receive = [](void *user, RubbleAddress *from, uint8_t *buffer, size_t capacity) {
        Network &network = *peer_of(user).network;
        auto &inbox = network.inboxes.at(peer_of(user).address.bytes[0]);
        if (inbox.empty() || inbox.begin()->first > network.now) {
            return size_t{0};
        }
        const auto datagram = inbox.extract(inbox.begin()).mapped();
        *from = datagram.from;
        std::memcpy(buffer, datagram.bytes.data(), std::min(capacity, datagram.bytes.size()));
        return datagram.bytes.size();
    };
    return link;
}

void start(Peer &peer, Network &network, uint8_t number) {
    peer.network = &network;
    peer.address.bytes[0] = number;
    peer.substeps = 1 + 2 * number;

    auto limits = sized<RubbleLimits>();
    size_t bytes = 0;
    check(rubble_limits(256, 64, &limits));
    check(rubble_world_bytes(&limits, &bytes));
    peer.world_memory.resize(bytes / 8 + 1);
    check(rubble_world_init(&limits, peer.world_memory.data(), bytes, &peer.world));
    if (number == 0) {
        build_level(peer.world);
    }

    auto config = sized<RubbleConfig>();
    check(rubble_config(number, &config));
    config.password = "an example";
    config.physics = RUBBLE_CLIENT_PHYSICS_OWN;
    const RubbleGame game = game_of(peer);
    check(rubble_room_bytes(&config, &game, peer.world, &bytes));
    peer.room_memory.resize(bytes / 8 + 1);
    check(rubble_room_init(&config, &game, peer.world, peer.room_memory.data(), bytes, &peer.room));
    const RubbleAddress first{};
    check(number == 0 ? rubble_room_host(peer.room) : rubble_room_join(peer.room, &first));
}

struct Ending {
    uint64_t hash = 0;
    uint8_t shots = 0;
    std::vector<RubbleFx> places;

    explicit Ending(const Peer &peer) {
        size_t count = 0;
        check(rubble_hash(peer.world, &hash));
        check(rubble_room_shared(peer.room, SHOTS_KEY, &shots, 1, &count));
        for (const RubbleId id : bodies_of(peer.world)) {
            auto body = sized<RubbleBody>();
            check(rubble_body(peer.world, id, &body));
            places.insert(places.end(), {body.pose.position.y, body.pose.position.z});
        }
    }
};

} // namespace

int main() {
    Network network;
    std::array<Peer, 3> peers;
    for (size_t number = 0; number < peers.size(); number++) {
        start(peers.at(number), network, static_cast<uint8_t>(number));
    }
    for (int frame = 0; frame < 900; frame++, network.now += TICK_MICROS) {
        if (frame >= 120 && frame < 480 && frame % 60 == 0) {
            const auto post = static_cast<uint8_t>(frame / 60 - 2);
            uint64_t action = 0;
            check(rubble_room_act(peers.at(post % 3).room, &post, 1, &action));
        }
        for (Peer &peer : peers) {
            const RubbleLink link = link_of(peer);
            check(rubble_room_update(peer.room, network.now, &link));
        }
    }

    const Ending owners(peers[0]);
    bool agree = true;
    for (const Peer &peer : peers) {
        const Ending own(peer);
        std::printf("%d shots, %zu bodies, the last at y = %.4f; hash %016llx; %d checks, %d desyncs\n",
                    own.shots, own.places.size() / 2, to_float(own.places[own.places.size() - 2]),
                    static_cast<unsigned long long>(own.hash), peer.checks, peer.desyncs);
        agree = agree && own.hash == owners.hash && own.places == owners.places && peer.desyncs == 0;
    }
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
