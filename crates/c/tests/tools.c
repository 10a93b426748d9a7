// Shapes, training, the budget, the lab and the local network. It writes its files to the current folder, and broadcasts.

#include "rig.h"

#define ONE TB_FX_ONE

static TbVec2 at(int x, int y) {
    return (TbVec2){tb_fx_int(x), tb_fx_int(y)};
}

static bool same(TbVec2 a, TbVec2 b) {
    return a.x == b.x && a.y == b.y;
}

static void numbers_and_vectors(void) {
    char text[32];
    OK(tb_fx_format(-13 * ONE / 4, text, sizeof text));
    EXPECT(!strcmp(text, "-3.25") && tb_fx_signum(-7) == -ONE && tb_fx_degrees(270) == -ONE / 4);
    OK(tb_fx_format(-INT64_MAX, text, sizeof text));
    EXPECT(same(tb_vec2_add(at(1, 2), at(3, 5)), at(4, 7)) && same(tb_vec2_sub(at(1, 2), at(3, 5)), at(-2, -3)));
    EXPECT(same(tb_vec2_mul(at(1, 2), 3 * ONE), at(3, 6)) && same(tb_vec2_div(at(4, 6), 2 * ONE), at(2, 3)));
    EXPECT(tb_vec2_dot(at(50000, 50000), at(50000, -45000)) == 250000000 * ONE && tb_vec2_cross(at(2, 0), at(1, 3)) == 6 * ONE);
    EXPECT(tb_vec2_length(at(3, 4)) == 5 * ONE && tb_vec2_distance(at(1, 1), at(6, 13)) == 13 * ONE);
    EXPECT(same(tb_vec2_normalized(at(0, -9)), at(0, -1)) && same(tb_vec2_from_angle(ONE / 2), at(-1, 0)));
    EXPECT(same(tb_vec2_rotated(at(2, 1), ONE / 4), at(-1, 2)) && same(tb_vec2_lerp(at(0, 0), at(4, 8), ONE / 4), at(1, 2)));
}

static void shapes(void) {
    const TbRect box = tb_rect_around(at(5, 0), at(1, 2)), near = {at(0, 0), at(2, 1)};
    const TbCircle disc = {at(5, 0), ONE}, ball = {at(0, 0), 2 * ONE};
    const TbRay ray = {at(0, 0), at(8, 0)}, away = {at(0, 0), at(-8, 1)};
    TbRect shared;
    TbFx time = -1;
    EXPECT(same(box.min, at(4, -2)) && same(tb_rect_center(box), at(5, 0)) && same(tb_rect_mirrored(box).min, at(-6, -2)));
    EXPECT(tb_rect_contains(box, at(6, 2)) && !tb_rect_contains(box, at(7, 0)));
    EXPECT(!tb_rect_overlaps(box, tb_rect_moved(near, at(2, 0)), NULL) && tb_rect_overlaps(box, tb_rect_moved(near, at(3, 0)), &shared));
    EXPECT(same(shared.min, at(4, 0)) && same(shared.max, at(5, 1)));
    EXPECT(!tb_ray_hit_rect(away, box, &time) && !tb_ray_hit_circle(away, disc, &time) && time == -1);
    EXPECT(tb_rect_sweep(near, at(8, 0), box, &time) && time == ONE / 4);
    EXPECT(tb_ray_hit_rect(ray, box, &time) && same(tb_ray_at(ray, time), at(4, 0)) && same(tb_ray_bounds(away).min, at(-8, 0)));
    EXPECT(tb_circle_sweep(ball, at(8, 0), disc, &time) && time == ONE / 4);
    EXPECT(tb_ray_hit_circle(ray, disc, &time) && time == ONE / 2 && tb_ray_hit_circle_roughly(ray, disc, NULL));
    EXPECT(tb_circle_contains(ball, at(2, 0)) && !tb_circle_overlaps(ball, disc) && tb_circle_overlaps(disc, disc));
    EXPECT(tb_circle_overlaps_rect(disc, box) && !tb_circle_overlaps_rect(ball, box));
}

static TbTrainingStatus standing(TbTraining *training) {
    TbTrainingStatus status = {.size = sizeof status};
    OK(tb_training_status(training, &status));
    return status;
}

// Plays the script, and returns the checksum after it.
static uint64_t train(TbTraining *training, int frames) {
    for (; frames > 0; frames--) {
        Pad pads[2];
        TbBytes effect;
        for (uint8_t seat = 0; seat < 2; seat++) script(NULL, seat, standing(training).frame, &pads[seat], sizeof *pads);
        OK(tb_training_step(training, pads, sizeof pads));
        EXPECT(tb_training_effect(training, 0, &effect) == (pads[0].buttons & 128 ? TB_OK : TB_DONE));
    }
    uint64_t sum;
    OK(tb_training_checksum(training, &sum));
    return sum;
}

