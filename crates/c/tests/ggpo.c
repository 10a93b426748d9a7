// The drop-in for GGPO. It writes its files to the current folder, and needs the ports from 7000 to 7004.

#include "ggpo_rig.h"

static void seat(const char *places) {
    for (int machine = 0; machine < MACHINES; machine++) {
        if (strchr(places, '0' + machine)) open_session(machine, places), add_players(machine, places);
    }
}

static void spectate(int machine, int host) {
    on(machine);
    GOOD(ggpo_start_spectating(&here->session, &callbacks, "game", player_count, sizeof(Pad), (unsigned short)(7000 + machine),
                               "127.0.0.1", (unsigned short)(7000 + host)));
}

static void serve(int host, int machine) {
    GGPOPlayer spectator = player_at(GGPO_PLAYERTYPE_SPECTATOR, 0, machine);
    GOOD(ggpo_add_player(on(host), &spectator, NULL));
}

static GGPOErrorCode disconnect(int machine, int handle) {
    on(machine), here->may_call_back = true;
    return ggpo_disconnect_player(here->session, handle);
}

// The machine has run the first `frames` with the players' inputs, each after its delay, and has the state that follows.
static void expect_played(int machine, int frames, const int *delays) {
    uint32_t hash = 77;
    on(machine);
    for (int frame = 0; frame < frames; frame++) {
        for (int player = 0; player < player_count; player++) {
            Pad pad = frame < delays[player] ? 0 : pad_of(player, frame - delays[player]);
            EXPECT(here->pads[frame][player] == pad);
            hash = hash * 31 + pad;
        }
        EXPECT(here->hashes[frame] == hash && !here->gone[frame]);
    }
}

static const int NO_DELAY[4] = {0};

static void layouts_and_values_are_ggpos(void) {
    EXPECT(sizeof(GGPOPlayer) == 48 && offsetof(GGPOPlayer, player_num) == 8 && offsetof(GGPOPlayer, u.remote.ip_address) == 12);
    EXPECT(offsetof(GGPOPlayer, u.remote.port) == 44 && sizeof(GGPOEvent) == 16 && offsetof(GGPOEvent, u.synchronizing.total) == 12);
    EXPECT(offsetof(GGPOEvent, u.connection_interrupted.disconnect_timeout) == 8 && sizeof(GGPONetworkStats) == 24);
    EXPECT(offsetof(GGPONetworkStats, network.ping) == 8 && offsetof(GGPONetworkStats, timesync.remote_frames_behind) == 20);
    EXPECT(offsetof(GGPOSessionCallbacks, free_buffer) == 4 * sizeof(void *) && sizeof(GGPOSessionCallbacks) == 7 * sizeof(void *));
    EXPECT(GGPO_ERRORCODE_PREDICTION_THRESHOLD == 4 && GGPO_ERRORCODE_INVALID_REQUEST == 11 && GGPO_EVENTCODE_TIMESYNC == 1005);
    GOOD(ggpo_initialize_winsock());
    GOOD(ggpo_deinitialize_winsock());
}

