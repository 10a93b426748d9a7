#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using static Tickback.Native;

namespace Tickback
{
    /// <summary>What a new room holds.</summary>
    public enum Gathering
    {
        /// <summary>One match and its rematches.</summary>
        Match = TB_GATHERING_MATCH,
        /// <summary>A party, with this peer as its first host.</summary>
        Party = TB_GATHERING_PARTY,
        /// <summary>A party, with this peer as its referee.</summary>
        RefereedParty = TB_GATHERING_REFEREED_PARTY,
    }

    /// <summary>What to ask of which lobby. A lobby is named by its URL.</summary>
    public sealed unsafe class RoomRequest
    {
        private readonly string lobby;
        private readonly uint wish;
        private readonly string? code, name;

        private RoomRequest(string lobby, uint wish, string? code, string? name) => (this.lobby, this.wish, this.code, this.name) = (lobby, wish, code, name);

        /// <summary>What the room holds, if it is new.</summary>
        public Gathering Gathering { get; set; }

        /// <summary>Matchmaking pairs only equal modes.</summary>
        public string? Mode { get; set; }

        /// <summary>The room that <see cref="Config.Token"/> is from. If its match is still on, this peer returns there.</summary>
        public string? FormerCode { get; set; }

        /// <summary>Up to 8 servers to use in place of those that the lobby names, such as "stun:example.org:3478".</summary>
        public IList<string> IceUrls { get; } = new List<string>();

        /// <summary>For the TURN servers among them.</summary>
        public string? IceUsername { get; set; }

        /// <summary>Likewise.</summary>
        public string? IcePassword { get; set; }

        /// <summary>Any room that waits for the same game, version, mode and number of seats.</summary>
        public static RoomRequest Matchmaking(string lobby) => new RoomRequest(lobby, TB_WISH_MATCHMAKING, null, null);

        /// <summary>A new room, for those who are given its code. With a name it is listed too.</summary>
        public static RoomRequest Create(string lobby, string? publicName = null) =>
            new RoomRequest(lobby, (uint)(publicName == null ? TB_WISH_PRIVATE : TB_WISH_PUBLIC), null, publicName);

        /// <summary>The room with this code or link, to play.</summary>
        public static RoomRequest Join(string lobby, string code) => new RoomRequest(lobby, TB_WISH_JOIN, code, null);

        /// <summary>The room with this code or link, to spectate.</summary>
        public static RoomRequest Watch(string lobby, string code) => new RoomRequest(lobby, TB_WISH_WATCH, code, null);

        internal TbRequest* Describe(Pins pins)
        {
            TbRequest it = Sized<TbRequest>();
            (it.wish, it.gathering, it.ice_count) = (wish, (uint)Gathering, (nuint)IceUrls.Count);
            it.lobby = pins.Text(lobby);
            it.code = pins.Text(code);
            it.name = pins.Text(name);
            it.mode = pins.Text(Mode);
            it.former_code = pins.Text(FormerCode);
            it.ice_urls = (byte**)pins.Of(IceUrls.Select(url => (IntPtr)pins.Text(url)).ToArray());
            it.ice_username = pins.Text(IceUsername);
            it.ice_password = pins.Text(IcePassword);
            return pins.Of(new[] { it });
        }
    }

    /// <summary>A place in a lobby's room, through which players behind routers meet over WebRTC. No call waits.</summary>
    public sealed unsafe class Room : IDisposable
    {
        private readonly Handle handle;

        /// <summary>Starts to look for a room. A new one has the config's seats.</summary>
        public Room(Game game, RoomRequest request, Config? config = null) =>
            handle = Opener.Open(tb_room_free, game, config, null, (calls, settings, _, made) =>
            {
                using var pins = new Pins();
                return tb_room_open(calls, settings, request.Describe(pins), made);
            });

        /// <summary>Says where it stands. Call it once a display frame.</summary>
        public RoomStatus Poll()
        {
            using Handle.Held held = handle.Hold();
            TbRoomStatus status = Sized<TbRoomStatus>();
            handle.Leave(tb_room_poll(handle.Enter(), &status));
            return new RoomStatus(status);
        }

        /// <summary>Starts the match of a room that is ready, which can then only be disposed.</summary>
        public Match<TInput> Start<TInput>(Game<TInput> game, Config? config = null) where TInput : unmanaged =>
            Match.Open(game, config, null, (calls, settings, _, made) => handle.Pass(tb_room_start(handle.Enter(), calls, settings, made)));

        /// <summary>The same, for a room that holds a party.</summary>
        public Party<TInput> StartParty<TInput>(Game<TInput> game, Config? config = null) where TInput : unmanaged =>
            Party.Open(game, config, null, (calls, settings, _, made) => handle.Pass(tb_room_start_party(handle.Enter(), calls, settings, made)));

        /// <summary>Leaves the room, unless its match has started.</summary>
        public void Dispose() => handle.Dispose();
    }

    /// <summary>A list of a game's public rooms, on its way from a lobby.</summary>
    public sealed unsafe class RoomListing : IDisposable
    {
        private readonly Handle handle;

        /// <summary>Asks the lobby for up to 100, those that wait first.</summary>
        public RoomListing(Game game, string lobby) =>
            handle = Opener.Open(tb_listing_free, game, null, null, (calls, _, _, made) => tb_listing_open(calls, Utf8(lobby), made));

        /// <summary>The rooms, or null until they have arrived. It throws if the lobby cannot be asked.</summary>
        public IReadOnlyList<PublicRoom>? Poll()
        {
            byte arrived;
            handle.Leave(tb_listing_poll(handle.Enter(), &arrived));
            return arrived == 0 ? null : handle.All(index =>
            {
                TbPublicRoom it = Sized<TbPublicRoom>();
                return handle.Leave(tb_listing_room(handle.Enter(), index, &it)) ? new PublicRoom(it) : null;
            });
        }

        /// <summary>Stops asking.</summary>
        public void Dispose() => handle.Dispose();
    }

    /// <summary>The matches of every game that are announced on this machine's networks.</summary>
    public sealed unsafe class LanSearch : IDisposable
    {
        private readonly Handle handle = new Handle(null, tb_search_free, (_, made) => tb_search_open(made));

        /// <summary>Asks and listens, and lists those that have answered in the last 3 s. Call it once a display frame.</summary>
        public IReadOnlyList<FoundMatch> Poll(TimeSpan now)
        {
            ulong moment = Nanoseconds(now);
            handle.Leave(tb_search_poll(handle.Enter(), moment));
            return handle.All(index =>
            {
                TbFound it = Sized<TbFound>();
                return handle.Leave(tb_search_found(handle.Enter(), index, &it)) ? new FoundMatch(it) : null;
            });
        }

        /// <summary>Stops asking.</summary>
        public void Dispose() => handle.Dispose();
    }
}
