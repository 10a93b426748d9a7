#nullable enable

using System;

namespace Tickback
{
    /// <summary>A set of seats, which count from 0 to 15. The default is empty.</summary>
    public readonly struct Seats : IEquatable<Seats>
    {
        private const int Most = 16;

        /// <summary>The set that has bit n for seat n.</summary>
        public Seats(ushort bits) => Bits = bits;

        /// <summary>Bit n stands for seat n.</summary>
        public ushort Bits { get; }

        /// <summary>Whether it has no seat.</summary>
        public bool IsEmpty => Bits == 0;

        /// <summary>The set of one seat.</summary>
        public static Seats Of(int seat) =>
            (uint)seat < Most ? new Seats((ushort)(1 << seat)) : throw new ArgumentOutOfRangeException(nameof(seat));

        /// <summary>The seats of either.</summary>
        public static Seats operator |(Seats a, Seats b) => new Seats((ushort)(a.Bits | b.Bits));

        /// <summary>Whether they have the same seats.</summary>
        public static bool operator ==(Seats a, Seats b) => a.Bits == b.Bits;

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Seats a, Seats b) => a.Bits != b.Bits;

        /// <summary>Whether it has this seat.</summary>
        public bool Contains(int seat) => (uint)seat < Most && (Bits >> seat & 1) != 0;

        /// <summary>Lets <c>foreach</c> go through the seats in rising order, with no allocation.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        /// <inheritdoc/>
        public bool Equals(Seats other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Seats other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Bits;

        /// <summary>Such as "0, 2".</summary>
        public override string ToString()
        {
            string all = "";
            foreach (int seat in this)
            {
                all += $"{(all.Length > 0 ? ", " : "")}{seat}";
            }
            return all;
        }

        /// <summary>See <see cref="GetEnumerator"/>.</summary>
        public struct Enumerator
        {
            private readonly Seats seats;

            internal Enumerator(Seats seats) => (this.seats, Current) = (seats, -1);

            /// <summary>The seat that has been reached.</summary>
            public int Current { get; private set; }

            /// <summary>Moves to the next seat, if there is one.</summary>
            public bool MoveNext()
            {
                while (++Current < Most && !seats.Contains(Current)) { }
                return Current < Most;
            }
        }
    }
}
