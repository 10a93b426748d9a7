// The C API, but for what `worlds.c` has. It writes its files to the current folder.

#include "rig.h"

static void maths(void) {
    const TbFx one = TB_FX_ONE, half = one / 2;
    EXPECT(tb_fx_int(-3) == -3 * one && tb_fx_to_int(-3 * one - half) == -3 && tb_fx_to_float(half) == 0.5f);
    EXPECT(tb_fx_add(INT64_MAX, one) == INT64_MAX && tb_fx_sub(INT64_MIN, one) == -INT64_MAX);
    EXPECT(tb_fx_mul(-3, half) == -1 && tb_fx_div(one, 2 * one) == half && tb_fx_div(one, 0) == INT64_MAX);
    EXPECT(tb_fx_abs(-one) == one && tb_fx_floor(-half) == -one && tb_fx_round(half) == one);
    EXPECT(tb_fx_sqrt(9 * one) == 3 * one && tb_fx_toward(0, 5 * one, half) == half && tb_fx_lerp(one, 5 * one, one / 4) == 2 * one);
    EXPECT(tb_fx_sin(one / 4) == one && tb_fx_cos(half) == -one && tb_fx_atan2(one, 0) == one / 4);
    EXPECT(tb_fx_lerp(tb_fx_int(-2000000000), tb_fx_int(2000000000), 3 * (one / 4)) == tb_fx_int(1000000000));
    TbFx typed, loaded;
    OK(tb_fx_parse(" -0.1\n", &typed));
    OK(tb_fx_from_double(-0.1, &loaded));
    FAILS(tb_fx_parse("0,1", &typed), TB_ERROR_ARGUMENT, "not a decimal");
    FAILS(tb_fx_from_double(1e10, &loaded), TB_ERROR_ARGUMENT, "out of the range");
    EXPECT(typed == -429496730 && loaded == typed);
    TbRng rng = 0;
    // The first two outputs of SplitMix64 are e220a8397b1dcdaf and 6e789e6aa1b965f4.
    EXPECT(tb_rng_next(&rng) == 0xe220a8397b1dcdaf && tb_rng_below(&rng, 256) == 0x6e);
    rng = 0;
    EXPECT(tb_rng_between(&rng, one, 2 * one) == one + 0xe220a839 && tb_rng_chance(&rng, half) && !tb_rng_chance(NULL, half));
    uint64_t before = tb_now();
    tb_sleep_until(before + MILLISECOND);
    EXPECT(tb_now() > before + MILLISECOND / 2);
}

static void wrong_calls_are_named(void) {
    TbGame game = plain(0);
    TbConfig config = defaults();
    TbTransport transport = wire(0);
    TbMatch *match = (TbMatch *)&game;
    TbAddress nowhere = {{1}};
    EXPECT(tb_api_version() == TB_API_VERSION && tb_api_revision() == TB_API_REVISION);
    FAILS(tb_match_offline(NULL, NULL, &match), TB_ERROR_ARGUMENT, "`game`: it is null");
    EXPECT(!match);
    FAILS(tb_match_offline(&game, NULL, NULL), TB_ERROR_ARGUMENT, "`out`");
    FAILS(tb_match_poll(NULL, 0), TB_ERROR_ARGUMENT, "`match`");
#define REFUSED(change, words) \
    change, FAILS(tb_match_host(&game, &config, &transport, &match), TB_ERROR_ARGUMENT, words); \
    game = plain(0), config = defaults(), transport = wire(0)
    REFUSED(game.size = 0, "sizeof");
    REFUSED(game.id = "\xff", "utf-8");
    REFUSED(game.step = NULL, "`step`");
    REFUSED(game.input_size = 257, "from 1 to 256");
    REFUSED(game.state_size = SIZE_MAX, "`state_size`");
    REFUSED(game.save = save, "either");
    REFUSED((game.neutral = (TbBytes){"ab", 2}), "shorter");
    REFUSED(config.seats = 17, "from 1 to 16");
    REFUSED(config.on_desync = 9, "`on_desync`");
    REFUSED(config.settings.length = 1, "null");
    REFUSED(config.loadout_count = SIZE_MAX, "limit is 16");
    REFUSED(config.token = "nonsense", "`token`");
    REFUSED(config.timeout = UINT64_MAX, "`timeout`");
    REFUSED(transport.udp = "127.0.0.1:0", "either");
    REFUSED(transport.max_datagram = 100, "max_datagram");
    transport = (TbTransport){.size = sizeof transport, .udp = "127.0.0.1:0"};
    FAILS(tb_match_join(&game, NULL, &transport, &nowhere, &match), TB_ERROR_IO, "cannot reach");
    FAILS(tb_udp_address("127.0.0.1", &nowhere), TB_ERROR_IO, "127.0.0.1: ");

    char text[TB_TEXT_CAPACITY];
    FAILS(tb_generate_password(text, 23), TB_ERROR_ARGUMENT, "takes 24");
    OK(tb_match_offline(&game, NULL, &peers[0].match));
    FAILS(tb_match_update(peers[0].match, 0, text, 3), TB_ERROR_ARGUMENT, "2 inputs of 3 bytes");
    FAILS(tb_match_rematch(peers[0].match), TB_ERROR_NOT_NOW, "no result");
    FAILS(tb_match_next_event(peers[0].match, &(TbEvent){0}), TB_ERROR_ARGUMENT, "sizeof");
    peers[0].reenters = true;
    play(3);
    EXPECT(peers[0].counts[TB_EVENT_STARTED] == 1 && peers[0].status.frame > 0);
}

