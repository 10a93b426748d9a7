// Several GGPO games in one process, on real sockets. Machine `n` listens on port 7000 + n.

#include <tickback_ggpo.h>

#include "expect.h"

#define GOOD(call) EXPECT((call) == GGPO_OK)
#define GIVES(call, code) EXPECT((call) == GGPO_ERRORCODE_##code)

enum { MACHINES = 5, FRAMES = 1500, EVENTS = 2000, POOL = 10, MILLISECOND = 1000000 };

typedef uint16_t Pad;

typedef struct {
    int frame;
    uint32_t hash;
} World;

typedef struct {
    GGPOSession *session;
    World world;
    // What each frame was last run with, and the hash after it.
    Pad pads[FRAMES][4];
    int gone[FRAMES];
    uint32_t hashes[FRAMES];
    int locals, players[4], handles[4];
    // The code of each event, and the integers of its union.
    int events[EVENTS][4], event_count;
    int saves, loads, frames_again, longest, held, most_held, desync_at, described;
    bool running, in_rollback, may_call_back;
    // Habits.
    bool paused, pooled, honest, leaks, closes_on_event, closes_in_rollback;
    int spoils_at, hold;
    uint64_t save_time;
    World pool[POOL];
} Machine;

// GGPO's callbacks have no argument that says whose they are.
static Machine machines[MACHINES], *here;
static int player_count;

static Pad pad_of(int player, int frame) {
    return (Pad)(1 + player + 16 * (frame / (here->hold ? here->hold : 3)));
}

static GGPOErrorCode run_frame(void) {
    World *world = &here->world;
    Pad pads[5] = {9, 9, 9, 9, 9};
    int gone = -1, frame = world->frame;
    GGPOErrorCode code = ggpo_synchronize_input(here->session, pads, sizeof pads, &gone);
    if (code != GGPO_OK) return code;
    EXPECT(frame < FRAMES && pads[player_count] == 0 && gone >> player_count == 0);
    for (int player = 0; player < player_count; player++) world->hash = world->hash * 31 + pads[player];
    world->hash += (uint32_t)gone + (here->spoils_at && frame == here->spoils_at) + (here->leaks && frame == 5 && here->in_rollback);
    memcpy(here->pads[frame], pads, sizeof *here->pads);
    here->gone[frame] = gone, here->hashes[frame] = world->hash, world->frame++;
    ggpo_log(here->session, "%s %d %d %d %d %d %d %.1f\n", "frame", frame, 1, 2, 3, 4, here->in_rollback, 0.5);
    bool could = here->may_call_back;
    here->may_call_back = true, code = ggpo_advance_frame(here->session), here->may_call_back = could;
    return code;
}

static bool __cdecl save(unsigned char **buffer, int *length, int *checksum, int frame) {
    EXPECT(here->running && frame == here->world.frame);
    for (uint64_t until = tb_now() + here->save_time; tb_now() < until;) continue;
    World *copy = here->pooled ? &here->pool[frame % POOL] : malloc(sizeof *copy);
    *copy = here->world, *buffer = (unsigned char *)copy, *length = sizeof *copy;
    *checksum = here->honest ? (int)copy->hash : rand();
    here->saves++, here->held++;
    if (here->held > here->most_held) here->most_held = here->held;
    return true;
}

static bool __cdecl load(unsigned char *buffer, int length) {
    int from = here->world.frame;
    EXPECT(length == sizeof(World));
    here->world = *(World *)buffer, here->loads++;
    if (from - here->world.frame > here->longest) here->longest = from - here->world.frame;
    return true;
}

static void __cdecl free_buffer(void *buffer) {
    EXPECT(buffer && here->held-- > 0);
    if (!here->pooled) free(buffer);
}

static void close_here(void) {
    GOOD(ggpo_close_session(here->session));
    here->session = NULL;
}

// It makes every call that GGPO's own sample makes in a rollback, and those of a game that has one loop for both.
static bool __cdecl run_again(int flags) {
    GGPONetworkStats stats;
    Pad pad = 0;
    EXPECT(flags == 0 && !here->in_rollback && here->session);
    here->in_rollback = true, here->frames_again++;
    GGPOErrorCode code = ggpo_add_local_input(here->session, here->handles[0], &pad, sizeof pad);
    EXPECT(code == (here->handles[0] ? GGPO_ERRORCODE_IN_ROLLBACK : GGPO_OK));
    GOOD(ggpo_idle(here->session, 0));
    GOOD(run_frame());
    GOOD(ggpo_get_network_stats(here->session, 1, &stats));
    here->in_rollback = false;
    if (here->closes_in_rollback) close_here();
    return true;
}

