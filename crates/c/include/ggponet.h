// GGPO's interface, on tickback. The names, layouts and values are GGPO's, so a program that was compiled with GGPO's
// own header can be linked to this library as it is. docs/ggpo.md is the manual, and tickback_ggpo.h has further calls.

#ifndef _GGPONET_H_
#define _GGPONET_H_

#include <stdarg.h>
#include <stdbool.h>

#if !defined(_WIN32) && !defined(__cdecl)
#define __cdecl
#endif

#define GGPO_API

#define GGPO_MAX_PLAYERS 4
#define GGPO_MAX_PREDICTION_FRAMES 8
#define GGPO_MAX_SPECTATORS 32
#define GGPO_SPECTATOR_INPUT_INTERVAL 4
#define GGPO_INVALID_HANDLE (-1)

#ifdef __cplusplus
extern "C" {
#endif

// Only one thread may use a session at a time.
typedef struct GGPOSession GGPOSession;

// Among peers, a player's is its number, and spectators count from 1000. In a sync test players count from 0.
typedef int GGPOPlayerHandle;

typedef enum { GGPO_PLAYERTYPE_LOCAL, GGPO_PLAYERTYPE_REMOTE, GGPO_PLAYERTYPE_SPECTATOR } GGPOPlayerType;

typedef struct GGPOPlayer {
    // It is not read.
    int size;
    GGPOPlayerType type;
    // From 1. A spectator has none.
    int player_num;
    union {
        struct {
            char unused;
        } local;
        // For a remote player or a spectator: an IPv4 address in numbers, and the port of its session.
        struct {
            char ip_address[32];
            unsigned short port;
        } remote;
    } u;
} GGPOPlayer;

typedef struct GGPOLocalEndpoint {
    int player_num;
} GGPOLocalEndpoint;

// Define GGPO_ERRORLIST_ENTRY(name, value) to make a table of these.
#define GGPO_ERRORLIST \
    GGPO_ERRORLIST_ENTRY(GGPO_OK, 0) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_SUCCESS, 0) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_GENERAL_FAILURE, -1) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_INVALID_SESSION, 1) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_INVALID_PLAYER_HANDLE, 2) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_PLAYER_OUT_OF_RANGE, 3) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_PREDICTION_THRESHOLD, 4) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_UNSUPPORTED, 5) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_NOT_SYNCHRONIZED, 6) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_IN_ROLLBACK, 7) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_INPUT_DROPPED, 8) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_PLAYER_DISCONNECTED, 9) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_TOO_MANY_SPECTATORS, 10) \
    GGPO_ERRORLIST_ENTRY(GGPO_ERRORCODE_INVALID_REQUEST, 11)

#define GGPO_ERRORLIST_ENTRY(name, value) name = (value),
typedef enum { GGPO_ERRORLIST } GGPOErrorCode;
#undef GGPO_ERRORLIST_ENTRY

#define GGPO_SUCCEEDED(result) ((result) == GGPO_OK)

// The first three come in this order for each remote player and spectator, and then RUNNING comes once.
typedef enum {
    GGPO_EVENTCODE_CONNECTED_TO_PEER = 1000,
    GGPO_EVENTCODE_SYNCHRONIZING_WITH_PEER = 1001,
    GGPO_EVENTCODE_SYNCHRONIZED_WITH_PEER = 1002,
    GGPO_EVENTCODE_RUNNING = 1003,
    GGPO_EVENTCODE_DISCONNECTED_FROM_PEER = 1004,
    GGPO_EVENTCODE_TIMESYNC = 1005,
    GGPO_EVENTCODE_CONNECTION_INTERRUPTED = 1006,
    GGPO_EVENTCODE_CONNECTION_RESUMED = 1007
} GGPOEventCode;

typedef struct {
    GGPOEventCode code;
    union {
        struct {
            GGPOPlayerHandle player;
        } connected, synchronized, disconnected, connection_resumed;
        struct {
            GGPOPlayerHandle player;
            int count, total;
        } synchronizing;
        // This peer is ahead of the others, and should wait for so many frames.
        struct {
            int frames_ahead;
        } timesync;
        // With the milliseconds that are left until it is disconnected.
        struct {
            GGPOPlayerHandle player;
            int disconnect_timeout;
        } connection_interrupted;
    } u;
} GGPOEvent;