static void a_list_of_addresses_leads_to_the_one_that_answers(void) {
    TbGame game = plain(0);
    TbAddress found[TB_MAX_ADDRESSES + 1], first;
    size_t count;
    FAILS(tb_udp_addresses("127.0.0.1", found, 1, &count), TB_ERROR_IO, "127.0.0.1: ");
    FAILS(tb_udp_addresses("127.0.0.1:7", found, 0, &count), TB_ERROR_ARGUMENT, "`capacity`");
    FAILS(tb_udp_addresses("127.0.0.1:7", NULL, 1, &count), TB_ERROR_ARGUMENT, "`addresses`");
    OK(tb_udp_addresses(" 127.0.0.1:7\r\n", found, TB_MAX_ADDRESSES, &count));
    OK(tb_udp_address("\t127.0.0.1:7 ", &first));
    EXPECT(count == 1 && !memcmp(found, &first, sizeof first));
    FAILS(tb_match_join_any(&game, NULL, NULL, found, 0, &peers[0].match), TB_ERROR_ARGUMENT, "addresses");
    FAILS(tb_match_join_any(&game, NULL, NULL, found, TB_MAX_ADDRESSES + 1, &peers[0].match), TB_ERROR_ARGUMENT, "limit");

    // Nobody is at the first, and it could not be a UDP address.
    found[0] = address(3), found[0].bytes[31] = 1, found[1] = address(0);
    FAILS(tb_match_join_any(&game, NULL, NULL, found, 2, &peers[0].match), TB_ERROR_IO, "not from");
    open_with(tb_match_host, game, defaults());
    for (int peer = 1; peer <= 2; peer++) {
        TbTransport transport = wire(peer);
        game = plain(peer);
        OK((peer == 1 ? tb_match_join_any : tb_match_watch_any)(&game, NULL, &transport, found, 2, &peers[peer].match));
    }
    play(180);
    EXPECT(peers[1].status.frame > 60 && peers[2].status.frame > 60);
}

static void structs_from_a_newer_header_will_do(void) {
    struct {
        TbConfig known;
        uint64_t newer;
    } config = {{.size = sizeof config}, 5};
    TbGame game = plain(0);
    OK(tb_config_defaults(&config.known));
    EXPECT(config.known.size == sizeof config && config.known.window == 8 && config.newer == 0);
    OK(tb_match_offline(&game, &config.known, &peers[0].match));
    config.newer = 1;
    FAILS(tb_match_offline(&game, &config.known, &peers[1].match), TB_ERROR_ARGUMENT, "lacks");
}

static void merge(void *user, const void *earlier, void *later, size_t length) {
    ((Pad *)later)->stick[0] |= ((const Pad *)earlier)->stick[0];
}

