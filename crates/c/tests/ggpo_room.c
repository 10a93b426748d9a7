// A GGPO game that meets by a room's code. It takes a lobby's URL.

#include "ggpo_rig.h"

static void enter(int machine, const char *lobby, const char *code) {
    open_session(machine, "101");
    GOOD(tb_ggpo_use_room(on(machine), lobby, code));
    add_players(machine, "101");
}

int main(int count, char **words) {
    char code[TB_TEXT_CAPACITY];
    EXPECT(count == 2);
    enter(1, words[1], "a-aaaaa-bbbbb-ccccc-ddddd");
    UNTIL(0, event(1, GGPO_EVENTCODE_DISCONNECTED_FROM_PEER, 2));
    FAILS(idle(1), GGPO_ERRORCODE_GENERAL_FAILURE, "no room");
    clear();

    // The room's creator is the engine's host, and yet player 2.
    enter(0, words[1], NULL);
    GIVES(tb_ggpo_room_code(on(0), code, sizeof code), NOT_SYNCHRONIZED);
    UNTIL(0, tb_ggpo_room_code(on(0), code, sizeof code) == GGPO_OK);
    enter(1, words[1], code);
    play(200);
    EXPECT(machines[0].hashes[200] == machines[1].hashes[200] && machines[0].loads > 0);
    for (int player = 0; player < 3; player++) EXPECT(machines[0].pads[200][player] == pad_of(player, 200));
    clear();
    puts("ok: a GGPO game meets by a room's code");
}
