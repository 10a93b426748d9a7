using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.InteropServices;
using Tickback;

/// <summary>Times the same ticks through C# and through bench.c, in turns within one process.</summary>
internal static class Bench
{
    private const int Ticks = 3000;

    public static void Run()
    {
        foreach (int peers in new[] { 2, 1 })
        {
            var rounds = Enumerable.Range(0, 31).Select(_ => (C: Time(() => Expect.That(play(peers, Ticks) > Ticks / 2)), Sharp: Time(() => Play(peers)))).ToList();
            var (c, sharp) = rounds.OrderBy(it => it.Sharp / it.C).ElementAt(rounds.Count / 2);
            Console.WriteLine($"{(peers == 1 ? "offline" : "over UDP")}: C {c / peers:f0} ns, C# {sharp / peers:f0} ns, {sharp / c:f2} times");
        }
    }

    private static double Time(Action work)
    {
        var watch = Stopwatch.StartNew();
        work();
        return watch.Elapsed.TotalMilliseconds * 1e6 / Ticks;
    }

    private static void Play(int peers)
    {
        using Match<byte> host = peers == 1 ? Match.Offline(new Counter(), new Config { Seats = 1 }) : Match.Host(new Counter(), Transport.Udp("127.0.0.1:0"));
        using Match<byte>? guest = peers == 1 ? null : Match.Join(new Counter(), Address.Resolve($"127.0.0.1:{host.Status.Port}"));
        for (int frame = 0; frame < Ticks; frame++)
        {
            var now = new TimeSpan(frame * TimeSpan.TicksPerSecond / 60);
            host.Update(now, (byte)frame);
            guest?.Update(now, (byte)frame);
        }
        Expect.That(host.Status.Frame > Ticks / 2);
    }

    [DllImport("bench")]
    private static extern long play(int peers, int ticks);

    private sealed class Counter : Game<ulong, byte>
    {
        public override string Id => "count";

        protected override void Start(ref ulong state, Setup setup) { }

        protected override void Step(ref ulong state, Tick<byte> tick)
        {
            for (int seat = 0; seat < tick.Inputs.Length; seat++)
            {
                state = (state * 31) + tick[seat];
            }
        }
    }
}
