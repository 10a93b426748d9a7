// What tickback adds to GGPO's interface. docs/ggpo.md is the manual.
//
// A session takes these settings after it has been started, and before its first ggpo_idle. tb_error_message() says why
// any call failed, GGPO's own included, and why a session has lost the others.

#ifndef TICKBACK_GGPO_H
#define TICKBACK_GGPO_H

#include "ggponet.h"
#include "tickback.h"

#ifdef __cplusplus
extern "C" {
#endif

// Lets in only peers and spectators that have the same password.
GGPOErrorCode __cdecl tb_ggpo_set_password(GGPOSession *session, const char *password);

// Compares the checksums that `save_game_state` gives, every 60 frames, and calls `on_desync` with the frame of the
// first that differs. It comes as events do, and play goes on. All peers and spectators must choose the same.
GGPOErrorCode __cdecl tb_ggpo_compare_checksums(GGPOSession *session, void(__cdecl *on_desync)(int frame));

// Saves before every frame that rests on a guess, however costly that is, so that no rollback is longer than 8 frames.
GGPOErrorCode __cdecl tb_ggpo_save_every_frame(GGPOSession *session);

// Records every confirmed input to a new file, whose path is in UTF-8. ggpo_close_session completes it.
GGPOErrorCode __cdecl tb_ggpo_record(GGPOSession *session, const char *path);

// Plays such a file as a spectator's session. GGPO_EVENTCODE_DISCONNECTED_FROM_PEER comes at its end.
GGPOErrorCode __cdecl tb_ggpo_start_replay(GGPOSession **session, GGPOSessionCallbacks *cb, const char *game,
                                           int num_players, int input_size, const char *path);

// Meets the other players in a lobby's room, over WebRTC: a new room if `code` is null. Call it before ggpo_add_player,
// which then ignores addresses. Such a session has no spectators.
GGPOErrorCode __cdecl tb_ggpo_use_room(GGPOSession *session, const char *lobby, const char *code);

// Writes the room's code, for which TB_TEXT_CAPACITY bytes are enough. It is GGPO_ERRORCODE_NOT_SYNCHRONIZED until
// ggpo_idle has heard from the lobby.
GGPOErrorCode __cdecl tb_ggpo_room_code(GGPOSession *session, char *buffer, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
