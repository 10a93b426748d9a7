using System.Runtime.InteropServices;
using Tickback;

internal static class Maths
{
    public static void TheOperatorsGiveTheLibrarysBits()
    {
        var rng = new Rng(1);
        long[] edges = { 0, 1, 1L << 31, (1L << 32) - 1, 1L << 32, 0xB504F333F9DE, 1L << 62, long.MaxValue - 1, long.MaxValue };
        Fx Any() => Fx.FromBits((rng.Below(4) == 0 ? edges[rng.Below(edges.Length)] : (long)(rng.Next() >> (1 + rng.Below(63)))) * ((2 * rng.Below(2)) - 1));
        for (int round = 0; round < 300_000; round++)
        {
            Fx a = Any(), b = Any();
            Expect.Equal(((a + b).Bits, (a - b).Bits, (a * b).Bits), (tb_fx_add(a.Bits, b.Bits), tb_fx_sub(a.Bits, b.Bits), tb_fx_mul(a.Bits, b.Bits)));
        }
        Expect.Equal((((Fx)int.MinValue).Bits, ((Fx)(-5)).Bits), (tb_fx_int(int.MinValue), tb_fx_int(-5)));
    }

    public static void NumbersAndShapesGiveKnownValues()
    {
        Fx half = Fx.Parse("0.5");
        Expect.Equal(($"{Fx.One / 3}", (int)Fx.FromDouble(-2.75), (float)half, Fx.One / 0), ("0.3333333333", -2, 0.5f, Fx.MaxValue));
        Expect.Equal((Fx.Sin(Fx.Degrees(90)), Fx.Sqrt(9), Fx.Round(-half)), (Fx.One, (Fx)3, -Fx.One));
        Expect.Throws<TickbackException>("one", () => Fx.Parse("one"));
        var slope = new FxVec2(3, 4);
        Expect.Equal((slope.Length, slope.Rotated(half), FxVec2.Cross(slope, new FxVec2(0, 2)), slope / 2), ((Fx)5, -slope, (Fx)6, slope * half));
        var box = FxRect.Around(default, new FxVec2(1, 1));
        Expect.Equal((box.Sweep(new FxVec2(8, 0), box.Moved(new FxVec2(6, 0))), box.Sweep(-slope, box.Moved(slope))), ((Fx?)half, (Fx?)null));
        Expect.Equal(box.Intersection(box.Moved(new FxVec2(1, 0)))!.Value.Center, new FxVec2(half, 0));
        Expect.That(new FxCircle(slope, 4).Overlaps(box) && !new FxCircle(slope, 3).Overlaps(box));
        Expect.Equal(new FxRay(new FxVec2(-2, 0), default).Hit(box), half);
    }

    [DllImport("tickback_c")]
    private static extern long tb_fx_add(long a, long b);

    [DllImport("tickback_c")]
    private static extern long tb_fx_sub(long a, long b);

    [DllImport("tickback_c")]
    private static extern long tb_fx_mul(long a, long b);

    [DllImport("tickback_c")]
    private static extern long tb_fx_int(int value);
}
