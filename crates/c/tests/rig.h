// A small game, and peers that play it in virtual time over a transport of the test's own.

#include "expect.h"

enum { PEERS = 4, LETTERS = 1024, LATENCY = 3, KINDS = 32, MILLISECOND = 1000000 };

typedef struct {
    uint8_t buttons, stick[2];
} Pad;

typedef struct {
    uint64_t mixed, sums[2], commands, setup, frames;
} World;

typedef struct {
    uint64_t due;
    uint8_t from, bytes[1200];
    size_t length;
} Letter;

typedef struct {
    TbMatch *match;
    TbStatus status;
    // The state, where the game keeps its own.
    World world;
    Letter inbox[LETTERS];
    size_t sent, read, longest;
    // How many events of each kind came, and the last of each, whose pointers are stale.
    unsigned counts[KINDS];
    TbEvent last[KINDS];
    char text[KINDS][512];
    // Mistakes to make.
    bool refuses, leaks, reenters, cheats;
    // What `start` last made, and the most that `load` was given, of `World.setup`.
    uint64_t started, loaded;
    uint64_t leaked, spoils_at;
} Peer;

static Peer peers[PEERS];
static uint64_t ticks;

static World *world_of(void *user, void *state) {
    return state ? state : &((Peer *)user)->world;
}

static uint64_t total(TbBytes bytes) {
    uint64_t sum = 0;
    for (size_t at = 0; at < bytes.length; at++) sum += ((const uint8_t *)bytes.data)[at];
    return sum;
}

static void start(void *user, void *state, const TbSetup *setup) {
    EXPECT(setup->size == sizeof *setup && (uintptr_t)state % 64 == 0);
    World world = {.mixed = setup->seed, .setup = total(setup->settings)};
    for (uint32_t seat = 0; seat < setup->seats; seat++) world.setup += total(setup->loadouts[seat]) << (16 + 16 * seat);
    *world_of(user, state) = world, ((Peer *)user)->started = world.setup;
}

// Seat 1 wins when a command says "end". Each frame on which seat 0 has its top button down is an effect.
static void step(void *user, void *state, const TbTick *tick) {
    Peer *peer = user;
    World *world = world_of(user, state);
    const Pad *pads = tick->inputs.data;
    EXPECT(tick->size == sizeof *tick && tick->inputs.length == tick->seats * sizeof *pads);
    for (uint32_t seat = 0; seat < tick->seats; seat++) {
        world->mixed += pads[seat].buttons + 256u * pads[seat].stick[1] + tick->present;
        world->mixed = tb_rng_next(&world->mixed);
        world->sums[seat % 2] += pads[seat].stick[0];
    }
    for (size_t at = 0; at < tick->command_count; at++) {
        TbCommand command = tick->commands[at];
        world->commands += total(command.bytes) << 16 * command.seat;
        if (command.bytes.length == 3 && !memcmp(command.bytes.data, "end", 3)) OK(tb_tick_finish(tick, 2));
    }
    world->frames++;
    if (pads[0].buttons & 128) OK(tb_tick_emit(tick, &tick->frame, sizeof tick->frame));
    if (peer->leaks && tick->frame == 20) world->commands += ++peer->leaked;
    if (peer->spoils_at && tick->frame == peer->spoils_at) world->setup++;
    if (peer->reenters) {
        FAILS(tb_match_poll(peer->match, 0), TB_ERROR_NOT_NOW, "callback");
        FAILS(tb_match_free(peer->match), TB_ERROR_NOT_NOW, "callback");
        FAILS(tb_tick_emit(tick, peer, TB_MAX_EFFECT + 1), TB_ERROR_ARGUMENT, "the limit is 64");
    }
}

static void save(void *user, TbWriter *writer) {
    const char *bytes = (const char *)&((Peer *)user)->world;
    OK(tb_write(writer, bytes, 5));
    OK(tb_write(writer, bytes + 5, sizeof(World) - 5));
}

static bool load(void *user, const void *data, size_t length) {
    Peer *peer = user;
    if (peer->refuses || length != sizeof(World)) return false;
    memcpy(&peer->world, data, length);
    peer->loaded = peer->world.setup > peer->loaded ? peer->world.setup : peer->loaded;
    return true;
}

