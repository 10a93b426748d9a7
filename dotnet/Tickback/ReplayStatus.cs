#nullable enable

namespace Tickback
{
    /// <summary>Where a replay stands. Its frames count on through a rematch.</summary>
    public readonly struct ReplayStatus
    {
        internal unsafe ReplayStatus(in TbReplayStatus it)
        {
            Frame = (long)it.frame;
            FirstFrame = (long)it.first_frame;
            LastFrame = (long)it.last_frame;
            TickRate = it.exact_tick_rate;
            IsCutShort = it.cut_short;
            Winners = it.finished ? new Seats(it.winners) : null;
        }

        /// <summary>The frames that the state has run.</summary>
        public long Frame { get; }

        /// <summary>Where the replay starts.</summary>
        public long FirstFrame { get; }

        /// <summary>Where it ends.</summary>
        public long LastFrame { get; }

        /// <summary>Frames a second.</summary>
        public double TickRate { get; }

        /// <summary>Whether the recording was never closed, as after a crash.</summary>
        public bool IsCutShort { get; }

        /// <summary>Who won, if the match has a result by this frame.</summary>
        public Seats? Winners { get; }
    }
}
