#nullable enable

using System;

namespace Tickback
{
    /// <summary>Opens what takes a game, its settings and a transport.</summary>
    internal static unsafe class Opener
    {
        public delegate Result Call(TbGame* game, TbConfig* config, TbTransport* transport, IntPtr* made);

        public delegate Result Visit(TbGame* game, TbConfig* config, TbTransport* transport, Address* addresses, nuint count, IntPtr* made);

        public static Handle Open(Func<IntPtr, Result> free, Game game, Config? config, Transport? transport, Call call)
        {
            var bridge = new Bridge(game);
            return new Handle(bridge, free, (pins, made) =>
                call(bridge.Describe(pins), Config.Describe(config, pins), Transport.Describe(transport, bridge, pins), made));
        }

        public static Call At(Address[] addresses, Visit visit) => (game, config, transport, made) =>
        {
            using var pins = new Pins();
            return visit(game, config, transport, pins.Of(addresses), (nuint)addresses.Length, made);
        };
    }

    /// <summary>The ways to start a <see cref="Match{TInput}"/>. With no config they take the defaults.</summary>
    public static unsafe class Match
    {
        /// <summary>A match with every seat at this machine.</summary>
        public static Match<TInput> Offline<TInput>(Game<TInput> game, Config? config = null) where TInput : unmanaged =>
            Open(game, config, null, (calls, settings, _, made) => Native.tb_match_offline(calls, settings, made));

        /// <summary>Opens a lobby for others to join. The host has the first seats.</summary>
        public static Match<TInput> Host<TInput>(Game<TInput> game, Transport transport, Config? config = null) where TInput : unmanaged =>
            Open(game, config, transport, Native.tb_match_host);

        /// <summary>Opens a lobby as a peer with no seats, whose word on every input is final. It only needs polling.</summary>
        public static Match<TInput> Referee<TInput>(Game<TInput> game, Transport transport, Config? config = null) where TInput : unmanaged =>
            Open(game, config, transport, Native.tb_match_referee);

        /// <summary>Joins a lobby or a running match, through whichever address answers. By default it is over UDP.</summary>
        public static Match<TInput> Join<TInput>(Game<TInput> game, Address[] addresses, Config? config = null, Transport? transport = null)
            where TInput : unmanaged => Open(game, config, transport, Opener.At(addresses, Native.tb_match_join_any));

        /// <summary>Spectates likewise, from any point of the match.</summary>
        public static Match<TInput> Watch<TInput>(Game<TInput> game, Address[] addresses, Config? config = null, Transport? transport = null)
            where TInput : unmanaged => Open(game, config, transport, Opener.At(addresses, Native.tb_match_watch_any));

        /// <summary>Plays with peers that all have the same list of, as from a platform's lobby. The first is the host.</summary>
        public static Match<TInput> Connect<TInput>(Game<TInput> game, Transport transport, Address[] peers, int me, Config? config = null)
            where TInput : unmanaged => Open(game, config, transport, Opener.At(peers,
                (calls, settings, wire, all, count, made) => Native.tb_match_connect(calls, settings, wire, all, count, (nuint)me, made)));

        internal static Match<TInput> Open<TInput>(Game<TInput> game, Config? config, Transport? transport, Opener.Call call) where TInput : unmanaged =>
            new Match<TInput>(Opener.Open(Native.tb_match_free, game, config, transport, call), IntPtr.Zero);
    }

    /// <summary>The ways to start a <see cref="Party{TInput}"/>. With no config they take the defaults.</summary>
    public static unsafe class Party
    {
        /// <summary>Opens a party for others to join. The host's settings hold for all its matches, whoever hosts later.</summary>
        public static Party<TInput> Host<TInput>(Game<TInput> game, Transport transport, Config? config = null) where TInput : unmanaged =>
            Open(game, config, transport, Native.tb_party_host);

        /// <summary>Opens a party as the referee of all its matches. It is no member, and the party ends with it.</summary>
        public static Party<TInput> Referee<TInput>(Game<TInput> game, Transport transport, Config? config = null) where TInput : unmanaged =>
            Open(game, config, transport, Native.tb_party_referee);

        /// <summary>Joins the back of a party's queue, through whichever address answers. By default it is over UDP.</summary>
        public static Party<TInput> Join<TInput>(Game<TInput> game, Address[] addresses, Config? config = null, Transport? transport = null)
            where TInput : unmanaged => Open(game, config, transport, Opener.At(addresses, Native.tb_party_join));

        internal static Party<TInput> Open<TInput>(Game<TInput> game, Config? config, Transport? transport, Opener.Call call) where TInput : unmanaged =>
            new Party<TInput>(Opener.Open(Native.tb_party_free, game, config, transport, call));
    }
}