static void offline_inputs_go_to_their_seats(void) {
    TbGame game = plain(0);
    game.neutral = (TbBytes){&(Pad){0, {16, 0}}, sizeof(Pad)}, game.merge = merge;
    OK(tb_match_offline(&game, NULL, &peers[0].match));
    TbMatch *match = peers[0].match;
    TbAdvice advice = {.size = sizeof advice};
    Pad pads[2] = {{0, {1, 0}}, {0, {2, 0}}};
    OK(tb_match_tick(match, 0, pads, sizeof pads, NULL));
    OK(tb_match_tick(match, 1, NULL, 0, &advice));
    look(peers);
    const World *world = peers[0].status.state;
    EXPECT(advice.advanced && advice.ticks == 1 && peers[0].status.frame == 2 && world->sums[0] == 17 && world->sums[1] == 18);
    // A tap between two frames is kept.
    OK(tb_match_update(match, 2, pads, sizeof pads));
    for (uint64_t moment = 1; peers[0].status.frame == 2; moment++) OK(tb_match_update(match, moment * MILLISECOND, NULL, 0)), look(peers);
    world = peers[0].status.confirmed_state;
    EXPECT(world->sums[0] == 34 && world->sums[1] == 36);
}

static void both_kinds_of_state_play_watch_and_replay(void) {
    TbConfig config = defaults();
    config.frame_limit = 240;
    TbGame game = plain(3);
    OK(tb_match_offline(&game, &config, &peers[3].match));
    open_with(tb_match_host, plain(0), config);
    OK(tb_match_record(peers[0].match, "match.replay"));
    FAILS(tb_match_record(peers[0].match, "match.replay"), TB_ERROR_IO, "match.replay: ");
    visit(1, false, own(1), defaults());
    play(100);
    visit(2, true, own(2), defaults());
    play(300);
    unsigned effects = peers[3].counts[TB_EVENT_EFFECT_CONFIRMED];
    for (int peer = 0; peer < 3; peer++) {
        EXPECT(peers[peer].status.over && peers[peer].status.phase == TB_PHASE_FINISHED && checksum(peer) == checksum(3));
        EXPECT(peers[peer].status.local_seats == (1 << peer & 3) && peers[peer].status.confirmed_frame == 240);
    }
    const unsigned *counts = peers[1].counts;
    EXPECT(effects > 50 && counts[TB_EVENT_EFFECT_CONFIRMED] == effects && counts[TB_EVENT_EFFECT_CANCELLED] > 0);
    EXPECT(counts[TB_EVENT_EFFECT_PREDICTED] == effects + counts[TB_EVENT_EFFECT_CANCELLED]);
    EXPECT(stats(1).rollbacks > 30 && stats(1).max_depth >= LATENCY && stats(1).bytes_sent > stats(1).packets_sent);
    OK(tb_match_stop_recording(peers[0].match));

    TbReplay *replay;
    TbReplayStatus status = {.size = sizeof status};
    TbBytes effect;
    uint64_t sum;
    OK(tb_replay_open(&game, "match.replay", &replay));
    while (tb_replay_step(replay) == TB_OK) {
        for (size_t at = 0; tb_replay_effect(replay, at, &effect) == TB_OK; at++) effects -= effect.length == 8;
    }
    OK(tb_replay_checksum(replay, &sum));
    EXPECT(effects == 0 && sum == checksum(3));
    OK(tb_replay_verify(replay));
    OK(tb_replay_seek(replay, 100));
    OK(tb_replay_status(replay, &status));
    EXPECT(status.frame == 100 && status.last_frame >= 240 && status.state && !status.finished && !status.cut_short);
    peers[3].spoils_at = 70;
    FAILS(tb_replay_verify(replay), TB_ERROR_MISMATCH, "not reproduce");
    OK(tb_replay_free(replay));
    game.version = 1;
    FAILS(tb_replay_open(&game, "match.replay", &replay), TB_ERROR_REPLAY, "version 0");
    FAILS(tb_replay_open(&game, "missing", &replay), TB_ERROR_IO, "missing: ");
}

