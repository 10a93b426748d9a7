// Rooms, matchmaking and the list of public rooms. It takes a lobby's URL.

#include "rig.h"

static const char *lobby;
static TbRoom *rooms[PEERS];

static void enter(int peer, TbRequest request) {
    TbGame game = plain(peer);
    request.size = sizeof request, request.lobby = request.lobby ? request.lobby : lobby;
    OK(tb_room_free(rooms[peer]));
    OK(tb_room_open(&game, NULL, &request, &rooms[peer]));
}

// Lets a frame pass in real time, of which there are only so many.
static void pass(void) {
    static int left = 60 * 120;
    EXPECT(left-- > 0);
    tb_sleep_until(tb_now() + 1000 * MILLISECOND / 60);
    play(1);
}

static TbRoomStatus await(int peer, TbRoomPhase phase) {
    TbRoomStatus status = {.size = sizeof status};
    do pass(), OK(tb_room_poll(rooms[peer], &status));
    while (status.phase != phase && status.phase != TB_ROOM_FAILED);
    EXPECT(status.phase == phase);
    return status;
}

static void begin(int peer) {
    TbGame game = plain(peer);
    TbConfig config = defaults();
    config.frame_limit = 150;
    await(peer, TB_ROOM_READY);
    OK(tb_room_start(rooms[peer], &game, &config, &peers[peer].match));
}

static void finish(int count) {
    for (int peer = 0; peer < count; peer++) {
        while (peers[peer].status.phase != TB_PHASE_FINISHED) EXPECT(peers[peer].status.phase != TB_PHASE_ENDED), pass();
        EXPECT(peers[peer].status.frame == 150 && checksum(peer) == checksum(0));
    }
}

static void wrong_requests_are_named(void) {
    TbGame game = plain(0);
    TbRoom *room;
    const char *servers[] = {"example.org"};
    TbRequest request = {.size = sizeof request, .lobby = lobby, .wish = TB_WISH_JOIN};
    FAILS(tb_room_open(&game, NULL, &request, &room), TB_ERROR_ARGUMENT, "`code`: it is null");
    request.code = "abc";
    FAILS(tb_room_open(&game, NULL, &request, &room), TB_ERROR_ARGUMENT, "not a room's code");
    request.wish = TB_WISH_PRIVATE;
    FAILS(tb_room_open(&game, NULL, &request, &room), TB_ERROR_ARGUMENT, "TB_WISH_JOIN");
    request.code = NULL, request.ice_urls = servers, request.ice_count = 1;
    FAILS(tb_room_open(&game, NULL, &request, &room), TB_ERROR_ARGUMENT, "stun:HOST:PORT");
    enter(0, (TbRequest){.wish = TB_WISH_JOIN, .code = "a-aaaaa-bbbbb-ccccc-ddddd"});
    TbRoomStatus status = await(0, TB_ROOM_FAILED);
    EXPECT(status.cause == TB_CAUSE_NO_ROOM && strstr(status.text, "no room"));
    enter(0, (TbRequest){.lobby = "http://127.0.0.1:9"});
    while (!*await(0, TB_ROOM_CONNECTING).text) continue;
}

static void a_public_room_is_listed_joined_and_watched(void) {
    TbGame game = plain(0);
    TbListing *listing;
    TbPublicRoom listed = {.size = sizeof listed};
    TbPaths paths = {.size = sizeof paths};
    enter(0, (TbRequest){.wish = TB_WISH_PUBLIC, .name = "Ann's", .mode = "ranked"});
    TbRoomStatus status = await(0, TB_ROOM_WAITING);
    EXPECT(status.taken == 1 && status.seats == 2 && strstr(status.link, status.code));
    FAILS(tb_room_start(rooms[0], &game, NULL, &peers[0].match), TB_ERROR_NOT_NOW, "not ready");

    OK(tb_listing_open(&game, lobby, &listing));
    for (bool arrived = false; !arrived; pass()) OK(tb_listing_poll(listing, &arrived));
    EXPECT(tb_listing_room(listing, 1, &listed) == TB_DONE);
    OK(tb_listing_room(listing, 0, &listed));
    EXPECT(!strcmp(listed.name, "Ann's") && !strcmp(listed.mode, "ranked") && listed.taken == 1 && !listed.playing);
    enter(1, (TbRequest){.wish = TB_WISH_JOIN, .code = listed.code});
    begin(0), begin(1);
    FAILS(tb_room_poll(rooms[0], &status), TB_ERROR_NOT_NOW, "used");

    enter(2, (TbRequest){.wish = TB_WISH_JOIN, .code = listed.code});
    EXPECT(await(2, TB_ROOM_FAILED).cause == TB_CAUSE_STARTED);
    enter(2, (TbRequest){.wish = TB_WISH_WATCH, .code = listed.code});
    begin(2), finish(3);
    OK(tb_match_paths(peers[1].match, &paths));
    EXPECT(paths.lobby && paths.direct >= 1 && !paths.relayed);
    OK(tb_listing_free(listing));
}

static void matchmaking_pairs_equal_modes(void) {
    enter(2, (TbRequest){.mode = "casual"}), await(2, TB_ROOM_WAITING);
    enter(0, (TbRequest){.mode = "ranked"}), enter(1, (TbRequest){.mode = "ranked"});
    begin(0), begin(1), finish(2);
    EXPECT(await(2, TB_ROOM_WAITING).taken == 1);
}

static void a_room_holds_a_party(void) {
    TbParty *parties[2];
    TbOutcome outcomes[2] = {{.size = sizeof(TbOutcome)}, {.size = sizeof(TbOutcome)}};
    enter(0, (TbRequest){.wish = TB_WISH_PRIVATE, .gathering = TB_GATHERING_PARTY});
    enter(1, (TbRequest){.wish = TB_WISH_JOIN, .code = await(0, TB_ROOM_READY).code});
    for (int peer = 0; peer < 2; peer++) {
        TbGame game = plain(peer);
        TbConfig config = defaults();
        config.frame_limit = 30, config.name = peer ? "green" : "red";
        EXPECT(await(peer, TB_ROOM_READY).party);
        FAILS(tb_room_start(rooms[peer], &game, &config, &peers[peer].match), TB_ERROR_NOT_NOW, "tb_room_start_party");
        OK(tb_room_start_party(rooms[peer], &game, &config, &parties[peer]));
    }
    for (int finished = 0; finished < 2; pass()) {
        finished = 0;
        for (int peer = 0; peer < 2; peer++) {
            TbPartyStatus status = {.size = sizeof status};
            OK(tb_party_update(parties[peer], tb_now(), NULL, 0)), OK(tb_party_status(parties[peer], &status));
            if (status.phase == TB_PARTY_LOBBY) OK(tb_party_set_ready(parties[peer], true));
            finished += tb_party_outcome(parties[peer], 0, &outcomes[peer]) == TB_OK;
        }
    }
    EXPECT(outcomes[0].checksum == outcomes[1].checksum && outcomes[1].frames == 30 && !strcmp(outcomes[0].names[1], "green"));
    OK(tb_party_free(parties[0])), OK(tb_party_free(parties[1]));
}

int main(int count, char **words) {
    EXPECT(count == 2);
    lobby = words[1];
    RUN(wrong_requests_are_named);
    RUN(a_public_room_is_listed_joined_and_watched);
    RUN(matchmaking_pairs_equal_modes);
    RUN(a_room_holds_a_party);
    for (int peer = 0; peer < PEERS; peer++) OK(tb_room_free(rooms[peer]));
}
