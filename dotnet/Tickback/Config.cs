#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickback
{
    /// <summary>What happens when the peers' states differ.</summary>
    public enum OnDesync
    {
        /// <summary>Take the majority's state, or end if there is no majority.</summary>
        Repair = Native.TB_ON_DESYNC_REPAIR,
        /// <summary>Play on.</summary>
        Report = Native.TB_ON_DESYNC_REPORT,
        /// <summary>Take the majority's state, or else the host's. This lets the host cheat.</summary>
        TrustHost = Native.TB_ON_DESYNC_TRUST_HOST,
        /// <summary>End the match.</summary>
        End = Native.TB_ON_DESYNC_END,
    }

    /// <summary>A match's settings. Those up to <see cref="StartingState"/> are taken from the host or referee.</summary>
    public sealed unsafe class Config
    {
        private static readonly TbConfig Usual = Defaults();

        /// <summary>Seats in the match: 2.</summary>
        public int Seats { get; set; } = (int)Usual.seats;

        /// <summary>Start once this many are taken, and leave the rest for late joiners. By default, all.</summary>
        public int? StartWith { get; set; }

        /// <summary>Frames a second: 60. It need not be whole.</summary>
        public double TickRate { get; set; } = Usual.tick_rate;

        /// <summary>The most frames that are predicted: 8. 0 is lockstep.</summary>
        public int Window { get; set; } = (int)Usual.window;

        /// <summary><see cref="Setup.Seed"/>, which is random by default.</summary>
        public ulong? Seed { get; set; }

        /// <summary><see cref="Setup.Settings"/>, up to 4,096 bytes.</summary>
        public ReadOnlyMemory<byte> Settings { get; set; }

        /// <summary>How long the clock stops for a missing player. By default, play goes on with the seat empty.</summary>
        public TimeSpan AbsenceWait { get; set; }

        /// <summary>What happens when the peers' states differ.</summary>
        public OnDesync OnDesync { get; set; }

        /// <summary>Compare states only on frames that are a multiple of this. By default it suits the state.</summary>
        public int? CheckEvery { get; set; }

        /// <summary>Finish with no winners after this many frames.</summary>
        public long? FrameLimit { get; set; }

        /// <summary>A saved state to start from. The guests need <see cref="HostMayLoad"/>.</summary>
        public ReadOnlyMemory<byte> StartingState { get; set; }

        /// <summary>Players at this machine: 1. Offline, all seats are local.</summary>
        public int LocalSeats { get; set; } = (int)Usual.local_seats;

        /// <summary>The loadouts of the local seats, in order, up to 256 bytes each.</summary>
        public IList<byte[]> Loadouts { get; } = new List<byte[]>();

        /// <summary>Whether this peer is ready to start at once, as by default.</summary>
        public bool Ready { get; set; } = Usual.ready;

        /// <summary>Frames between taking an input and playing it: 0.</summary>
        public int Delay { get; set; }

        /// <summary>Add as much to <see cref="Delay"/> as a slow link needs.</summary>
        public bool AutoDelay { get; set; }

        /// <summary>Frames by which the state runs ahead, to hide as many of the game's own lag: 0, and at most 8.</summary>
        public int RunAhead { get; set; }

        /// <summary>Whether this player takes a state that the host has chosen. Such a host can cheat.</summary>
        public bool HostMayLoad { get; set; }

        /// <summary>How far a spectator plays behind the frames that it has: 100 ms.</summary>
        public TimeSpan PlaybackDelay { get; set; } = Native.Time(Usual.playback_delay);

        /// <summary>What this player is called in a party: one line of up to 32 bytes.</summary>
        public string? Name { get; set; }

        /// <summary>Tells the parties of one server apart.</summary>
        public string? PartyCode { get; set; }

        /// <summary>Only peers with the same password can link up.</summary>
        public string? Password { get; set; }

        /// <summary>The seat token of an earlier process, whose seats this one takes.</summary>
        public string? Token { get; set; }

        /// <summary>How long a peer may be out of reach before it is dropped: 5 s.</summary>
        public TimeSpan Timeout { get; set; } = Native.Time(Usual.timeout);

        /// <summary>How long a peer within reach may load, or hold up the match: 30 s.</summary>
        public TimeSpan StallTimeout { get; set; } = Native.Time(Usual.stall_timeout);

        /// <summary>How long to look for the host: 60 s.</summary>
        public TimeSpan ConnectTimeout { get; set; } = Native.Time(Usual.connect_timeout);

        /// <summary>A password of 100 random bits that is easy to read out.</summary>
        public static string GeneratePassword() => Native.Written(Native.tb_generate_password)!;

        /// <summary>A negative number becomes one that the engine refuses by name.</summary>
        internal TbConfig* Describe(Pins pins)
        {
            TbConfig it = Usual;
            (it.seats, it.start_with, it.window) = ((uint)Seats, (uint)(StartWith ?? 0), (uint)Window);
            (it.tick_rate, it.exact_tick_rate) = TickRate == (uint)TickRate ? ((uint)TickRate, 0) : (it.tick_rate, TickRate);
            (it.has_seed, it.seed, it.on_desync) = (Seed.HasValue, Seed ?? 0, (uint)OnDesync);
            (it.check_every, it.frame_limit) = ((uint)(CheckEvery ?? 0), checked((ulong)(FrameLimit ?? 0)));
            (it.settings, it.starting_state) = (pins.Bytes(Settings.Span), pins.Bytes(StartingState.Span));
            (it.local_seats, it.loadout_count) = ((uint)LocalSeats, (nuint)Loadouts.Count);
            (it.ready, it.auto_delay, it.host_may_load) = (Ready, AutoDelay, HostMayLoad);
            (it.delay, it.run_ahead) = ((uint)Delay, (uint)RunAhead);
            (it.absence_wait, it.playback_delay) = (Native.Nanoseconds(AbsenceWait), Native.Nanoseconds(PlaybackDelay));
            (it.timeout, it.stall_timeout) = (Native.Nanoseconds(Timeout), Native.Nanoseconds(StallTimeout));
            it.connect_timeout = Native.Nanoseconds(ConnectTimeout);
            it.loadouts = pins.Of(Loadouts.Select(loadout => pins.Bytes(loadout)).ToArray());
            it.name = pins.Text(Name);
            it.party_code = pins.Text(PartyCode);
            it.password = pins.Text(Password);
            it.token = pins.Text(Token);
            return pins.Of(new[] { it });
        }

        internal static TbConfig* Describe(Config? config, Pins pins) => config == null ? null : config.Describe(pins);

        private static TbConfig Defaults()
        {
            TbConfig config = Native.Sized<TbConfig>();
            Native.Check(Native.tb_config_defaults(&config));
            return config;
        }
    }
}
