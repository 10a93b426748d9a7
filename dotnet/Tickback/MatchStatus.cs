#nullable enable

using System;

namespace Tickback
{
    /// <summary>Where a match stands.</summary>
    public readonly struct MatchStatus
    {
        internal unsafe MatchStatus(in TbStatus it)
        {
            Phase = it.phase;
            Cause = it.cause;
            HasStarted = it.started;
            IsOver = it.over;
            Port = (int)it.port;
            LocalSeats = new Seats(it.local_seats);
            Winners = new Seats(it.winners);
            Missing = new Seats(it.missing);
            WaitLeft = Native.Time(it.wait_left);
            Blend = it.blend;
            Frame = (long)it.frame;
            ConfirmedFrame = (long)it.confirmed_frame;
            NextUpdate = Native.Time(it.next_update);
        }

        /// <summary>The part of its life that it is in.</summary>
        public Phase Phase { get; }

        /// <summary>Why it ended, if it has.</summary>
        public Cause Cause { get; }

        /// <summary>Whether there is a state to draw.</summary>
        public bool HasStarted { get; }

        /// <summary>Whether it has finished or ended, and the other peers need nothing more from this one.</summary>
        public bool IsOver { get; }

        /// <summary>The UDP port that is bound, or 0.</summary>
        public int Port { get; }

        /// <summary>The seats that this peer plays.</summary>
        public Seats LocalSeats { get; }

        /// <summary>Who won, once it has finished.</summary>
        public Seats Winners { get; }

        /// <summary>Who is being waited for.</summary>
        public Seats Missing { get; }

        /// <summary>For how much longer at most.</summary>
        public TimeSpan WaitLeft { get; }

        /// <summary>How far the clock is from this frame to the next, from 0 to 1.</summary>
        public float Blend { get; }

        /// <summary>The frames that the state has run.</summary>
        public long Frame { get; }

        /// <summary>How many of them will never change.</summary>
        public long ConfirmedFrame { get; }

        /// <summary>When the next update has work, for a loop that can sleep.</summary>
        public TimeSpan NextUpdate { get; }
    }

    /// <summary>What a game with a fixed step should do to keep pace with the other peers.</summary>
    public readonly struct Advice
    {
        internal unsafe Advice(in TbAdvice it)
        {
            Speed = it.speed;
            Ticks = (int)it.ticks;
            Advanced = it.advanced;
        }

        /// <summary>The speed to run at, where 1 is the tick rate. Use this if the step's length can be changed.</summary>
        public float Speed { get; }

        /// <summary>Otherwise, how often to tick on the next step: 1, or 2 to catch up. With 0, only poll.</summary>
        public int Ticks { get; }

        /// <summary>Whether a frame was run.</summary>
        public bool Advanced { get; }
    }

    /// <summary>This peer's totals.</summary>
    public readonly struct MatchStats
    {
        internal unsafe MatchStats(in TbStats it)
        {
            Delay = (int)it.delay;
            Rollbacks = (long)it.rollbacks;
            MaxDepth = (int)it.max_depth;
            MeanDepth = it.mean_depth;
            PacketsSent = (long)it.packets_sent;
            BytesSent = (long)it.bytes_sent;
            Desyncs = (long)it.desyncs;
            Repairs = (long)it.repairs;
            Substituted = (long)it.substituted;
        }

        /// <summary>The input delay in force.</summary>
        public int Delay { get; }

        /// <summary>How often a guess was wrong.</summary>
        public long Rollbacks { get; }

        /// <summary>The frames that the deepest rollback ran again.</summary>
        public int MaxDepth { get; }

        /// <summary>Those of the mean one.</summary>
        public double MeanDepth { get; }

        /// <summary>Datagrams.</summary>
        public long PacketsSent { get; }

        /// <summary>Their bytes, without the transport's headers.</summary>
        public long BytesSent { get; }

        /// <summary>How often the peers' states came apart.</summary>
        public long Desyncs { get; }

        /// <summary>States taken to mend that.</summary>
        public long Repairs { get; }

        /// <summary>Inputs that a referee replaced.</summary>
        public long Substituted { get; }
    }

    /// <summary>A peer with seats or a referee, and the link to it.</summary>
    public readonly struct PeerInfo
    {
        internal unsafe PeerInfo(in TbPeer it)
        {
            Id = it.id;
            Seats = new Seats(it.seats);
            IsLocal = it.local;
            IsReady = it.ready;
            RoundTrip = Native.Time(it.round_trip);
            Jitter = Native.Time(it.jitter);
            Loss = it.loss;
            Advantage = it.advantage;
        }

        /// <summary>In the lobby its id and seats may still change.</summary>
        public uint Id { get; }

        /// <summary>The seats that it plays.</summary>
        public Seats Seats { get; }

        /// <summary>Whether it is this peer.</summary>
        public bool IsLocal { get; }

        /// <summary>Whether it is ready to start.</summary>
        public bool IsReady { get; }

        /// <summary>The smoothed round trip.</summary>
        public TimeSpan RoundTrip { get; }

        /// <summary>Its mean deviation.</summary>
        public TimeSpan Jitter { get; }

        /// <summary>The share of its recent packets that were lost.</summary>
        public float Loss { get; }

        /// <summary>How many frames this peer's clock is ahead of its clock.</summary>
        public float Advantage { get; }
    }
}
