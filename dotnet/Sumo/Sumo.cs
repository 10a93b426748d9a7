using System;
using Tickback;

internal struct Ring
{
    public Fx LeftPosition, RightPosition, LeftSpeed, RightSpeed;
    public Rng Rng;
    public uint LeftFalls, RightFalls;
}

internal sealed class Sumo : Game<Ring, ushort>
{
    public override string Id => "sumo";

    protected override void Start(ref Ring ring, Setup setup)
    {
        ring.Rng = new Rng(setup.Seed);
        FaceOff(ref ring);
    }

    protected override void Step(ref Ring ring, Tick<ushort> tick)
    {
        Fx wind = ring.Rng.Between(-Fx.One / 32, Fx.One / 32);
        for (int seat = 0; seat < Math.Min(tick.Inputs.Length, 2); seat++)
        {
            ref Fx position = ref seat == 0 ? ref ring.LeftPosition : ref ring.RightPosition;
            ref Fx speed = ref seat == 0 ? ref ring.LeftSpeed : ref ring.RightSpeed;
            Fx push = Fx.One / 8 * ((tick[seat] >> 1 & 1) - (tick[seat] & 1));
            speed = (speed + push + wind) * (Fx.One / 8 * 7);
            position += speed;
            if (Fx.Abs(position) > 10)
            {
                (seat == 0 ? ref ring.LeftFalls : ref ring.RightFalls)++;
                tick.Emit((byte)seat);
                FaceOff(ref ring);
            }
        }
        if (ring.RightPosition - ring.LeftPosition < 1 && ring.LeftSpeed > ring.RightSpeed)
        {
            (ring.LeftSpeed, ring.RightSpeed) = (ring.RightSpeed, ring.LeftSpeed);
        }
    }

    private static void FaceOff(ref Ring ring) => (ring.LeftPosition, ring.RightPosition, ring.LeftSpeed, ring.RightSpeed) = (-3, 3, 0, 0);
}