static void bad_arguments_give_ggpos_codes(void) {
    GGPOSession *session = (GGPOSession *)&callbacks;
    GGPOSessionCallbacks lacking = callbacks;
    GGPONetworkStats stats;
    Pad pads[2] = {0};
    int handle;
    GIVES(ggpo_idle(NULL, 0), INVALID_SESSION), GIVES(ggpo_close_session(NULL), INVALID_SESSION);
    GIVES(ggpo_add_local_input(NULL, 1, pads, 2), INVALID_SESSION), GIVES(ggpo_advance_frame(NULL), INVALID_SESSION);
    ggpo_log(NULL, "%d", 1);
    GIVES(ggpo_start_session(NULL, &callbacks, "game", 2, 2, 7000), INVALID_REQUEST);
    GIVES(ggpo_start_session(&session, NULL, "game", 2, 2, 7000), INVALID_REQUEST);
    GIVES(ggpo_start_session(&session, &callbacks, "game", 5, 2, 7000), INVALID_REQUEST);
    GIVES(ggpo_start_session(&session, &callbacks, "game", 2, -1, 7000), INVALID_REQUEST);
    GIVES(ggpo_start_synctest(&session, &callbacks, "game", 2, 2, -1), INVALID_REQUEST);
    GIVES(ggpo_start_spectating(&session, &callbacks, "game", 2, 2, 7000, "localhost", 7001), INVALID_REQUEST);
    lacking.load_game_state = NULL;
    FAILS(ggpo_start_session(&session, &lacking, "game", 2, 2, 7000), GGPO_ERRORCODE_INVALID_REQUEST, "`load_game_state`");
    EXPECT(!session);

    open_session(0, "01");
    FAILS(ggpo_start_session(&session, &callbacks, "game", 2, 2, 7000), GGPO_ERRORCODE_GENERAL_FAILURE, "cannot bind");
    session = on(0);
    GGPOPlayer player = player_at(GGPO_PLAYERTYPE_REMOTE, 3, 1);
    GIVES(ggpo_add_player(session, &player, &handle), PLAYER_OUT_OF_RANGE), GIVES(ggpo_add_player(session, NULL, &handle), INVALID_REQUEST);
    player.player_num = 2, memset(player.u.remote.ip_address, '1', sizeof player.u.remote.ip_address);
    FAILS(ggpo_add_player(session, &player, &handle), GGPO_ERRORCODE_INVALID_REQUEST, "IPv4");
    add_players(0, "01");
    player = player_at(GGPO_PLAYERTYPE_LOCAL, 1, 0);
    GIVES(ggpo_add_player(session, &player, &handle), INVALID_REQUEST);
    GIVES(tick(0), NOT_SYNCHRONIZED), GIVES(run_frame(), NOT_SYNCHRONIZED);
    GIVES(ggpo_set_frame_delay(session, 3, 1), INVALID_PLAYER_HANDLE), GIVES(ggpo_set_frame_delay(session, 1, -1), INVALID_REQUEST);
    GIVES(ggpo_set_disconnect_timeout(session, -1), INVALID_REQUEST), GIVES(disconnect(0, 0), INVALID_PLAYER_HANDLE);
    GIVES(ggpo_get_network_stats(session, GGPO_INVALID_HANDLE, &stats), INVALID_PLAYER_HANDLE);
    GIVES(ggpo_get_network_stats(session, 2, NULL), INVALID_REQUEST);

    open_session(1, "01"), add_players(1, "01");
    UNTIL(0, all_reached(0));
    GIVES(tb_ggpo_set_password(on(0), "late"), INVALID_REQUEST);
    player = player_at(GGPO_PLAYERTYPE_SPECTATOR, 0, 2);
    GIVES(ggpo_add_player(session, &player, &handle), INVALID_REQUEST);
    GIVES(ggpo_add_local_input(session, 2, pads, 2), INVALID_PLAYER_HANDLE), GIVES(ggpo_add_local_input(session, 1, pads, 4), INVALID_REQUEST);
    GIVES(ggpo_add_local_input(session, 1, NULL, 2), INVALID_REQUEST), GIVES(ggpo_synchronize_input(session, pads, 4, NULL), INVALID_REQUEST);
    GOOD(ggpo_add_local_input(session, 1, pads, 2)), GIVES(ggpo_add_local_input(session, 1, pads, 2), INPUT_DROPPED);
    GIVES(ggpo_synchronize_input(session, pads, 3, NULL), INVALID_REQUEST), GOOD(ggpo_synchronize_input(session, pads, 4, NULL));

    open_session(2, "01");
    for (int count = 0; count < GGPO_MAX_SPECTATORS; count++) GOOD(ggpo_add_player(on(2), &player, &handle));
    GIVES(ggpo_add_player(on(2), &player, &handle), TOO_MANY_SPECTATORS);
    EXPECT(handle == 1031);
}