static TbGame plain(int peer) {
    return (TbGame){.size = sizeof(TbGame), .user = &peers[peer], .id = "mix", .input_size = sizeof(Pad),
                    .state_size = sizeof(World), .start = start, .step = step};
}

static inline TbGame own(int peer) {
    TbGame game = plain(peer);
    game.state_size = 0, game.save = save, game.load = load;
    return game;
}

static inline void script(void *user, uint8_t seat, uint64_t frame, void *input, size_t length) {
    EXPECT(length == sizeof(Pad));
    TbRng rng = frame / 5 * 16 + seat;
    uint64_t bits = tb_rng_next(&rng);
    *(Pad *)input = (Pad){(uint8_t)bits, {user && ((Peer *)user)->cheats ? 255 : (uint8_t)(bits >> 8 & 127), (uint8_t)(bits >> 16)}};
}

static TbAddress address(int peer) {
    return (TbAddress){{(uint8_t)peer, 7}};
}

static void post(void *user, const TbAddress *to, const void *data, size_t length) {
    Peer *sender = user, *peer = &peers[to->bytes[0]];
    EXPECT(to->bytes[0] < PEERS && to->bytes[1] == 7);
    if (sender->reenters) FAILS(tb_match_free(sender->match), TB_ERROR_NOT_NOW, "callback");
    sender->longest = length > sender->longest ? length : sender->longest;
    if (!peer->match || peer->sent - peer->read == LETTERS) return;
    Letter *letter = &peer->inbox[peer->sent++ % LETTERS];
    letter->due = ticks + LATENCY, letter->from = (uint8_t)(sender - peers), letter->length = length;
    memcpy(letter->bytes, data, length);
}

static size_t collect(void *user, TbAddress *from, void *buffer, size_t capacity) {
    Peer *peer = user;
    const Letter *letter = &peer->inbox[peer->read % LETTERS];
    if (peer->read == peer->sent || letter->due > ticks) return 0;
    size_t length = letter->length < capacity ? letter->length : capacity;
    peer->read++, *from = address(letter->from);
    memcpy(buffer, letter->bytes, length);
    return length;
}

static inline TbTransport wire(int peer) {
    return (TbTransport){.size = sizeof(TbTransport), .user = &peers[peer], .send = post, .receive = collect};
}

static TbConfig defaults(void) {
    TbConfig config = {.size = sizeof config};
    OK(tb_config_defaults(&config));
    config.has_seed = true, config.seed = 9;
    return config;
}

static uint64_t now(void) {
    return ticks * 1000000000 / 60;
}

static void look(Peer *peer) {
    TbEvent event = {.size = sizeof event};
    for (TbResult result; (result = tb_match_next_event(peer->match, &event)) != TB_DONE;) {
        OK(result);
        if (event.effect.length) EXPECT(event.effect.length == 8 && *(const uint64_t *)event.effect.data == event.frame);
        peer->counts[event.kind]++, peer->last[event.kind] = event;
        snprintf(peer->text[event.kind], sizeof *peer->text, "%s", event.text);
    }
    peer->status.size = sizeof peer->status;
    OK(tb_match_status(peer->match, &peer->status));
}

static inline void play(int frames) {
    for (; frames > 0; frames--, ticks++) {
        for (Peer *peer = peers; peer < peers + PEERS; peer++) {
            if (peer->match) OK(tb_match_update_with(peer->match, now(), script, peer)), look(peer);
        }
    }
}

static inline void open_with(TbResult how(const TbGame *, const TbConfig *, const TbTransport *, TbMatch **), TbGame game, TbConfig config) {
    TbTransport transport = wire(0);
    OK(how(&game, &config, &transport, &peers[0].match));
}

static inline void visit(int peer, bool watch, TbGame game, TbConfig config) {
    TbTransport transport = wire(peer);
    TbAddress host = address(0);
    OK((watch ? tb_match_watch : tb_match_join)(&game, &config, &transport, &host, &peers[peer].match));
}

static inline uint64_t checksum(int peer) {
    uint64_t sum;
    OK(tb_match_checksum(peers[peer].match, &sum));
    return sum;
}

static inline TbStats stats(int peer) {
    TbStats all = {.size = sizeof all};
    OK(tb_match_stats(peers[peer].match, &all));
    return all;
}

static void clear(void) {
    for (Peer *peer = peers; peer < peers + PEERS; peer++) OK(tb_match_free(peer->match));
    memset(peers, 0, sizeof peers);
}
