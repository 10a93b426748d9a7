// The C side of Bench.cs.

#include <stdio.h>
#include <tickback.h>

static void start(void *user, void *state, const TbSetup *setup) {}

static void step(void *user, void *state, const TbTick *tick) {
    uint64_t *sum = state;
    for (uint32_t seat = 0; seat < tick->seats; seat++) *sum = *sum * 31 + ((const uint8_t *)tick->inputs.data)[seat];
}

// Returns the frames that were played.
int64_t play(int peers, int ticks) {
    TbGame game = {.size = sizeof game, .id = "count", .input_size = 1, .state_size = 8, .start = start, .step = step};
    TbConfig config = {.size = sizeof config};
    TbTransport udp = {.size = sizeof udp, .udp = "127.0.0.1:0"};
    TbStatus status = {.size = sizeof status};
    TbEvent event = {.size = sizeof event};
    TbMatch *matches[2] = {NULL, NULL};
    tb_config_defaults(&config);
    config.seats = (uint32_t)peers;
    if (peers == 1) {
        tb_match_offline(&game, &config, &matches[0]);
    } else {
        char text[32];
        TbAddress host;
        tb_match_host(&game, &config, &udp, &matches[0]), tb_match_status(matches[0], &status);
        snprintf(text, sizeof text, "127.0.0.1:%d", status.port);
        tb_udp_address(text, &host), tb_match_join_any(&game, &config, NULL, &host, 1, &matches[1]);
    }
    for (int frame = 0; frame < ticks; frame++) {
        const uint8_t input = (uint8_t)frame;
        for (int peer = 0; peer < peers; peer++) {
            tb_match_update(matches[peer], frame * 1000000000ull / 60, &input, 1);
            while (tb_match_next_event(matches[peer], &event) == TB_OK) continue;
        }
    }
    tb_match_status(matches[0], &status), tb_match_free(matches[0]), tb_match_free(matches[1]);
    return (int64_t)status.frame;
}