static void two_peers_get_ggpos_events_and_the_same_frames(void) {
    seat("10");
    UNTIL(0, all_reached(0));
    const int expected[][4] = {{1000, 1}, {1001, 1, 1, 5}, {1001, 1, 2, 5}, {1001, 1, 3, 5}, {1001, 1, 4, 5}, {1002, 1}, {1003}};
    EXPECT(machines[0].event_count == 7 && !memcmp(machines[0].events, expected, sizeof expected) && !machines[0].saves);
    for (int frame = 0; frame < GGPO_MAX_PREDICTION_FRAMES; frame++) GOOD(tick(0));
    GIVES(tick(0), PREDICTION_THRESHOLD), GIVES(run_frame(), PREDICTION_THRESHOLD);
    play(700);
    for (int machine = 0; machine < 2; machine++) {
        expect_played(machine, 700, NO_DELAY);
        EXPECT(here->loads > 20 && here->most_held <= POOL);
    }
    GGPONetworkStats stats;
    GOOD(ggpo_get_network_stats(on(0), 1, &stats));
    EXPECT(stats.network.kbps_sent > 0 && stats.network.ping < 1000 && stats.network.recv_queue_len <= 8);
    // As in GGPO's sample, the state may be gone by now.
    int calls = here->saves + here->loads + here->frames_again;
    close_here();
    EXPECT(here->saves + here->loads + here->frames_again == calls);
    UNTIL(0, event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 2));
    play(730);
    EXPECT(machines[1].gone[700] == 0 && machines[1].gone[709] == 2 && machines[1].pads[709][1] == 0);
}

static void players_who_share_a_machine_keep_their_numbers_and_delays(void) {
    const int delays[] = {3, 0, 1, 40};
    seat("1012");
    GOOD(ggpo_set_frame_delay(on(1), 1, 3)), GOOD(ggpo_set_frame_delay(on(1), 3, 1)), GOOD(ggpo_set_frame_delay(on(2), 4, 40));
    play(100);
    for (int machine = 0; machine < 3; machine++) expect_played(machine, 100, delays);
    // The frames from 109 on are still to be given.
    GOOD(ggpo_set_frame_delay(on(0), 2, 4));
    play(130);
    for (int frame = 109; frame < 130; frame++) EXPECT(machines[2].pads[frame][1] == pad_of(1, frame < 113 ? 108 : frame - 4));
}

static void one_machine_may_have_every_player(void) {
    seat("00");
    play(50);
    expect_played(0, 59, NO_DELAY);
    EXPECT(here->event_count == 1 && !here->saves);
}

static void a_match_waits_for_a_spectator_who_gets_every_frame(void) {
    seat("01");
    serve(1, 2);
    for (uint64_t until = tb_now() + 300 * MILLISECOND; tb_now() < until || !machines[0].event_count;) turn(0);
    EXPECT(!machines[0].running && !machines[1].running);
    spectate(2, 1), spectate(3, 1), machines[3].paused = true;
    GOOD(idle(3));
    play(200);
    expect_played(2, 209, NO_DELAY);
    GOOD(idle(3)), GIVES(run_frame(), NOT_SYNCHRONIZED);
    EXPECT(!machines[2].saves && !machines[3].event_count && event(2, GGPO_EVENTCODE_CONNECTED_TO_PEER, 0));
    EXPECT(event(1, GGPO_EVENTCODE_SYNCHRONIZED_WITH_PEER, 1000) < event(1, GGPO_EVENTCODE_RUNNING, 0));
    GIVES(tick(2), PREDICTION_THRESHOLD), GIVES(ggpo_set_disconnect_timeout(on(2), 1), UNSUPPORTED);
    on(0), close_here();
    play(230);
    EXPECT(machines[2].gone[220] == 1 && machines[2].hashes[230] == machines[1].hashes[230]);
    on(2), close_here();
    UNTIL(0, event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 1000));
}

static void a_spectator_plays_out_what_its_host_had_as_it_closed(void) {
    seat("00");
    serve(0, 1), spectate(1, 0);
    UNTIL(0, all_reached(0));
    for (int frame = 0; frame < 21; frame++) GOOD(tick(0));
    close_here();
    UNTIL(99, event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 0));
    EXPECT(machines[1].world.frame == 21);
    expect_played(1, 21, NO_DELAY);
}

static void any_peer_disconnects_another_who_then_plays_alone(void) {
    seat("012");
    play(40);
    GOOD(disconnect(2, 1));
    EXPECT(event(2, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 1));
    GIVES(disconnect(2, 1), PLAYER_DISCONNECTED);
    play(120);
    EXPECT(event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 1) && !event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 3));
    EXPECT(machines[1].gone[120] == 1 && machines[1].hashes[120] == machines[2].hashes[120]);
    EXPECT(machines[0].gone[128] == 6 && machines[0].pads[128][0] == pad_of(0, 128) && event(0, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 2));
    GOOD(disconnect(1, 2));
    play(150);
    EXPECT(machines[1].gone[150] == 5 && machines[2].gone[150] == 3);
}