static void a_lobby_leads_to_commands_a_result_and_a_rematch(void) {
    char password[TB_TEXT_CAPACITY];
    OK(tb_generate_password(password, sizeof password));
    TbConfig config = defaults();
    config.password = password, config.ready = false, config.settings = (TbBytes){"\1\2", 2};
    config.loadouts = &(TbBytes){"\5", 1}, config.loadout_count = 1;
    open_with(tb_match_host, own(0), config);
    visit(1, false, plain(1), config);
    visit(2, false, plain(2), defaults());
    OK(tb_match_set_loadout(peers[1].match, 0, "\6", 1));
    play(90);
    EXPECT(peers[2].status.cause == TB_CAUSE_PASSWORD && strstr(peers[2].text[TB_EVENT_ENDED], "password"));
    EXPECT(peers[0].last[TB_EVENT_REFUSED].cause == TB_CAUSE_PASSWORD && peers[0].status.phase == TB_PHASE_LOBBY);
    TbPeer guest = {.size = sizeof guest};
    OK(tb_match_peer(peers[0].match, 1, &guest));
    EXPECT(!guest.local && !guest.ready && guest.seats == 2 && guest.loadout_count == 1 && total(*guest.loadouts) == 6);
    EXPECT(guest.round_trip / MILLISECOND >= 90 && guest.round_trip / MILLISECOND < 150 && guest.detour == TB_NO_PEER);
    EXPECT(tb_match_peer(peers[0].match, 2, &guest) == TB_DONE);

    for (int peer = 0; peer < 2; peer++) OK(tb_match_set_ready(peers[peer].match, true));
    play(40);
    OK(tb_match_set_delay(peers[1].match, 2));
    OK(tb_match_allow_delay_change(peers[1].match, false));
    OK(tb_match_send_command(peers[1].match, 1, "\7", 1));
    FAILS(tb_match_send_command(peers[1].match, 0, "\7", 1), TB_ERROR_NOT_NOW, "seat");
    play(20);
    EXPECT(peers[0].world.commands == 7 << 16 && peers[0].world.setup == 3 + (5 << 16) + (6ull << 32) && stats(1).delay == 2);
    OK(tb_match_send_command(peers[0].match, 0, "end", 3));
    play(20);
    EXPECT(peers[0].status.winners == 2 && peers[1].last[TB_EVENT_FINISHED].seats == 2);
    OK(tb_match_set_loadout(peers[1].match, 0, "\4", 1));
    for (int peer = 0; peer < 2; peer++) OK(tb_match_rematch(peers[peer].match));
    play(30);
    visit(3, true, own(3), config);
    play(60);
    EXPECT(peers[3].started == 3 + (5 << 16) + (4ull << 32));
    EXPECT(peers[0].counts[TB_EVENT_STARTED] == 2 && peers[0].world.commands == 0);
    OK(tb_match_leave(peers[1].match));
    play(30);
    EXPECT(peers[1].status.cause == TB_CAUSE_LEFT && peers[0].last[TB_EVENT_DROPPED].cause == TB_CAUSE_GOODBYE);
}

static void repeat(void *user, void *input, size_t length) {
    ((Pad *)input)->stick[0] = 0;
}

static void a_press_is_played_once_unless_the_header_knew_no_repeat(void) {
    for (int old = 0; old < 2; old++) {
        TbGame game = own(old);
        game.repeat = repeat, game.size = old ? offsetof(TbGame, repeat) : sizeof game;
        OK(tb_match_offline(&game, NULL, &peers[old].match));
        Pad pads[2] = {{0, {1, 0}}, {0, {1, 0}}};
        OK(tb_match_update(peers[old].match, 0, NULL, 0));
        OK(tb_match_update(peers[old].match, 51 * MILLISECOND, pads, sizeof pads));
        EXPECT(peers[old].world.frames == 4 && peers[old].world.sums[1] == (old ? 3 : 1));
    }
}

// Adds up the loadouts of late joiners, and awards the match when a player gives up.
static void judge(void *user, void *state, const TbTick *tick) {
    World *world = world_of(user, state);
    uint16_t resigned;
    TbBytes loadout;
    OK(tb_tick_resigned(tick, &resigned));
    OK(tb_tick_loadout(tick, 2, &loadout));
    world->commands += total(loadout);
    if (tick->frame == 5) OK(tb_tick_emit_keyed(tick, 77, &tick->frame, sizeof tick->frame));
    if (resigned) OK(tb_tick_finish(tick, tick->present));
}