static bool __cdecl on_event(GGPOEvent *event) {
    EXPECT(here->may_call_back && !here->in_rollback && here->session && here->event_count < EVENTS);
    memcpy(here->events[here->event_count++], event, sizeof *event);
    // A game may set its state up as late as this.
    if (event->code == GGPO_EVENTCODE_RUNNING) here->running = true, here->world.hash = 77;
    if (here->closes_on_event) close_here();
    return true;
}

static bool __cdecl begin_game(const char *name) {
    EXPECT(!strncmp(name, "game", 4) && !here->event_count);
    return true;
}

static bool __cdecl describe(char *path, unsigned char *buffer, int length) {
    FILE *file = fopen(path, "w");
    EXPECT(file && length == sizeof(World));
    fprintf(file, "%u\n", (unsigned)((World *)buffer)->hash), fclose(file);
    return here->described++;
}

static GGPOSessionCallbacks callbacks = {begin_game, save, load, describe, free_buffer, run_again, on_event};

static GGPOSession *on(int machine) {
    here = &machines[machine];
    return here->session;
}

static GGPOPlayer player_at(GGPOPlayerType type, int number, int machine) {
    GGPOPlayer player = {.type = type, .player_num = number, .u.remote = {"127.0.0.1", (unsigned short)(7000 + machine)}};
    return player;
}

// `places` has a digit for each player, which is its machine.
static void open_session(int machine, const char *places) {
    // GGPO uses the name for nothing but its log.
    char name[] = {'g', 'a', 'm', 'e', (char)('0' + machine), 0};
    on(machine), player_count = (int)strlen(places);
    GOOD(ggpo_start_session(&here->session, &callbacks, name, player_count, sizeof(Pad), (unsigned short)(7000 + machine)));
}

static void add_players(int machine, const char *places) {
    for (int index = 0; places[index]; index++) {
        int handle = 0, place = places[index] - '0';
        GGPOPlayer player = player_at(place == machine ? GGPO_PLAYERTYPE_LOCAL : GGPO_PLAYERTYPE_REMOTE, index + 1, place);
        GOOD(ggpo_add_player(on(machine), &player, &handle));
        EXPECT(handle == index + 1);
        if (place == machine) here->players[here->locals] = index, here->handles[here->locals++] = handle;
    }
}

static GGPOErrorCode idle(int machine) {
    on(machine), here->may_call_back = true;
    GGPOErrorCode code = ggpo_idle(here->session, 0);
    here->may_call_back = false;
    return code;
}

// Runs the next frame if it can.
static GGPOErrorCode tick(int machine) {
    on(machine);
    for (int local = 0; local < here->locals; local++) {
        Pad pad = pad_of(here->players[local], here->world.frame);
        GGPOErrorCode code = ggpo_add_local_input(here->session, here->handles[local], &pad, sizeof pad);
        if (code != GGPO_OK) return code;
    }
    return run_frame();
}

// One pass of every machine's loop, in which none goes beyond `last`. They run from 1 to 3 frames, so that guesses fail.
static void turn(int last) {
    for (int machine = 0; machine < MACHINES; machine++) {
        if (!on(machine) || here->paused) continue;
        idle(machine);
        for (int left = rand() % 3; left >= 0 && here->session && here->world.frame < last; left--) tick(machine);
    }
    tb_sleep_until(tb_now() + MILLISECOND);
}

#define UNTIL(last, claim) \
    for (uint64_t limit = tb_now() + 60000ull * MILLISECOND; !(claim); turn(last)) \
        if (tb_now() > limit) fail(__FILE__, __LINE__, #claim)

static bool all_reached(int frame) {
    for (Machine *it = machines; it < machines + MACHINES; it++) {
        if (it->session && !it->paused && (!it->running || it->world.frame < frame)) return false;
    }
    return true;
}

// Plays far enough for `frames` to be confirmed everywhere.
static void play(int frames) {
    UNTIL(frames + 9, all_reached(frames + 9));
}

// The first event with this code about this handle, or null.
static inline const int *event(int machine, GGPOEventCode code, int handle) {
    for (int at = 0; at < machines[machine].event_count; at++) {
        const int *it = machines[machine].events[at];
        if (it[0] == (int)code && it[1] == handle) return it;
    }
    return NULL;
}

static void clear(void) {
    for (int machine = 0; machine < MACHINES; machine++) {
        if (on(machine)) close_here();
        EXPECT(here->held == 0 || here->pooled);
    }
    memset(machines, 0, sizeof machines);
}