static void a_player_who_never_comes_can_be_given_up(void) {
    for (int machine = 0; machine < 3; machine += 2) {
        open_session(machine, "012"), add_players(machine, "012");
        GOOD(idle(machine)), GOOD(disconnect(machine, 2));
    }
    play(30);
    EXPECT(machines[0].gone[0] == 2 && machines[0].hashes[30] == machines[2].hashes[30] && machines[0].pads[9][2] == pad_of(2, 9));
}

static void a_host_that_starts_over_is_found_again(void) {
    open_session(0, "012"), add_players(0, "012"), open_session(1, "012"), add_players(1, "012");
    UNTIL(0, event(1, GGPO_EVENTCODE_CONNECTED_TO_PEER, 1));
    on(0), close_here(), memset(here, 0, sizeof *here);
    GOOD(idle(1));
    open_session(0, "012"), add_players(0, "012"), open_session(2, "012"), add_players(2, "012");
    play(30);
    expect_played(1, 30, NO_DELAY);
}

static void silence_interrupts_and_then_disconnects(void) {
    seat("01");
    play(20);
    GOOD(ggpo_set_disconnect_timeout(on(0), 30000)), GOOD(ggpo_set_disconnect_notify_start(on(0), 900));
    machines[1].paused = true;
    uint64_t since = tb_now();
    UNTIL(99, event(0, GGPO_EVENTCODE_CONNECTION_INTERRUPTED, 2));
    EXPECT(tb_now() - since > 700 * MILLISECOND && event(0, GGPO_EVENTCODE_CONNECTION_INTERRUPTED, 2)[2] == 29100);
    machines[1].paused = false;
    UNTIL(99, event(0, GGPO_EVENTCODE_CONNECTION_RESUMED, 2));
    play(100);
    expect_played(0, 100, NO_DELAY);
    GOOD(ggpo_set_disconnect_timeout(on(0), 1000));
    machines[1].paused = true, since = tb_now();
    UNTIL(200, event(0, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 2));
    EXPECT(tb_now() - since > 800 * MILLISECOND);
    // It does not come back in, as it would in a match of the engine's own.
    GOOD(ggpo_set_disconnect_timeout(on(1), 1000));
    machines[1].paused = false;
    play(200);
    EXPECT(machines[0].gone[200] == 2 && machines[1].gone[200] == 1);
}

// Machine 0 runs a whole window ahead, and every guess of its is wrong. Returns its saves in the last 100 ticks.
static int saves_in_full_rollbacks(void) {
    int saves = 0;
    machines[1].hold = 1, machines[0].save_time = MILLISECOND;
    UNTIL(0, all_reached(0));
    while (tick(0) == GGPO_OK) continue;
    for (int frame = 0; frame < 130; frame++) {
        Machine *it = &machines[0];
        GOOD(idle(1)), GOOD(tick(1));
        it->saves = it->loads = it->frames_again = 0;
        for (int left = 10000; !it->loads; left--) GOOD(idle(0)), EXPECT(left > 0);
        GOOD(tick(0));
        EXPECT(it->loads == 1 && it->frames_again == 8 && it->saves > 0);
        saves += frame < 30 ? 0 : it->saves;
    }
    EXPECT(machines[0].hashes[129] == machines[1].hashes[129]);
    return saves;
}

static void a_full_rollback_makes_one_costly_save_unless_every_frame_is_asked_for(void) {
    seat("01");
    EXPECT(saves_in_full_rollbacks() == 100);
    clear(), seat("01");
    GOOD(tb_ggpo_save_every_frame(on(0)));
    EXPECT(saves_in_full_rollbacks() == 800);
}

static void a_game_that_picks_its_buffers_by_frame_is_saved_as_ggpo_does(void) {
    seat("01");
    for (int machine = 0; machine < 2; machine++) on(machine), here->pooled = true, here->save_time = MILLISECOND / 5, here->hold = 23;
    // Left to chance, the first might be behind at every change of input, and never roll back.
    for (int change = 23; change < 300; change += 23) {
        UNTIL(change - 2, all_reached(change - 2));
        GOOD(idle(1)), machines[1].paused = true;
        UNTIL(change + 3, all_reached(change + 3));
        machines[1].paused = false;
    }
    play(300);
    expect_played(0, 300, NO_DELAY), expect_played(1, 300, NO_DELAY);
    EXPECT(machines[0].longest >= 3);
    EXPECT(machines[0].longest <= 8);
}

