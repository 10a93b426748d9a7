// Parties, and a server of them. It writes files to the current folder.

#include "rig.h"

typedef struct {
    TbParty *party;
    TbPartyStatus status;
    // How many events of each kind came, and the name and text of the last of each.
    unsigned counts[KINDS];
    char words[KINDS][300];
    TbCause cause;
    uint64_t checksum;
} Guest;

static Guest guests[PEERS];
static TbServer *server;
static unsigned served;
static const char *const names[PEERS] = {"red", "green", "blue", "grey"};
// The rig delivers only to a peer that has a match, so this stands in until its party has one.
static TbMatch *const stand_in = (TbMatch *)peers;

static TbConfig named(int peer) {
    TbConfig config = defaults();
    config.name = names[peer];
    return config;
}

static void host(TbGame game, TbConfig config) {
    TbTransport transport = wire(0);
    OK(tb_party_host(&game, &config, &transport, &guests[0].party));
    peers[0].match = stand_in;
}

static void join(int peer, int through, TbGame game, TbConfig config) {
    TbTransport transport = wire(peer);
    TbAddress door = address(through);
    OK(tb_party_join(&game, &config, &transport, &door, 1, &guests[peer].party));
    peers[peer].match = stand_in;
}

static void depart(int peer) {
    OK(tb_party_free(guests[peer].party));
    guests[peer] = (Guest){0}, peers[peer].match = NULL;
}

static void listen_to(int peer) {
    Guest *guest = &guests[peer];
    TbPartyEvent event = {.size = sizeof event};
    for (TbResult result; (result = tb_party_next_event(guest->party, &event)) != TB_DONE;) {
        OK(result);
        EXPECT((event.outcome != NULL) == (event.kind == TB_PARTY_EVENT_MATCH_FINISHED));
        guest->counts[event.kind]++;
        if (event.cause) guest->cause = event.cause;
        if (event.outcome) guest->checksum = event.outcome->checksum;
        snprintf(guest->words[event.kind], sizeof *guest->words, "%s: %s", event.name, event.text);
    }
    guest->status.size = sizeof guest->status;
    OK(tb_party_status(guest->party, &guest->status));
    if (guest->status.current) peers[peer].match = guest->status.current;
}

// Even peers update their parties, and odd ones poll them and update their matches.
static void pass(int frames) {
    for (; frames > 0; frames--, ticks++) {
        TbPartyEvent event = {.size = sizeof event};
        uint64_t next;
        if (server) OK(tb_server_poll(server, now(), &next)), EXPECT(next > now());
        while (server && tb_server_next_event(server, &event) == TB_OK) served += event.outcome != NULL;
        for (int peer = 0; peer < PEERS; peer++) {
            if (!guests[peer].party) continue;
            const Pad pad = {1, {(uint8_t)peer, 0}};
            OK(peer % 2 ? tb_party_poll(guests[peer].party, now()) : tb_party_update(guests[peer].party, now(), &pad, sizeof pad));
            listen_to(peer);
            if (!guests[peer].status.current) continue;
            if (peer % 2) OK(tb_match_update(peers[peer].match, now(), &pad, sizeof pad));
            look(&peers[peer]);
        }
    }
}

#define UNTIL(claim) \
    for (int left = 900; !(claim); left--) EXPECT(left > 0), pass(1)

static TbMember member(int peer, size_t index) {
    TbMember it = {.size = sizeof it};
    OK(tb_party_member(guests[peer].party, index, &it));
    return it;
}

static TbPartySettings settings_of(int peer) {
    TbPartySettings settings = {.size = sizeof settings};
    OK(tb_party_settings(guests[peer].party, &settings));
    return settings;
}

static void start_a_match(int first, int second) {
    OK(tb_party_set_ready(guests[first].party, true)), OK(tb_party_set_ready(guests[second].party, true));
    UNTIL(guests[first].status.phase == TB_PARTY_PLAYING && peers[first].status.phase == TB_PHASE_PLAYING &&
          peers[first].status.frame > 10);
}

// The player of seat 0 ends it, and so seat 1 wins.
static void play_a_match(int first, int second) {
    const unsigned before = guests[first].counts[TB_PARTY_EVENT_MATCH_FINISHED];
    start_a_match(first, second);
    OK(tb_match_send_command(peers[first].match, 0, "end", 3));
    UNTIL(guests[first].counts[TB_PARTY_EVENT_MATCH_FINISHED] > before);
    pass(20);
}

static const char *path_of(void *user, uint32_t number) {
    snprintf(user, 32, "party-%u.replay", (unsigned)number);
    return user;
}