static void training_goes_back_and_forth_and_records_under_any_name(void) {
    const char *paths[] = {"r\xc3\xa9p\xc3\xa9tition.replay", "\xe8\xa9\xa6\xe5\x90\x88 \xf0\x9f\xa5\x8a.replay"};
    for (int keeps = 0; keeps < 2; keeps++) {
        TbGame game = keeps ? own(0) : plain(0), other = plain(1);
        TbConfig config = defaults();
        TbTraining *training, *stranger;
        TbSaveSlot *slot;
        OK(tb_training_open(&game, &config, &training));
        EXPECT(tb_training_undo(training, 1) == TB_DONE && (standing(training).state == NULL) == keeps);
        OK(tb_training_record(training, paths[keeps]));
        FAILS(tb_training_record(training, paths[keeps]), TB_ERROR_IO, paths[keeps]);
        uint64_t at_70 = train(training, 70);
        OK(tb_training_save(training, &slot));
        uint64_t at_150 = train(training, 80);
        OK(tb_training_stop_recording(training));
        OK(tb_training_undo(training, 80));
        EXPECT(train(training, 0) == at_70 && at_70 != at_150);
        OK(tb_training_redo(training, 999));
        EXPECT(train(training, 0) == at_150 && tb_training_redo(training, 1) == TB_DONE);
        OK(tb_training_send_command(training, 0, "end", 3));
        OK(tb_training_step(training, NULL, 0));
        EXPECT(standing(training).finished && standing(training).winners == 2);
        OK(tb_training_load(training, slot));
        OK(tb_training_set_present(training, 1));
        EXPECT(standing(training).frame == 70 && !standing(training).finished && train(training, 80) != at_150);
        FAILS(tb_training_step(training, "abc", 3), TB_ERROR_ARGUMENT, "2 inputs of 3 bytes");
        other.id = "another";
        OK(tb_training_open(&other, NULL, &stranger));
        FAILS(tb_training_load(stranger, slot), TB_ERROR_ARGUMENT, "another game");
        FAILS(tb_training_load(stranger, NULL), TB_ERROR_ARGUMENT, "`slot`");
        OK(tb_training_free(stranger));
        OK(tb_training_free(training));
        OK(tb_save_slot_free(slot));

        OK(tb_training_take_over(&game, paths[keeps], 70, &training));
        EXPECT(train(training, 0) == at_70 && train(training, 80) == at_150);
        OK(tb_training_free(training));
        TbReplay *replay;
        Pad recorded, played;
        OK(tb_replay_open(&game, paths[keeps], &replay));
        OK(tb_replay_input(replay, 1, 99, &recorded, sizeof recorded));
        script(NULL, 1, 99, &played, sizeof played);
        EXPECT(!memcmp(&recorded, &played, sizeof played) && tb_replay_input(replay, 1, 150, &played, sizeof played) == TB_DONE);
        FAILS(tb_replay_input(replay, 1, 99, &played, 2), TB_ERROR_ARGUMENT, "3 bytes");
        OK(tb_replay_free(replay));
    }
}

static void slow_step(void *user, void *state, const TbTick *tick) {
    for (uint64_t until = tb_now() + MILLISECOND; tb_now() < until;) continue;
    step(user, state, tick);
}

static void the_budget_measures_the_step(void) {
    TbGame game = own(0);
    TbBudget budget = {.size = sizeof budget};
    game.step = slow_step;
    OK(tb_budget(&game, &(TbTrial){.size = sizeof(TbTrial), .frames = 4}, &budget));
    EXPECT(budget.frames == 4 && budget.state_bytes == sizeof(World) && budget.frame_time == 1000000000 / 60);
    EXPECT(budget.step >= MILLISECOND && budget.worst_tick >= 9 * MILLISECOND && budget.deepest < 16);
    EXPECT(strstr(budget.text, "48 bytes") && strstr(budget.text, "worst tick"));
}

static int worlds, reports, lines;
static uint64_t first_checksum;

static void *make_world(void *user) {
    Peer *world = calloc(1, sizeof *world);
    world->leaks = user != NULL, worlds++;
    return world;
}

static void free_world(void *user, void *world) {
    free(world), worlds--;
}

static void count_line(void *user, const char *line) {
    lines += *line != 0;
}

static void check_report(void *user, const TbReport *report) {
    if (!reports++) first_checksum = report->checksum;
    EXPECT(!strcmp(report->role, "peer") && report->index == (uint32_t)reports - 1 && !strcmp(report->end, "finished"));
    EXPECT(report->frames == 90 && report->checksum == first_checksum && report->rollbacks > 0 && report->play_time > 1000 * MILLISECOND);
}