static void only_the_peer_that_is_ahead_is_told_to_wait(void) {
    seat("01");
    UNTIL(0, all_reached(0));
    for (int frame = 0; frame < 6; frame++) GOOD(tick(0));
    int told = 0;
    for (int frame = 0; frame < 200; frame++) {
        tb_sleep_until(tb_now() + 1000 * MILLISECOND / 60);
        GOOD(idle(0)), GOOD(idle(1)), GOOD(tick(1));
        if (machines[0].event_count - 7 > told) told++;
        else GOOD(tick(0));
    }
    int lead = machines[0].world.frame - machines[1].world.frame;
    EXPECT(event(0, GGPO_EVENTCODE_TIMESYNC, 1) && told == 6 - lead && lead >= -1 && lead <= 2);
    EXPECT(lead < 0 || !event(1, GGPO_EVENTCODE_TIMESYNC, 1));
}

static void a_password_keeps_others_out(void) {
    seat("01");
    GOOD(tb_ggpo_set_password(on(0), "sesame")), GOOD(tb_ggpo_set_password(on(1), "barley"));
    UNTIL(0, event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 1));
    FAILS(tick(1), GGPO_ERRORCODE_GENERAL_FAILURE, "password");
    close_here(), memset(here, 0, sizeof *here);
    open_session(1, "01"), add_players(1, "01");
    GOOD(tb_ggpo_set_password(on(1), "sesame"));
    play(20);
}

static void __cdecl on_desync(int frame) {
    EXPECT(!here->desync_at && !here->in_rollback);
    here->desync_at = frame;
}

static void checksums_are_compared_if_all_choose_that(void) {
    seat("01");
    GOOD(tb_ggpo_compare_checksums(on(0), on_desync));
    UNTIL(0, event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 1));
    EXPECT(strstr(tb_error_message(), "comparing checksums"));
    clear(), seat("01");
    serve(0, 2), spectate(2, 0);
    for (int machine = 0; machine < 3; machine++) GOOD(tb_ggpo_compare_checksums(on(machine), on_desync)), here->honest = true;
    machines[1].spoils_at = 200, machines[2].spoils_at = 70;
    UNTIL(FRAMES, machines[0].desync_at && machines[1].desync_at && machines[2].desync_at);
    EXPECT(machines[0].desync_at == 240 && machines[1].desync_at == 240 && machines[2].desync_at == 120);
}

static void a_recording_plays_as_a_spectators_session(void) {
    seat("10");
    GOOD(tb_ggpo_record(on(0), "ggpo.replay"));
    FAILS(tb_ggpo_record(on(1), "ggpo.replay"), GGPO_ERRORCODE_GENERAL_FAILURE, "ggpo.replay");
    play(700);
    for (int frame = 0; frame < 4; frame++) GOOD(idle(0)), GOOD(tick(0));
    int calls = here->saves + here->loads + here->frames_again;
    close_here();
    EXPECT(here->saves + here->loads + here->frames_again == calls);
    clear(), on(0);
    FAILS(tb_ggpo_start_replay(&here->session, &callbacks, "game", 3, 2, "ggpo.replay"), GGPO_ERRORCODE_GENERAL_FAILURE, "2 players");
    FAILS(tb_ggpo_start_replay(&here->session, &callbacks, "game", 2, 4, "ggpo.replay"), GGPO_ERRORCODE_GENERAL_FAILURE, "2 bytes");
    GOOD(tb_ggpo_start_replay(&here->session, &callbacks, "game", 2, sizeof(Pad), "ggpo.replay"));
    UNTIL(FRAMES, event(0, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 0));
    EXPECT(machines[0].world.frame == 709);
    expect_played(0, 709, NO_DELAY);
}

