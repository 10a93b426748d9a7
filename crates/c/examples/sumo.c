// Two wrestlers shove each other along a line, for five seconds. sumo.rs is the same game in Rust, and they can meet.
//
//     sumo offline | host ADDRESS | join ADDRESS | room LOBBY [CODE]

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickback.h>

enum { LEFT = 1, RIGHT = 2 };

typedef struct {
    TbFx position[2], speed[2];
    TbRng rng;
    uint32_t falls[2];
} Ring;

static void face_off(Ring *ring) {
    ring->position[0] = tb_fx_int(-3);
    ring->position[1] = tb_fx_int(3);
    ring->speed[0] = ring->speed[1] = 0;
}

static void start(void *user, void *state, const TbSetup *setup) {
    Ring *ring = state;
    ring->rng = setup->seed;
    face_off(ring);
}

static void step(void *user, void *state, const TbTick *tick) {
    Ring *ring = state;
    const uint16_t *pads = tick->inputs.data;
    TbFx wind = tb_rng_between(&ring->rng, -TB_FX_ONE / 32, TB_FX_ONE / 32);
    for (uint8_t seat = 0; seat < 2 && seat < tick->seats; seat++) {
        TbFx push = (!!(pads[seat] & RIGHT) - !!(pads[seat] & LEFT)) * (TB_FX_ONE / 8);
        ring->speed[seat] = tb_fx_mul(tb_fx_add(ring->speed[seat], tb_fx_add(push, wind)), TB_FX_ONE / 8 * 7);
        ring->position[seat] = tb_fx_add(ring->position[seat], ring->speed[seat]);
        if (tb_fx_abs(ring->position[seat]) > tb_fx_int(10)) {
            ring->falls[seat]++;
            tb_tick_emit(tick, &seat, sizeof seat);
            face_off(ring);
        }
    }
    if (tb_fx_sub(ring->position[1], ring->position[0]) < TB_FX_ONE && ring->speed[0] > ring->speed[1]) {
        TbFx first = ring->speed[0];
        ring->speed[0] = ring->speed[1];
        ring->speed[1] = first;
    }
}

// Stands in for a player, who changes their mind every 12 frames.
static void bot(void *user, uint8_t seat, uint64_t frame, void *input, size_t length) {
    TbRng mind = frame / 12 * 2 + seat;
    *(uint16_t *)input = (uint16_t)tb_rng_below(&mind, 3);
}

static void check(TbResult result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", tb_error_message());
        exit(1);
    }
}

// Meets the other player in a lobby's room: a new one, unless there is a code.
static TbMatch *meet(const TbGame *game, const TbConfig *config, const char *lobby, const char *code) {
    TbRequest request = {.size = sizeof request, .lobby = lobby, .code = code};
    request.wish = code ? TB_WISH_JOIN : TB_WISH_PRIVATE;
    TbRoom *room;
    check(tb_room_open(game, config, &request, &room));

    TbRoomStatus status = {.size = sizeof status};
    while (status.phase != TB_ROOM_READY && status.phase != TB_ROOM_FAILED) {
        tb_sleep_until(tb_now() + 10000000);
        bool was_in = status.phase == TB_ROOM_WAITING;
        check(tb_room_poll(room, &status));
        if (status.phase == TB_ROOM_WAITING && !was_in) fprintf(stderr, "code %s\n", status.code);
    }

    TbMatch *match = NULL;
    if (status.phase == TB_ROOM_FAILED) fprintf(stderr, "%s\n", status.text);
    else check(tb_room_start(room, game, config, &match));
    tb_room_free(room);
    return match;
}

int main(int count, char **words) {
    TbGame game = {.size = sizeof game, .id = "sumo", .start = start, .step = step};
    game.input_size = sizeof(uint16_t);
    game.state_size = sizeof(Ring);

    TbConfig config = {.size = sizeof config};
    check(tb_config_defaults(&config));
    config.has_seed = true;
    config.frame_limit = 300;

    TbMatch *match;
    if (count == 2 && !strcmp(words[1], "offline")) {
        check(tb_match_offline(&game, &config, &match));
    } else if (count == 3 && !strcmp(words[1], "host")) {
        TbTransport transport = {.size = sizeof transport, .udp = words[2]};
        check(tb_match_host(&game, &config, &transport, &match));
    } else if (count == 3 && !strcmp(words[1], "join")) {
        TbAddress host[TB_MAX_ADDRESSES];
        size_t found;
        check(tb_udp_addresses(words[2], host, TB_MAX_ADDRESSES, &found));
        check(tb_match_join_any(&game, &config, NULL, host, found, &match));
    } else if ((count == 3 || count == 4) && !strcmp(words[1], "room")) {
        match = meet(&game, &config, words[2], words[3]);
        if (!match) return 1;
    } else {
        fprintf(stderr, "usage: sumo offline | host ADDRESS | join ADDRESS | room LOBBY [CODE]\n");
        return 2;
    }

    TbStatus status = {.size = sizeof status};
    check(tb_match_status(match, &status));
    if (status.port) fprintf(stderr, "port %u\n", status.port);

    TbEvent event = {.size = sizeof event};
    while (!status.over) {
        check(tb_match_update_with(match, tb_now(), bot, NULL));
        while (tb_match_next_event(match, &event) == TB_OK) {
            if (event.kind == TB_EVENT_EFFECT_CONFIRMED) {
                printf("frame %" PRIu64 ": seat %u falls\n", event.frame, *(const uint8_t *)event.effect.data);
            } else if (event.kind == TB_EVENT_ENDED) {
                fprintf(stderr, "%s\n", event.text);
            }
        }
        check(tb_match_status(match, &status));
        tb_sleep_until(status.next_update);
    }

    uint64_t checksum;
    if (tb_match_checksum(match, &checksum) == TB_OK) printf("checksum %016" PRIx64 "\n", checksum);
    tb_match_free(match);
    return status.phase != TB_PHASE_FINISHED;
}