static void the_winner_stays_on_and_the_host_leaves(void) {
    char path[32], name[TB_TEXT_CAPACITY];
    host(plain(0), named(0));
    TbPartySettings settings = settings_of(0);
    settings.rotation = TB_ROTATION_WINNER_STAYS, settings.game = (TbBytes){"\3\4", 2}, settings.blind_picks = true;
    OK(tb_party_set_settings(guests[0].party, &settings));
    join(1, 0, own(1), named(1)), pass(40), join(2, 1, plain(2), named(2));
    EXPECT(tb_party_settings(guests[2].party, &settings) == TB_DONE);
    UNTIL(guests[2].status.phase == TB_PARTY_LOBBY);
    settings = settings_of(2);
    EXPECT(settings.rotation == TB_ROTATION_WINNER_STAYS && total(settings.game) == 7 && settings.first_to == 1);
    OK(tb_party_record(guests[1].party, path_of, path));
    OK(tb_party_set_loadout(guests[1].party, "\5", 1)), OK(tb_party_say(guests[1].party, "gl & <hf>")), pass(20);
    EXPECT(!strcmp(guests[2].words[TB_PARTY_EVENT_CHAT], "green: gl & <hf>") && guests[2].counts[TB_PARTY_EVENT_JOINED] == 3);
    TbMember it = member(2, 1);
    EXPECT(!strcmp(it.name, "green") && it.id == guests[1].status.id && it.place == TB_PLACE_SEAT && it.position == 1);
    EXPECT(it.secret && !it.host && !it.local && total(member(1, 1).loadout) == 5 && member(2, 0).host);
    EXPECT(member(2, 2).place == TB_PLACE_QUEUE && member(2, 2).local && tb_party_member(guests[2].party, 3, &it) == TB_DONE);

    play_a_match(0, 1);
    EXPECT(guests[2].checksum == checksum(0) && checksum(2) == checksum(1) && peers[1].world.setup == 7 + (5ull << 32));
    EXPECT(peers[1].world.sums[1] > 0 && member(0, 0).place == TB_PLACE_QUEUE && member(0, 1).ping > 0);
    OK(tb_party_leave(guests[0].party));
    UNTIL(guests[0].status.over && guests[2].counts[TB_PARTY_EVENT_LEFT]);
    EXPECT(guests[0].status.cause == TB_CAUSE_LEFT && guests[2].cause == TB_CAUSE_GOODBYE);
    depart(0), pass(20);
    EXPECT(!strcmp(guests[2].words[TB_PARTY_EVENT_HOST_CHANGED], "green: "));
    play_a_match(2, 1);

    TbOutcome outcome = {.size = sizeof outcome};
    OK(tb_party_outcome(guests[1].party, 1, &outcome));
    EXPECT(outcome.number == 1 && outcome.seats == 2 && outcome.taken == 3 && outcome.winners == 2 && outcome.set_winners == 2);
    EXPECT(!strcmp(outcome.names[0], "blue") && outcome.members[1] == guests[1].status.id && outcome.score[1] == 1);
    EXPECT(outcome.checksum == guests[2].checksum && tb_party_outcome(guests[1].party, 2, &outcome) == TB_DONE);
    depart(1), depart(2);

    TbGame game = plain(3);
    TbReplay *replay;
    OK(tb_replay_open(&game, "party-1.replay", &replay)), OK(tb_replay_verify(replay));
    OK(tb_replay_name(replay, 0, name, sizeof name));
    EXPECT(!strcmp(name, "blue") && tb_replay_name(replay, 2, name, sizeof name) == TB_DONE);
    OK(tb_replay_free(replay));
}

static void the_host_seats_stops_and_kicks_and_a_member_returns(void) {
    char token[TB_TEXT_CAPACITY];
    host(plain(0), named(0)), join(1, 0, plain(1), named(1)), pass(40), join(2, 0, plain(2), named(2)), pass(40);
    FAILS(tb_party_kick(guests[1].party, guests[2].status.id), TB_ERROR_NOT_NOW, "only the host");
    OK(tb_party_seat(guests[0].party, guests[1].status.id, TB_NO_SEAT)), pass(20);
    EXPECT(member(1, 1).place == TB_PLACE_SPECTATOR && member(1, 2).place == TB_PLACE_SEAT);
    start_a_match(0, 2);
    OK(tb_party_stop_match(guests[0].party)), pass(20);
    EXPECT(guests[1].counts[TB_PARTY_EVENT_MATCH_ABANDONED] == 1 && guests[2].status.phase == TB_PARTY_LOBBY);

    play_a_match(0, 2);
    EXPECT(guests[2].status.phase == TB_PARTY_FINISHED);
    OK(tb_party_request_rematch(guests[2].party, true)), pass(20), OK(tb_party_request_rematch(guests[2].party, false));
    pass(20), OK(tb_party_decline_rematch(guests[0].party)), pass(20);
    for (int kind = TB_PARTY_EVENT_REMATCH_REQUESTED; kind <= TB_PARTY_EVENT_REMATCH_DECLINED; kind++) EXPECT(guests[1].counts[kind] == 1);

    const uint32_t id = guests[1].status.id;
    TbAddress door;
    TbConfig config = named(1);
    OK(tb_party_seat_token(guests[1].party, token, sizeof token)), OK(tb_party_address(guests[1].party, 1, &door));
    EXPECT(tb_party_address(guests[1].party, 2, &door) == TB_DONE && door.bytes[0] == 2);
    config.token = token, join(3, door.bytes[0], plain(3), config);
    UNTIL(guests[3].status.phase == TB_PARTY_LOBBY && guests[1].status.cause == TB_CAUSE_REPLACED);
    OK(tb_party_set_playing(guests[3].party, true)), pass(20);
    EXPECT(guests[3].status.id == id && member(0, 1).place == TB_PLACE_QUEUE);
    OK(tb_party_kick(guests[0].party, id));
    UNTIL(guests[3].status.cause == TB_CAUSE_KICKED);
    for (int peer = 0; peer < PEERS; peer++) depart(peer);
}