static void a_session_may_be_closed_from_a_callback(void) {
    seat("01");
    machines[1].closes_on_event = true;
    UNTIL(0, !machines[1].session);
    EXPECT(machines[1].event_count == 1);
    clear(), seat("01");
    UNTIL(0, all_reached(0));
    for (int frame = 0; frame < 5; frame++) GOOD(tick(0));
    machines[0].closes_in_rollback = true;
    UNTIL(5, !machines[0].session);
    EXPECT(machines[0].frames_again == 1);
}

static void log_with_a_list(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ggpo_logv(here->session, format, arguments);
    va_end(arguments);
}

static bool holds(const char *path, const char *expected) {
    char text[200] = {0};
    FILE *file = fopen(path, "r");
    return file && fread(text, 1, sizeof text - 1, file) && !fclose(file) && !strcmp(text, expected);
}

static void the_sync_test_runs_each_frame_twice_and_keeps_the_logs_of_one_that_differs(void) {
    for (int leaks = 0; leaks < 2; leaks++, clear()) {
        on(0), player_count = 2, here->honest = true, here->leaks = leaks;
        GOOD(ggpo_start_synctest(&here->session, &callbacks, "game", 2, sizeof(Pad), 4));
        for (; here->locals < 2; here->locals++) {
            GGPOPlayer player = player_at(here->locals ? GGPO_PLAYERTYPE_REMOTE : GGPO_PLAYERTYPE_LOCAL, here->locals + 1, 1);
            GOOD(ggpo_add_player(here->session, &player, &here->handles[here->locals]));
            EXPECT(here->handles[here->locals] == here->locals), here->players[here->locals] = here->locals;
        }
        GIVES(tick(0), NOT_SYNCHRONIZED), GIVES(ggpo_set_frame_delay(here->session, 0, 2), UNSUPPORTED);
        GOOD(idle(0));
        while (here->world.frame < 42 && tick(0) == GGPO_OK) continue;
        if (!leaks) {
            expect_played(0, 42, NO_DELAY);
            EXPECT(here->loads == 10 && here->frames_again == 40 && !here->described && here->event_count == 1);
            GOOD(ggpo_synchronize_input(here->session, here->pads[42], sizeof *here->pads, NULL));
            log_with_a_list("%s %.2f", "list", 1.25);
            EXPECT(holds("synclogs/log-0042-original.log", "list 1.25") && !holds("synclogs/log-0005-replay.log", ""));
            continue;
        }
        FAILS(tick(0), GGPO_ERRORCODE_GENERAL_FAILURE, "frame 6");
        EXPECT(here->described == 2 && holds("synclogs/log-0005-original.log", "frame 5 1 2 3 4 0 0.5\n"));
        EXPECT(holds("synclogs/log-0005-replay.log", "frame 5 1 2 3 4 1 0.5\n"));
        char hash[16];
        snprintf(hash, sizeof hash, "%u\n", (unsigned)here->hashes[5] - 1);
        EXPECT(holds("synclogs/state-0006-original.log", hash) && !holds("synclogs/state-0006-replay.log", hash));
    }
}

int main(void) {
    RUN(layouts_and_values_are_ggpos);
    RUN(bad_arguments_give_ggpos_codes);
    RUN(two_peers_get_ggpos_events_and_the_same_frames);
    RUN(players_who_share_a_machine_keep_their_numbers_and_delays);
    RUN(one_machine_may_have_every_player);
    RUN(a_match_waits_for_a_spectator_who_gets_every_frame);
    RUN(a_spectator_plays_out_what_its_host_had_as_it_closed);
    RUN(any_peer_disconnects_another_who_then_plays_alone);
    RUN(a_player_who_never_comes_can_be_given_up);
    RUN(a_host_that_starts_over_is_found_again);
    RUN(silence_interrupts_and_then_disconnects);
    RUN(a_full_rollback_makes_one_costly_save_unless_every_frame_is_asked_for);
    RUN(a_game_that_picks_its_buffers_by_frame_is_saved_as_ggpo_does);
    RUN(only_the_peer_that_is_ahead_is_told_to_wait);
    RUN(a_password_keeps_others_out);
    RUN(checksums_are_compared_if_all_choose_that);
    RUN(a_recording_plays_as_a_spectators_session);
    RUN(a_session_may_be_closed_from_a_callback);
    RUN(the_sync_test_runs_each_frame_twice_and_keeps_the_logs_of_one_that_differs);
}