static void a_match_waits_for_a_game_that_loads_and_a_step_hears_who_comes_and_gives_up(void) {
    TbConfig config = defaults();
    TbGame games[3] = {own(0), own(1), own(2)};
    games[0].step = games[1].step = games[2].step = judge;
    config.seats = 3, config.start_with = 2;
    open_with(tb_match_host, games[0], config);
    visit(1, false, games[1], config);
    for (int left = 120; left > 0; left--, ticks++) {
        OK(tb_match_update(peers[0].match, now(), NULL, 0)), look(peers);
        OK(tb_match_poll(peers[1].match, now())), look(peers + 1);
    }
    uint16_t loading;
    OK(tb_match_loading(peers[0].match, &loading));
    EXPECT(loading == 2 && peers[0].status.started && peers[0].status.frame == 0);
    config.loadouts = &(TbBytes){"\5", 1}, config.loadout_count = 1;
    visit(2, false, games[2], config);
    play(150);
    OK(tb_match_leave(peers[1].match));
    play(60);
    EXPECT(peers[0].status.winners == 5 && peers[2].status.winners == 5 && peers[0].world.commands == 5);
    EXPECT(peers[0].counts[TB_EVENT_EFFECT_PREDICTED] == 1 && peers[0].counts[TB_EVENT_EFFECT_CONFIRMED] == 1);
}

static void a_crashed_player_rejoins(void) {
    char token[TB_TEXT_CAPACITY];
    TbConfig config = defaults();
    config.frame_limit = 300, config.absence_wait = 30000ull * MILLISECOND, config.timeout = 1000 * MILLISECOND;
    open_with(tb_match_host, plain(0), config);
    visit(1, false, own(1), config);
    FAILS(tb_match_seat_token(peers[1].match, token, sizeof token), TB_ERROR_NOT_NOW, "token");
    play(100);
    OK(tb_match_seat_token(peers[1].match, token, sizeof token));
    TbMatch *crashed = peers[1].match;
    peers[1].match = NULL;
    play(120);
    EXPECT(peers[0].last[TB_EVENT_INTERRUPTED].seats == 2 && peers[0].last[TB_EVENT_DROPPED].cause == TB_CAUSE_TIMED_OUT);
    EXPECT(peers[0].status.phase == TB_PHASE_WAITING && peers[0].status.missing == 2 && peers[0].status.wait_left > 0);
    config.token = token;
    visit(2, false, own(2), config);
    play(400);
    EXPECT(peers[0].last[TB_EVENT_JOINED].frame > peers[0].last[TB_EVENT_LEFT].frame && peers[2].status.local_seats == 2);
    EXPECT(peers[2].status.over && peers[2].status.frame == 300 && checksum(0) == checksum(2));
    OK(tb_match_free(crashed));
}

enum { BIG = 256 << 10 };

// After its first frame the state is noise, all of which must be sent.
static void noisy_step(void *user, void *state, const TbTick *tick) {
    TbRng rng = 1;
    uint64_t *words = state;
    for (size_t at = sizeof(World) / 8; tick->frame == 0 && at < BIG / 8; at++) words[at] = tb_rng_next(&rng);
    step(user, state, tick);
}

static void a_late_spectator_sees_its_state_arrive(void) {
    TbGame games[3] = {plain(0), plain(1), plain(2)};
    for (int peer = 0; peer < 3; peer++) games[peer].state_size = BIG, games[peer].step = noisy_step;
    open_with(tb_match_host, games[0], defaults());
    visit(1, false, games[1], defaults());
    play(60);
    visit(2, true, games[2], defaults());
    uint64_t received, total, last = 0, steps = 0;
    FAILS(tb_match_transfer(peers[2].match, NULL, &total), TB_ERROR_ARGUMENT, "`received`");
    for (int left = 1200; left > 0 && !peers[2].status.started; left--) {
        if (tb_match_transfer(peers[2].match, &received, &total) == TB_OK) {
            EXPECT(last <= received && received <= total && total >= BIG);
            steps += received > last, last = received;
        }
        play(1);
    }
    EXPECT(peers[2].status.started && steps >= 2);
    EXPECT(tb_match_transfer(peers[2].match, &received, &total) == TB_DONE && received == 0 && total == 0);
}