static void wrong_calls_are_named_and_lose_nothing(void) {
    TbGame game = plain(0);
    TbConfig config = named(0);
    TbTransport transport = wire(0);
    TbParty *party;
    config.name = "two\nlines";
    FAILS(tb_party_host(&game, &config, &transport, &party), TB_ERROR_ARGUMENT, "name");
    FAILS(tb_party_poll(NULL, 0), TB_ERROR_ARGUMENT, "`party`: it is null");
    host(game, named(0)), join(1, 0, plain(1), named(1)), pass(40);
    party = guests[0].party;
    TbPartySettings settings = settings_of(0);
    settings.rotation = 4;
    FAILS(tb_party_set_settings(party, &settings), TB_ERROR_ARGUMENT, "TB_ROTATION_");
    FAILS(tb_party_update(party, now(), "ab", 2), TB_ERROR_ARGUMENT, "of 3 bytes");
    FAILS(tb_party_seat(party, guests[1].status.id, 2), TB_ERROR_ARGUMENT, "seat");
    FAILS(tb_party_announce(party, "friday"), TB_ERROR_NOT_NOW, "UDP");
    visit(2, false, plain(2), defaults());
    while (peers[2].status.phase != TB_PHASE_ENDED) OK(tb_match_poll(peers[2].match, now())), look(&peers[2]), pass(1);
    bool closed = false;
    OK(tb_match_closed(peers[2].match, &closed));
    EXPECT(peers[2].status.cause == TB_CAUSE_PARTY && closed == peers[2].status.over);

    start_a_match(0, 1);
    FAILS(tb_match_free(peers[0].match), TB_ERROR_NOT_NOW, "tb_party_free");
    const TbTick *tick;
    do pass(1), OK(tb_match_begin_frame(peers[0].match, now(), NULL, 0, NULL));
    while (tb_match_open_frame(peers[0].match, NULL, &tick) == TB_DONE);
    FAILS(tb_party_stop_match(party), TB_ERROR_NOT_NOW, "tb_match_end_frame");
    FAILS(tb_party_poll(party, now()), TB_ERROR_NOT_NOW, "tb_match_end_frame");
    depart(0), depart(1);
}

static void a_lent_world_plays_in_a_party(void) {
    TbConfig config = named(0);
    config.seats = 1, config.lend = true, config.frame_limit = 9;
    host(own(0), config);
    FAILS(tb_party_update(guests[0].party, now(), NULL, 0), TB_ERROR_NOT_NOW, "poll the party");
    for (int left = 900; guests[0].counts[TB_PARTY_EVENT_MATCH_FINISHED] < 2; ticks++) {
        EXPECT(left-- > 0);
        OK(tb_party_poll(guests[0].party, now())), listen_to(0);
        if (guests[0].status.phase != TB_PARTY_PLAYING) {
            OK(tb_party_set_ready(guests[0].party, true));
        } else {
            OK(tb_match_lend(peers[0].match, &peers[3])), OK(tb_match_update(peers[0].match, now(), NULL, 0));
            OK(tb_match_lend(peers[0].match, NULL));
        }
    }
    EXPECT(peers[3].world.frames == 9 && peers[0].world.frames == 0);
    depart(0);
}

static void a_server_keeps_its_parties_apart(void) {
    TbGame game = own(0);
    TbTransport transport = wire(0);
    TbPartySettings settings = {.size = sizeof settings, .seats = 2, .first_to = 3};
    FAILS(tb_server_open(&game, NULL, &transport, NULL, 0, &server), TB_ERROR_ARGUMENT, "state_size");
    game = plain(0);
    OK(tb_server_open(&game, NULL, &transport, &settings, 2, &server));
    peers[0].match = stand_in;
    for (int peer = 1; peer < PEERS; peer++) {
        TbConfig config = named(peer);
        config.party_code = peer < 3 ? "friday" : "sunday";
        join(peer, 0, plain(peer), config), pass(40);
    }
    play_a_match(1, 2);
    EXPECT(served == 1 && member(1, 1).wins == 1 && !member(1, 0).host && guests[3].counts[TB_PARTY_EVENT_JOINED] == 1);
    OK(tb_server_free(server));
    server = NULL;
    for (int peer = 0; peer < PEERS; peer++) depart(peer);
}

int main(void) {
    RUN(the_winner_stays_on_and_the_host_leaves);
    RUN(the_host_seats_stops_and_kicks_and_a_member_returns);
    RUN(wrong_calls_are_named_and_lose_nothing);
    RUN(a_lent_world_plays_in_a_party);
    RUN(a_server_keeps_its_parties_apart);
}
