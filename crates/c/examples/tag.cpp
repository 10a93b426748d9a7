// A game of tag for up to four bots, which knows only GGPO's interface. Its saved states hold pointers.
//
//     tag play PORT PLAYER... [+SPECTATOR...]    a player is `local` or IP:PORT, and a spectator IP:PORT
//     tag watch PORT PLAYERS IP:PORT
//     tag synctest PLAYERS
//     tag offline PLAYERS                        with no session: what the others must come to

#include <ggponet.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#ifdef _WIN32
#include <windows.h>
static void nap() { Sleep(1); }
#else
#include <unistd.h>
static void nap() { usleep(1000); }
#endif

using Clock = std::chrono::steady_clock;
using Pad = std::uint8_t;

constexpr int FRAMES = 600, DELAY = 2, FIELD = 40;
constexpr std::chrono::microseconds FRAME(16667);

struct Runner {
    int x, y, tags;
};

struct World {
    std::vector<Runner> runners;
    std::size_t it = 0;
    int frame = 0;
    // Of every frame so far, and what that was at FRAMES.
    std::uint32_t hash = 0, result = 0;

    void step(const Pad *pads, int gone) {
        for (std::size_t player = 0; player < runners.size(); player++) {
            Runner &runner = runners[player];
            if (gone >> player & 1) continue;
            runner.x = (runner.x + FIELD + pads[player] % 3 - 1) % FIELD;
            runner.y = (runner.y + FIELD + pads[player] / 3 % 3 - 1) % FIELD;
            if (player != it && frame % 8 == 0 && std::abs(runner.x - runners[it].x) + std::abs(runner.y - runners[it].y) < 9) {
                runners[it].tags++;
                it = player;
            }
            hash = hash * 1000003 + static_cast<std::uint32_t>(runner.x + 64 * runner.y + 4096 * runner.tags);
        }
        if (++frame == FRAMES) result = hash;
    }
};

static World world;
static GGPOSession *session;
static Clock::time_point next_frame;
static int frames_again;
static bool running, alone;

static Pad bot(int player, int frame) {
    return static_cast<Pad>((static_cast<std::uint32_t>(frame / 7 * 4 + player + 1) * 2654435761u >> 20) % 9);
}

static bool run_frame() {
    Pad pads[GGPO_MAX_PLAYERS];
    int gone = 0;
    if (!GGPO_SUCCEEDED(ggpo_synchronize_input(session, pads, sizeof pads, &gone))) return false;
    world.step(pads, gone);
    ggpo_log(session, "frame %d: %08x\n", world.frame, static_cast<unsigned>(world.hash));
    return GGPO_SUCCEEDED(ggpo_advance_frame(session));
}

static bool __cdecl on_event(GGPOEvent *event) {
    if (event->code == GGPO_EVENTCODE_RUNNING) running = true;
    if (event->code == GGPO_EVENTCODE_TIMESYNC) next_frame += FRAME * event->u.timesync.frames_ahead;
    if (event->code == GGPO_EVENTCODE_DISCONNECTED_FROM_PEER) alone = !running || event->u.disconnected.player == 0;
    return true;
}

static bool __cdecl save(unsigned char **buffer, int *length, int *checksum, int) {
    *buffer = reinterpret_cast<unsigned char *>(new World(world));
    *length = sizeof world;
    *checksum = static_cast<int>(world.hash);
    return true;
}

static bool __cdecl load(unsigned char *buffer, int) {
    world = *reinterpret_cast<World *>(buffer);
    return true;
}

static void __cdecl free_buffer(void *buffer) { delete static_cast<World *>(buffer); }
static bool __cdecl run_again(int) { return frames_again++, run_frame(); }
static bool __cdecl begin_game(const char *) { return true; }
static bool __cdecl log_state(char *, unsigned char *, int) { return true; }

static void check(GGPOErrorCode code, const char *call) {
    if (GGPO_SUCCEEDED(code)) return;
    std::fprintf(stderr, "%s failed with %d\n", call, static_cast<int>(code));
    std::exit(1);
}

static GGPOPlayer describe(GGPOPlayerType type, int number, const std::string &address) {
    GGPOPlayer player = {};
    player.size = sizeof player, player.type = type, player.player_num = number;
    const std::size_t colon = address.find(':');
    if (colon != std::string::npos) {
        address.substr(0, colon).copy(player.u.remote.ip_address, sizeof player.u.remote.ip_address - 1);
        player.u.remote.port = static_cast<unsigned short>(std::atoi(address.c_str() + colon + 1));
    }
    return player;
}