static uint64_t quick_checksum(void *user) {
    return ((Peer *)user)->world.mixed + ((Peer *)user)->world.setup;
}

static void a_desync_is_reported_with_its_frame(void) {
    TbGame games[2] = {own(0), own(1)};
    games[0].checksum = games[1].checksum = quick_checksum;
    open_with(tb_match_host, games[0], defaults());
    visit(1, false, games[1], defaults());
    FAILS(tb_match_save_desync(peers[0].match, "desync.replay"), TB_ERROR_NOT_NOW, "no desync");
    peers[1].spoils_at = 50;
    play(240);
    TbEvent desync = peers[0].last[TB_EVENT_DESYNC];
    EXPECT(desync.frame == 50 && desync.last_frame == 50 && desync.peer == 1 && strstr(peers[0].text[TB_EVENT_DESYNC], "bytes[32"));
    EXPECT(peers[0].status.cause == TB_CAUSE_DESYNC && stats(0).desyncs == 1 && peers[0].loaded == 0);
    OK(tb_match_save_desync(peers[0].match, "desync.replay"));
    TbReplay *replay;
    games[0].user = &peers[2];
    OK(tb_replay_open(games, "desync.replay", &replay));
    OK(tb_replay_verify(replay));
    OK(tb_replay_free(replay));
}

static bool is_spoilt(void *user, const void *state) {
    return ((Peer *)user)->world.setup == 1;
}

static uint64_t picky_checksum(void *user) {
    EXPECT(((Peer *)user)->world.frames <= 50 || is_spoilt(user, NULL));
    return quick_checksum(user);
}

static void a_repair_is_validated_before_it_is_hashed(void) {
    TbGame games[3] = {own(0), own(1), own(2)};
    TbConfig config = defaults();
    config.seats = 3, games[0].checksum = games[1].checksum = quick_checksum;
    games[2].checksum = picky_checksum, games[2].validate = is_spoilt, peers[2].spoils_at = 50;
    open_with(tb_match_host, games[0], config);
    visit(1, false, games[1], config), visit(2, false, games[2], config);
    play(240);
    EXPECT(stats(2).desyncs > 0 && stats(2).repairs == 0);
    // Its goodbye is sent while it is being freed.
    peers[0].reenters = true;
}

static bool permits_input(void *user, uint8_t seat, const void *input, size_t length) {
    return ((const Pad *)input)->stick[0] < 128;
}

static bool permits_command(void *user, uint8_t seat, const void *data, size_t length) {
    return length == 1;
}

static void a_referee_rejects_and_kicks(void) {
    TbGame game = plain(0);
    game.permits_input = permits_input, game.permits_command = permits_command;
    open_with(tb_match_referee, game, defaults());
    visit(1, false, plain(1), defaults());
    visit(2, false, plain(2), defaults());
    play(90);
    OK(tb_match_send_command(peers[2].match, peers[2].status.local_seats / 2, "end", 3));
    play(30);
    EXPECT(peers[0].last[TB_EVENT_REJECTED].cause == TB_CAUSE_COMMAND && peers[0].status.phase == TB_PHASE_PLAYING);
    peers[1].cheats = true, play(10), peers[1].cheats = false, play(30);
    TbEvent replaced = peers[0].last[TB_EVENT_SUBSTITUTED];
    EXPECT(peers[0].last[TB_EVENT_REJECTED].cause == TB_CAUSE_INPUT && replaced.seats == peers[1].status.local_seats);
    EXPECT(replaced.last_frame - replaced.frame + 1 == stats(1).substituted);
    FAILS(tb_match_kick(peers[1].match, 2), TB_ERROR_NOT_NOW, "kick");
    OK(tb_match_kick(peers[0].match, 1));
    play(30);
    EXPECT((peers[1].status.cause == TB_CAUSE_KICKED) != (peers[2].status.cause == TB_CAUSE_KICKED));
}

static void count_up(void *user, uint8_t seat, uint32_t ahead, void *input, size_t length) {
    ((Pad *)input)->buttons += (uint8_t)ahead;
}

