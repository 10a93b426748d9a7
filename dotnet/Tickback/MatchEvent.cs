#nullable enable

using System;

namespace Tickback
{
    /// <summary>Something that happened in a match. Its <see cref="Kind"/> says which of the rest it has.</summary>
    public readonly unsafe struct MatchEvent
    {
        internal MatchEvent(in TbEvent it)
        {
            (Kind, Cause, Peer, Seats) = (it.kind, it.cause, it.peer == Native.TB_NO_PEER ? (uint?)null : it.peer, new Seats(it.seats));
            (Frame, LastFrame, Text) = ((long)it.frame, (long)it.last_frame, Native.Text(it.text));
            (Effect, Occurrence) = (new Effect(it.effect), (int)it.occurrence);
        }

        /// <summary>What happened. Skip a kind that you do not know.</summary>
        public EventKind Kind { get; }

        /// <summary>Why.</summary>
        public Cause Cause { get; }

        /// <summary>The peer that it is about.</summary>
        public uint? Peer { get; }

        /// <summary>The seats that it is about, such as the winners.</summary>
        public Seats Seats { get; }

        /// <summary>The frame on which it happened, or the first of several.</summary>
        public long Frame { get; }

        /// <summary>The last of them.</summary>
        public long LastFrame { get; }

        /// <summary>The cause or the report in English. It may quote another peer: show it only as text.</summary>
        public string Text { get; }

        /// <summary>What a step has emitted.</summary>
        public Effect Effect { get; }

        /// <summary>How many equal effects that step emitted before it.</summary>
        public int Occurrence { get; }
    }

    /// <summary>A copy of what a step gave <see cref="Tick{TInput}.Emit{TEffect}(TEffect)"/>.</summary>
    public unsafe struct Effect
    {
        private fixed ulong words[Native.TB_MAX_EFFECT / sizeof(ulong)];
        private readonly int length;

        internal Effect(TbBytes bytes) : this()
        {
            length = (int)bytes.length;
            fixed (ulong* first = words)
            {
                Native.Span(bytes).CopyTo(new Span<byte>(first, Native.TB_MAX_EFFECT));
            }
        }

        /// <summary>The struct that was emitted. It throws for one of another size.</summary>
        public readonly T As<T>() where T : unmanaged
        {
            Effect copy = this;
            return sizeof(T) == length ? *(T*)copy.words : throw new InvalidCastException($"The effect has {length} bytes, and is no {typeof(T).Name}.");
        }
    }
}