static void the_lab_plays_both_kinds_of_state_and_finds_a_leak(void) {
    TbGame game = plain(0);
    TbLab lab = {.size = sizeof lab, .text = "frames = 90\nseats = [1, 1]\n[link]\nrtt_ms = 100\nloss = 0.05"};
    lab.input = script, lab.log = count_line, lab.report = check_report;
    OK(tb_lab_play(&game, &lab));
    uint64_t plain_checksum = first_checksum;
    EXPECT(reports == 2 && lines > 2 && plain_checksum);

    game = own(0), reports = 0;
    FAILS(tb_lab_play(&game, &lab), TB_ERROR_ARGUMENT, "`make_world`");
    lab.make_world = make_world, lab.free_world = free_world;
    OK(tb_lab_play(&game, &lab));
    EXPECT(reports == 2 && first_checksum == plain_checksum && !worlds);

    lab.user = &peers[0], lab.input = NULL, lab.report = NULL;
    FAILS(tb_lab_play(&game, &lab), TB_ERROR_MISMATCH, "rtt_ms = 100");
    lab.text = "frames = -1";
    FAILS(tb_lab_play(&game, &lab), TB_ERROR_ARGUMENT, "line 1");
    lab.text = NULL, lab.path = "missing.toml";
    FAILS(tb_lab_play(&game, &lab), TB_ERROR_ARGUMENT, "missing.toml");
    lab.faults = TB_FAULTS_ROSTER;
    FAILS(tb_lab_play(&game, &lab), TB_ERROR_ARGUMENT, "one of");
    lab.path = NULL, lab.user = NULL, lab.seed = 3;
    OK(tb_lab_play(&game, &lab));
    EXPECT(!worlds);
}

// Searches until the list has a match or not, and leaves the first in `found`.
static void search_until(TbSearch *search, bool listed, TbFound *found) {
    for (int left = 2000; (tb_search_found(search, 0, found) == TB_OK) != listed; left--) {
        EXPECT(left > 0);
        OK(tb_search_poll(search, now()));
        tb_sleep_until(tb_now() + MILLISECOND);
        play(1);
    }
}

static void a_match_is_found_on_the_local_network_and_joined(void) {
    TbGame host = plain(0), guest = plain(1);
    TbConfig config = defaults();
    TbSearch *search;
    TbFound found = {.size = sizeof found};
    OK(tb_match_offline(&host, NULL, &peers[2].match));
    FAILS(tb_match_announce(peers[2].match, "alone"), TB_ERROR_NOT_NOW, "UDP");
    config.password = "sesame";
    OK(tb_match_host(&host, &config, &(TbTransport){.size = sizeof(TbTransport), .udp = "0.0.0.0:0"}, &peers[0].match));
    OK(tb_match_announce(peers[0].match, "Zo\xc3\xab's"));
    OK(tb_search_open(&search));
    search_until(search, true, &found);
    EXPECT(!strcmp(found.name, "Zo\xc3\xab's") && !strcmp(found.game, "mix") && found.seats == 2 && found.free_seats == 1);
    EXPECT(found.needs_password && !found.started && atoi(strchr(found.address_text, ':') + 1) == peers[0].status.port);
    OK(tb_match_join_any(&guest, &config, NULL, &found.address, 1, &peers[1].match));
    OK(tb_match_announce(peers[0].match, NULL));
    search_until(search, false, &found);
    EXPECT(peers[1].status.phase == TB_PHASE_PLAYING && tb_match_paths(peers[1].match, &(TbPaths){.size = sizeof(TbPaths)}) == TB_DONE);
    OK(tb_search_free(search));
}

static void rooms_say_whether_the_build_has_them(void) {
    TbGame game = plain(0);
    TbRequest request = {.size = sizeof request, .lobby = "nowhere"};
    TbResult expected = tb_has_webrtc() ? TB_ERROR_ARGUMENT : TB_ERROR_UNSUPPORTED;
    const char *words = tb_has_webrtc() ? "`lobby`" : "no WebRTC";
    TbRoom *room;
    TbListing *listing;
    FAILS(tb_room_open(&game, NULL, &request, &room), expected, words);
    FAILS(tb_listing_open(&game, request.lobby, &listing), expected, words);
    EXPECT(!room && !listing);
}

int main(void) {
    RUN(numbers_and_vectors);
    RUN(shapes);
    RUN(training_goes_back_and_forth_and_records_under_any_name);
    RUN(the_budget_measures_the_step);
    RUN(the_lab_plays_both_kinds_of_state_and_finds_a_leak);
    RUN(a_match_is_found_on_the_local_network_and_joined);
    RUN(rooms_say_whether_the_build_has_them);
}