struct Local {
    int player;
    GGPOPlayerHandle handle;
};

// Starts the session that the words ask for, and returns the players here.
static std::vector<Local> start(const std::vector<std::string> &words) {
    GGPOSessionCallbacks callbacks = {begin_game, save, load, log_state, free_buffer, run_again, on_event};
    const auto port = static_cast<unsigned short>(std::atoi(words[1].c_str()));
    const int count = static_cast<int>(world.runners.size());
    char name[] = "tag";
    std::vector<GGPOPlayer> players;
    if (words[0] == "watch") {
        GGPOPlayer host = describe(GGPO_PLAYERTYPE_REMOTE, 0, words.back());
        auto &at = host.u.remote;
        check(ggpo_start_spectating(&session, &callbacks, name, count, sizeof(Pad), port, at.ip_address, at.port), "starting");
    } else if (words[0] == "synctest") {
        check(ggpo_start_synctest(&session, &callbacks, name, count, sizeof(Pad), 4), "starting");
        for (int number = 1; number <= count; number++) players.push_back(describe(GGPO_PLAYERTYPE_LOCAL, number, ""));
    } else {
        check(ggpo_start_session(&session, &callbacks, name, count, sizeof(Pad), port), "starting");
        for (std::size_t at = 2; at < words.size(); at++) {
            const std::string &word = words[at];
            const auto type = word == "local" ? GGPO_PLAYERTYPE_LOCAL : GGPO_PLAYERTYPE_REMOTE;
            players.push_back(word[0] == '+' ? describe(GGPO_PLAYERTYPE_SPECTATOR, 0, word.substr(1))
                                             : describe(type, static_cast<int>(at) - 1, word));
        }
    }
    std::vector<Local> locals;
    for (GGPOPlayer &player : players) {
        GGPOPlayerHandle handle = GGPO_INVALID_HANDLE;
        check(ggpo_add_player(session, &player, &handle), "adding a player");
        if (player.type != GGPO_PLAYERTYPE_LOCAL) continue;
        locals.push_back({player.player_num - 1, handle});
        ggpo_set_frame_delay(session, handle, DELAY);
    }
    return locals;
}

static void idle_until(const Clock::time_point &moment) {
    do {
        check(ggpo_idle(session, 0), "idling");
        nap();
    } while (Clock::now() < moment);
}

static void play(const std::vector<Local> &locals, bool in_real_time) {
    // A frame is sure only once the window has passed it. A spectator's always is.
    const int last = FRAMES + (locals.empty() ? 0 : GGPO_MAX_PREDICTION_FRAMES + 1);
    while (world.frame < last && !alone) {
        next_frame = in_real_time ? (std::max)(next_frame + FRAME, Clock::now() - 2 * FRAME) : Clock::now();
        idle_until(next_frame);
        bool added = true;
        for (const Local &local : locals) {
            Pad pad = bot(local.player, world.frame);
            added = added && GGPO_SUCCEEDED(ggpo_add_local_input(session, local.handle, &pad, sizeof pad));
        }
        if (added) run_frame();
    }
    // The others may still lack this peer's last inputs.
    if (in_real_time) idle_until(Clock::now() + std::chrono::seconds(2));
    ggpo_close_session(session);
}

int main(int count, char **arguments) {
    const std::vector<std::string> words(arguments + 1, arguments + count);
    const std::string mode = count > 2 ? words[0] : "";
    int players = mode == "offline" || mode == "synctest" ? std::atoi(arguments[2]) : 0;
    if (mode == "watch" && count == 5) players = std::atoi(arguments[3]);
    for (int at = 3; mode == "play" && at < count; at++) players += arguments[at][0] != '+';
    if (players < 1 || players > GGPO_MAX_PLAYERS) {
        std::fprintf(stderr, "usage: tag play PORT PLAYER... | watch PORT PLAYERS HOST | synctest PLAYERS | offline PLAYERS\n");
        return 2;
    }
    for (int player = 0; player < players; player++) world.runners.push_back({10 * player, 7 * player, 0});

    if (mode != "offline") play(start(words), mode != "synctest");
    while (mode == "offline" && world.frame < FRAMES) {
        Pad pads[GGPO_MAX_PLAYERS] = {};
        for (int player = 0; player < players && world.frame >= DELAY; player++) pads[player] = bot(player, world.frame - DELAY);
        world.step(pads, 0);
    }
    std::fprintf(stderr, "%d frames were run again\n", frames_again);
    std::printf("frame %d: %08x\n", world.frame < FRAMES ? world.frame : FRAMES, static_cast<unsigned>(world.result));
    return world.frame < FRAMES;
}
