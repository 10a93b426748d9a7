#nullable enable

using static Tickback.Native;

namespace Tickback
{
    /// <summary>A box with its sides along the axes. It is empty unless its minimum is below its maximum in both.</summary>
    public readonly unsafe struct FxRect
    {
        /// <summary>The box between two corners.</summary>
        public FxRect(FxVec2 min, FxVec2 max) => (Min, Max) = (min, max);

        /// <summary>The corner with the lower coordinates.</summary>
        public FxVec2 Min { get; }

        /// <summary>The opposite one.</summary>
        public FxVec2 Max { get; }

        /// <summary>The middle.</summary>
        public FxVec2 Center => tb_rect_center(this);

        /// <summary>Its image across the y axis, as for a character who faces left.</summary>
        public FxRect Mirrored => tb_rect_mirrored(this);

        /// <summary>The box that reaches so far each way from a centre.</summary>
        public static FxRect Around(FxVec2 center, FxVec2 half) => tb_rect_around(center, half);

        /// <summary>The box moved by an offset.</summary>
        public FxRect Moved(FxVec2 offset) => tb_rect_moved(this, offset);

        /// <summary>Whether a point is inside or on the edge.</summary>
        public bool Contains(FxVec2 point) => tb_rect_contains(this, point) != 0;

        /// <summary>Whether they share any area.</summary>
        public bool Overlaps(FxRect other) => tb_rect_overlaps(this, other, null) != 0;

        /// <summary>The area that they share, if any.</summary>
        public FxRect? Intersection(FxRect other)
        {
            FxRect shared;
            return tb_rect_overlaps(this, other, &shared) != 0 ? shared : null;
        }

        /// <summary>The share of its travel that it can move before it overlaps the other, or null if it never does.</summary>
        public Fx? Sweep(FxVec2 travel, FxRect other)
        {
            long time;
            return tb_rect_sweep(this, travel, other, &time) != 0 ? Fx.FromBits(time) : (Fx?)null;
        }
    }

    /// <summary>A disc. It is empty unless its radius is positive.</summary>
    public readonly unsafe struct FxCircle
    {
        /// <summary>The disc around a centre.</summary>
        public FxCircle(FxVec2 center, Fx radius) => (Center, Radius) = (center, radius);

        /// <summary>The middle.</summary>
        public FxVec2 Center { get; }

        /// <summary>The distance to its edge.</summary>
        public Fx Radius { get; }

        /// <summary>Whether a point is inside or on the edge.</summary>
        public bool Contains(FxVec2 point) => tb_circle_contains(this, point) != 0;

        /// <summary>Whether they share any area.</summary>
        public bool Overlaps(FxCircle other) => tb_circle_overlaps(this, other) != 0;

        /// <summary>Whether it shares any area with a box.</summary>
        public bool Overlaps(FxRect other) => tb_circle_overlaps_rect(this, other) != 0;

        /// <summary>The share of its travel that it can move before it overlaps the other, or null if it never does.</summary>
        public Fx? Sweep(FxVec2 travel, FxCircle other)
        {
            long time;
            return tb_circle_sweep(this, travel, other, &time) != 0 ? Fx.FromBits(time) : (Fx?)null;
        }
    }

    /// <summary>The path of a point from time 0 to time 1. One that only touches a shape does not hit.</summary>
    public readonly unsafe struct FxRay
    {
        /// <summary>The path between two points.</summary>
        public FxRay(FxVec2 from, FxVec2 to) => (From, To) = (from, to);

        /// <summary>Where it is at time 0.</summary>
        public FxVec2 From { get; }

        /// <summary>Where it is at time 1.</summary>
        public FxVec2 To { get; }

        /// <summary>The least box that contains it.</summary>
        public FxRect Bounds => tb_ray_bounds(this);

        /// <summary>Where the point is at a time.</summary>
        public FxVec2 At(Fx time) => tb_ray_at(this, time.Bits);

        /// <summary>When it enters a box, if it does.</summary>
        public Fx? Hit(FxRect other)
        {
            long time;
            return tb_ray_hit_rect(this, other, &time) != 0 ? Fx.FromBits(time) : (Fx?)null;
        }

        /// <summary>When it enters a disc, if it does.</summary>
        public Fx? Hit(FxCircle other)
        {
            long time;
            return tb_ray_hit_circle(this, other, &time) != 0 ? Fx.FromBits(time) : (Fx?)null;
        }
    }
}
