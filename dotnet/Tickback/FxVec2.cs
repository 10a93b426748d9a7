#nullable enable

using System;
using static Tickback.Native;

namespace Tickback
{
    /// <summary>A point or a direction in the plane. Angles go from the x axis toward the y axis, in whole turns.</summary>
    public readonly struct FxVec2 : IEquatable<FxVec2>
    {
        /// <summary>The vector with these coordinates.</summary>
        public FxVec2(Fx x, Fx y) => (X, Y) = (x, y);

        /// <summary>The first coordinate.</summary>
        public Fx X { get; }

        /// <summary>The second.</summary>
        public Fx Y { get; }

        /// <summary>The length, rounded down.</summary>
        public Fx Length => Fx.FromBits(tb_vec2_length(this));

        /// <summary>The angle.</summary>
        public Fx Angle => Fx.Atan2(Y, X);

        /// <summary>The vector of length 1 that points the same way. The zero vector stays zero.</summary>
        public FxVec2 Normalized => tb_vec2_normalized(this);

        /// <summary>The opposite.</summary>
        public static FxVec2 operator -(FxVec2 a) => new FxVec2(-a.X, -a.Y);

        /// <summary>The sum.</summary>
        public static FxVec2 operator +(FxVec2 a, FxVec2 b) => new FxVec2(a.X + b.X, a.Y + b.Y);

        /// <summary>The difference.</summary>
        public static FxVec2 operator -(FxVec2 a, FxVec2 b) => new FxVec2(a.X - b.X, a.Y - b.Y);

        /// <summary>The vector times a number.</summary>
        public static FxVec2 operator *(FxVec2 a, Fx factor) => new FxVec2(a.X * factor, a.Y * factor);

        /// <summary>The vector divided by a number.</summary>
        public static FxVec2 operator /(FxVec2 a, Fx divisor) => tb_vec2_div(a, divisor.Bits);

        /// <summary>Compares.</summary>
        public static bool operator ==(FxVec2 a, FxVec2 b) => a.X == b.X && a.Y == b.Y;

        /// <summary>Compares.</summary>
        public static bool operator !=(FxVec2 a, FxVec2 b) => !(a == b);

        /// <summary>The vector of length 1 at an angle.</summary>
        public static FxVec2 FromAngle(Fx turns) => tb_vec2_from_angle(turns.Bits);

        /// <summary>The dot product.</summary>
        public static Fx Dot(FxVec2 a, FxVec2 b) => Fx.FromBits(tb_vec2_dot(a, b));

        /// <summary>The cross product.</summary>
        public static Fx Cross(FxVec2 a, FxVec2 b) => Fx.FromBits(tb_vec2_cross(a, b));

        /// <summary>The distance between two points, rounded down.</summary>
        public static Fx Distance(FxVec2 a, FxVec2 b) => Fx.FromBits(tb_vec2_distance(a, b));

        /// <summary>The first at an amount of 0, and the second at 1.</summary>
        public static FxVec2 Lerp(FxVec2 a, FxVec2 b, Fx amount) => tb_vec2_lerp(a, b, amount.Bits);

        /// <summary>The vector turned by an angle.</summary>
        public FxVec2 Rotated(Fx turns) => tb_vec2_rotated(this, turns.Bits);

        /// <inheritdoc/>
        public bool Equals(FxVec2 other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is FxVec2 other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => X.GetHashCode() ^ (31 * Y.GetHashCode());

        /// <summary>Such as "(1, 0.5)".</summary>
        public override string ToString() => $"({X}, {Y})";
    }
}
