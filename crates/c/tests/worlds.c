// The calls for a game that owns its world. It writes its files to the current folder.

#include "rig.h"

enum { SLACK = 100 };

static unsigned saves, first_runs, shown, steps;
static bool out_of_memory;

static void save_in_place(void *user, TbWriter *writer) {
    void *room;
    saves++;
    if (out_of_memory) {
        OK(tb_write_fail(writer, "no room for the level"));
        return;
    }
    const char *bytes = (const char *)&((Peer *)user)->world;
    OK(tb_write(writer, bytes, 5));
    FAILS(tb_write_commit(writer, 1), TB_ERROR_ARGUMENT, "0 bytes are reserved");
    FAILS(tb_write_reserve(writer, SIZE_MAX, &room), TB_ERROR_ARGUMENT, "the limit");
    OK(tb_write_reserve(writer, sizeof(World) + SLACK, &room));
    memset(room, (int)saves, sizeof(World) + SLACK);
    memcpy(room, bytes + 5, sizeof(World) - 5);
    OK(tb_write_commit(writer, sizeof(World) - 5));
}

static void step_with_hints(void *user, void *state, const TbTick *tick) {
    uint32_t hints;
    OK(tb_tick_hints(tick, &hints));
    steps++, first_runs += !!(hints & TB_HINT_FIRST_RUN), shown += !!(hints & TB_HINT_SHOWN);
    step(user, state, tick);
}

static TbConfig lasting(uint64_t frames) {
    TbConfig config = defaults();
    config.frame_limit = frames;
    return config;
}

static void a_state_is_saved_in_place_and_a_failed_save_ends_the_match(void) {
    TbGame game = own(1);
    game.save = save_in_place;
    open_with(tb_match_host, plain(0), defaults());
    visit(1, false, game, defaults());
    play(200);
    EXPECT(stats(1).rollbacks > 10 && !stats(0).desyncs && peers[1].status.phase == TB_PHASE_PLAYING);
    out_of_memory = true, play(70), out_of_memory = false;
    EXPECT(peers[1].status.cause == TB_CAUSE_STATE && strstr(peers[1].text[TB_EVENT_ENDED], "no room for the level"));
}

static void each_frame_has_one_first_run(void) {
    TbGame game = own(1);
    game.step = step_with_hints;
    open_with(tb_match_host, plain(0), lasting(150));
    visit(1, false, game, lasting(150));
    play(250);
    EXPECT(first_runs == 150 && steps > 200 && shown >= 140 && shown < 160);
}

static void step_by_hints(void *user, void *state, const TbTick *tick) {
    uint32_t hints;
    OK(tb_tick_hints(tick, &hints));
    world_of(user, state)->commands += hints & TB_HINT_SHOWN;
}

static void the_sync_test_varies_the_hints(void) {
    TbGame game = own(0);
    game.step = step_by_hints;
    FAILS(tb_sync_test(&game, &(TbTrial){.size = sizeof(TbTrial), .frames = 20}), TB_ERROR_MISMATCH, "bytes[24");
}

static void a_watched_state_plays_against_a_copied_one(void) {
    TbGame host = plain(0), guest = plain(1), wrong = own(2);
    host.state_size = guest.state_size = 40000, guest.watch = wrong.watch = true;
    FAILS(tb_match_offline(&wrong, NULL, &peers[2].match), TB_ERROR_ARGUMENT, "`watch`");
    open_with(tb_match_host, host, lasting(150));
    visit(1, false, guest, lasting(150));
    play(250);
    EXPECT(peers[1].status.frame == 150 && stats(1).rollbacks > 10 && checksum(0) == checksum(1));
    EXPECT(!memcmp(peers[0].status.state, peers[1].status.state, host.state_size) && (uintptr_t)peers[1].status.state % 4096 == 0);
}

// The world is somewhere else in every loan, and is freed in between.
static void a_lent_world_may_move(void) {
    TbConfig config = lasting(100);
    TbGame game = plain(1);
    config.lend = true;
    FAILS(tb_match_offline(&game, &config, &peers[1].match), TB_ERROR_ARGUMENT, "`lend`");
    open_with(tb_match_host, plain(0), lasting(100));
    FAILS(tb_match_lend(peers[0].match, peers), TB_ERROR_NOT_NOW, "TbConfig.lend");
    visit(1, false, own(1), config);
    World world = {0};
    for (int left = 200; left > 0; left--, ticks++) {
        OK(tb_match_update_with(peers[0].match, now(), script, NULL));
        FAILS(tb_match_poll(peers[1].match, now()), TB_ERROR_NOT_NOW, "tb_match_lend");
        Peer *place = calloc(1, sizeof *place);
        place->world = world;
        OK(tb_match_lend(peers[1].match, place));
        OK(tb_match_update_with(peers[1].match, now(), script, NULL));
        OK(tb_match_lend(peers[1].match, NULL));
        world = place->world;
        free(place);
        look(&peers[0]), look(&peers[1]);
    }
    EXPECT(world.frames == 100 && !memcmp(&world, peers[0].status.state, sizeof world) && !peers[1].world.frames);
    EXPECT(peers[1].status.started && stats(1).rollbacks > 5);
}