// They run inside the game's own calls, and must not throw or longjmp. What they return is ignored.
typedef struct {
    // Is given the name, once, as the session is started. May be null.
    bool(__cdecl *begin_game)(const char *game);
    // Puts the state in a buffer of the game's own, which may hold pointers. It must not change the state.
    bool(__cdecl *save_game_state)(unsigned char **buffer, int *len, int *checksum, int frame);
    // Goes back to a saved state.
    bool(__cdecl *load_game_state)(unsigned char *buffer, int len);
    // Writes a saved state to a file for people to read, when a sync test fails. May be null.
    bool(__cdecl *log_game_state)(char *filename, unsigned char *buffer, int len);
    // Gets each saved buffer back once, at the latest as the session is closed.
    void(__cdecl *free_buffer)(void *buffer);
    // Runs a frame again: calls ggpo_synchronize_input, steps the game, and calls ggpo_advance_frame.
    bool(__cdecl *advance_frame)(int flags);
    bool(__cdecl *on_event)(GGPOEvent *info);
} GGPOSessionCallbacks;

typedef struct GGPONetworkStats {
    struct {
        // Local inputs that are on their way, and frames that rest on a guess.
        int send_queue_len, recv_queue_len;
        // The round trip in milliseconds, and the kilobits a second that go to each peer.
        int ping, kbps_sent;
    } network;
    // How far each clock is behind the other. One that is ahead has a negative number.
    struct {
        int local_frames_behind, remote_frames_behind;
    } timesync;
} GGPONetworkStats;

// Starts a session of 1 to 4 players on a UDP port. An input has 1 to 64 bytes.
GGPOErrorCode __cdecl ggpo_start_session(GGPOSession **session, GGPOSessionCallbacks *cb, const char *game,
                                         int num_players, int input_size, unsigned short localport);

// Starts a session with no network, which runs every `frames` frames again and compares their checksums.
GGPOErrorCode __cdecl ggpo_start_synctest(GGPOSession **session, GGPOSessionCallbacks *cb, const char *game,
                                          int num_players, int input_size, int frames);

// Starts to follow the peer at `host_ip`, which must have added this spectator.
GGPOErrorCode __cdecl ggpo_start_spectating(GGPOSession **session, GGPOSessionCallbacks *cb, const char *game,
                                            int num_players, int input_size, unsigned short local_port,
                                            const char *host_ip, unsigned short host_port);

// Says goodbye, hands every buffer back, and frees the session.
GGPOErrorCode __cdecl ggpo_close_session(GGPOSession *session);

// Call it for every player, and for each spectator that this peer serves.
GGPOErrorCode __cdecl ggpo_add_player(GGPOSession *session, GGPOPlayer *player, GGPOPlayerHandle *handle);

// Sets the frames between giving a local player's input and playing it, from 0 to 100. It may change in play.
GGPOErrorCode __cdecl ggpo_set_frame_delay(GGPOSession *session, GGPOPlayerHandle player, int frame_delay);

// Receives, rolls back, and gives events. With a `timeout` above 0, a session that is running then sleeps for 1 ms.
GGPOErrorCode __cdecl ggpo_idle(GGPOSession *session, int timeout);

// Call it once a frame for each local player. After GGPO_ERRORCODE_PREDICTION_THRESHOLD, skip the frame and idle.
GGPOErrorCode __cdecl ggpo_add_local_input(GGPOSession *session, GGPOPlayerHandle player, void *values, int size);

// Gives every player's input for this frame. A player that is gone has zeros, and its bit in `disconnect_flags`, which
// may be null. Player 1 has the lowest bit.
GGPOErrorCode __cdecl ggpo_synchronize_input(GGPOSession *session, void *values, int size, int *disconnect_flags);

// Says that the frame has been run.
GGPOErrorCode __cdecl ggpo_advance_frame(GGPOSession *session);

// Puts a remote player out of the game, on every peer. With a local player, this peer leaves all the others.
GGPOErrorCode __cdecl ggpo_disconnect_player(GGPOSession *session, GGPOPlayerHandle player);

// Describes the link to a remote player.
GGPOErrorCode __cdecl ggpo_get_network_stats(GGPOSession *session, GGPOPlayerHandle player, GGPONetworkStats *stats);

// Sets the milliseconds of silence after which a peer is disconnected: 5,000 at first, and never with 0.
GGPOErrorCode __cdecl ggpo_set_disconnect_timeout(GGPOSession *session, int timeout);

// Likewise for GGPO_EVENTCODE_CONNECTION_INTERRUPTED: 750 at first.
GGPOErrorCode __cdecl ggpo_set_disconnect_notify_start(GGPOSession *session, int timeout);

// Like printf. A sync test logs each frame in the folder synclogs, and any other session logs only if the environment
// variable ggpo.log is 1.
void __cdecl ggpo_log(GGPOSession *session, const char *fmt, ...);
void __cdecl ggpo_logv(GGPOSession *session, const char *fmt, va_list args);

// These do nothing, since a session starts Winsock itself.
GGPOErrorCode __cdecl ggpo_initialize_winsock(void);
GGPOErrorCode __cdecl ggpo_deinitialize_winsock(void);

#ifdef __cplusplus
}
#endif

#endif