// Only the second peer guesses that the other's buttons count the frames, so only it is spared the rollbacks.
static void a_list_of_peers_plays_at_a_fixed_step(void) {
    TbAddress list[2] = {address(0), address(1)};
    TbConfig config = defaults();
    config.seats = 3, config.frame_limit = 200;
    for (int me = 0; me < 2; me++) {
        TbGame game = plain(me);
        TbTransport transport = wire(me);
        game.predict = me ? count_up : NULL, config.local_seats = 1 + me, transport.secure = true, transport.max_datagram = 256;
        OK(tb_match_connect(&game, &config, &transport, list, 2, me, &peers[me].match));
    }
    for (uint8_t calls[2] = {1, 1}, left = 255; left > 0; left--, ticks++) {
        for (int me = 0; me < 2; me++) {
            TbAdvice advice = {.size = sizeof advice, .ticks = 1};
            if (!calls[me]) OK(tb_match_poll(peers[me].match, now()));
            for (; calls[me] > 0; calls[me]--, look(&peers[me])) {
                Pad pads[2] = {{(uint8_t)peers[me].status.frame, {(uint8_t)me, 0}}, {0, {2, 0}}};
                OK(tb_match_tick(peers[me].match, now(), pads, (1 + me) * sizeof *pads, &advice));
            }
            calls[me] = advice.ticks;
        }
    }
    const World *world = peers[0].status.state;
    EXPECT(peers[0].status.frame == 200 && world->sums[1] == 200 && world->sums[0] == 400 && checksum(0) == checksum(1));
    EXPECT(stats(0).rollbacks > 150 && stats(1).rollbacks < 5 && peers[0].longest <= 256);
}

static bool has_no_commands(void *user, const void *state) {
    return ((const World *)state)->commands == 0;
}

static void the_sync_test_finds_a_leak(void) {
    TbGame game = own(0);
    TbTrial trial = {.size = sizeof trial, .frames = 60};
    OK(tb_sync_test(&game, &trial));
    peers[0].leaks = true;
    FAILS(tb_sync_test(&game, &trial), TB_ERROR_MISMATCH, "frame 20: bytes[24");
    game = plain(1), game.validate = has_no_commands, trial.input = script;
    trial.commands = &(TbCommand){30, 1, {"\1", 1}}, trial.command_count = 1;
    FAILS(tb_sync_test(&game, &trial), TB_ERROR_MISMATCH, "`validate` refused");
    TbConfig config = defaults();
    config.seats = UINT32_MAX, trial.config = &config;
    FAILS(tb_sync_test(&game, &trial), TB_ERROR_ARGUMENT, "limits");
}

// A game that refuses what it saved itself makes the engine panic at its next rollback.
static void a_panic_stops_at_the_boundary(void) {
    open_with(tb_match_host, plain(0), defaults());
    visit(1, false, own(1), defaults());
    play(60);
    peers[1].refuses = true;
    TbResult result = TB_OK;
    for (int left = 60; left > 0 && result == TB_OK; left--, ticks++) {
        OK(tb_match_update_with(peers[0].match, now(), script, NULL));
        result = tb_match_update(peers[1].match, now(), NULL, 0);
    }
    FAILS(result, TB_ERROR_PANIC, "must load what it saved");
    FAILS(tb_match_poll(peers[1].match, now()), TB_ERROR_PANIC, "earlier");
}

int main(void) {
    RUN(maths);
    RUN(wrong_calls_are_named);
    RUN(a_list_of_addresses_leads_to_the_one_that_answers);
    RUN(structs_from_a_newer_header_will_do);
    RUN(offline_inputs_go_to_their_seats);
    RUN(both_kinds_of_state_play_watch_and_replay);
    RUN(a_lobby_leads_to_commands_a_result_and_a_rematch);
    RUN(a_press_is_played_once_unless_the_header_knew_no_repeat);
    RUN(a_match_waits_for_a_game_that_loads_and_a_step_hears_who_comes_and_gives_up);
    RUN(a_crashed_player_rejoins);
    RUN(a_late_spectator_sees_its_state_arrive);
    RUN(a_desync_is_reported_with_its_frame);
    RUN(a_repair_is_validated_before_it_is_hashed);
    RUN(a_referee_rejects_and_kicks);
    RUN(a_list_of_peers_plays_at_a_fixed_step);
    RUN(the_sync_test_finds_a_leak);
    RUN(a_panic_stops_at_the_boundary);
}