static void the_caller_runs_the_newest_frame(void) {
    for (int keeps = 0; keeps < 2; keeps++, clear()) {
        TbGame game = keeps ? own(1) : plain(1);
        unsigned opened = 0;
        open_with(tb_match_host, plain(0), defaults());
        visit(1, false, game, defaults());
        for (int left = 200; left > 0; left--, ticks++) {
            TbMatch *match = peers[1].match;
            Pad pad;
            void *state;
            const TbTick *tick;
            OK(tb_match_update_with(peers[0].match, now(), script, NULL));
            script(NULL, 1, ticks, &pad, sizeof pad);
            OK(tb_match_begin_frame(match, now(), &pad, sizeof pad, NULL));
            if (tb_match_open_frame(match, &state, &tick) == TB_OK) {
                EXPECT(tick->frame == opened++ && (state == NULL) == keeps);
                FAILS(tb_match_poll(match, now()), TB_ERROR_NOT_NOW, "tb_match_end_frame");
                if (tick->frame == 100) OK(tb_match_send_command(match, 1, "end", 3));
                step(&peers[1], state, tick);
            }
            OK(tb_match_end_frame(match));
            look(&peers[0]), look(&peers[1]);
        }
        EXPECT(opened > 100 && peers[1].status.winners == 2 && checksum(0) == checksum(1) && stats(1).rollbacks > 5);
        EXPECT(peers[1].counts[TB_EVENT_EFFECT_CONFIRMED] == peers[0].counts[TB_EVENT_EFFECT_CONFIRMED]);
        EXPECT(peers[1].counts[TB_EVENT_EFFECT_CONFIRMED] > 0);
    }
}

static void the_state_runs_ahead_at_a_rate_that_is_not_whole(void) {
    TbGame game = own(0);
    TbConfig config = defaults();
    config.exact_tick_rate = 59.5, config.run_ahead = 2;
    OK(tb_match_offline(&game, &config, &peers[0].match));
    OK(tb_match_record(peers[0].match, "rate.replay"));
    play(601);
    EXPECT(peers[0].status.confirmed_frame == 596 && peers[0].world.frames == 598);
    FAILS(tb_match_set_run_ahead(peers[0].match, 9), TB_ERROR_ARGUMENT, "run_ahead");
    OK(tb_match_set_run_ahead(peers[0].match, 0));
    play(5);
    EXPECT(peers[0].world.frames == peers[0].status.confirmed_frame);
    OK(tb_match_stop_recording(peers[0].match));

    TbReplay *replay;
    TbReplayStatus status = {.size = sizeof status}, old = {.size = offsetof(TbReplayStatus, exact_tick_rate)};
    game = plain(1);
    OK(tb_replay_open(&game, "rate.replay", &replay));
    OK(tb_replay_status(replay, &status));
    OK(tb_replay_status(replay, &old));
    EXPECT(status.exact_tick_rate == 59.5 && old.exact_tick_rate == 0 && old.last_frame == status.last_frame);
    OK(tb_replay_free(replay));
}

static void a_config_from_the_first_header_keeps_its_size(void) {
    size_t size = offsetof(TbConfig, reserved);
    TbConfig *config = malloc(size);
    TbGame game = plain(0);
    memcpy(config, &size, sizeof size);
    OK(tb_config_defaults(config));
    OK(tb_match_offline(&game, config, &peers[0].match));
    EXPECT(!memcmp(config, &size, sizeof size));
    free(config);
}

static void the_host_starts_from_a_save_and_loads_another(void) {
    World first = {.commands = 1000}, second = {.commands = 2000};
    TbConfig config = defaults();
    config.starting_state = (TbBytes){&first, sizeof first};
    open_with(tb_match_host, plain(0), config);
    visit(1, false, own(1), defaults());
    play(60);
    EXPECT(peers[1].status.cause == TB_CAUSE_INCOMPATIBLE && strstr(peers[1].text[TB_EVENT_START_DIFFERS], "bytes["));
    config = defaults(), config.host_may_load = true;
    visit(2, false, own(2), config);
    play(120);
    EXPECT(peers[2].status.frame > 30 && peers[2].world.commands == 1000);
    FAILS(tb_match_load_state(peers[2].match, &second, sizeof second), TB_ERROR_NOT_NOW, "only the host");
    FAILS(tb_match_load_state(peers[0].match, &second, 3), TB_ERROR_ARGUMENT, "3 bytes");
    OK(tb_match_load_state(peers[0].match, &second, sizeof second));
    play(60);
    EXPECT(peers[2].world.commands == 2000 && peers[2].counts[TB_EVENT_STATE_REPLACED] == 1);
    EXPECT(peers[0].last[TB_EVENT_STATE_REPLACED].frame == peers[2].last[TB_EVENT_STATE_REPLACED].frame);
    clear();

    open_with(tb_match_host, plain(0), defaults());
    visit(1, false, own(1), defaults());
    play(60);
    OK(tb_match_load_state(peers[0].match, &second, sizeof second));
    play(60);
    EXPECT(peers[0].last[TB_EVENT_LOAD_REFUSED].seats == 2 && !peers[1].world.commands);
}

int main(void) {
    RUN(a_state_is_saved_in_place_and_a_failed_save_ends_the_match);
    RUN(each_frame_has_one_first_run);
    RUN(the_sync_test_varies_the_hints);
    RUN(a_watched_state_plays_against_a_copied_one);
    RUN(a_lent_world_may_move);
    RUN(the_caller_runs_the_newest_frame);
    RUN(the_state_runs_ahead_at_a_rate_that_is_not_whole);
    RUN(a_config_from_the_first_header_keeps_its_size);
    RUN(the_host_starts_from_a_save_and_loads_another);
}
