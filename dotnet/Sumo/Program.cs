// Two wrestlers shove each other along a line, for five seconds. It is the game of sumo.c, and the two can meet.
//
//     Sumo offline | host ADDRESS | join ADDRESS

using System;
using Tickback;

var game = new Sumo();
var config = new Config { Seed = 0, FrameLimit = 300 };
using Match<ushort> match = args.Length switch
{
    1 when args[0] == "offline" => Match.Offline(game, config),
    2 when args[0] == "host" => Match.Host(game, Transport.Udp(args[1]), config),
    2 when args[0] == "join" => Match.Join(game, Address.Resolve(args[1]), config),
    _ => throw new ArgumentException("usage: Sumo offline | host ADDRESS | join ADDRESS"),
};
Console.Error.WriteLine($"port {match.Status.Port}");

match.Ended += end => Console.Error.WriteLine(end.Text);
match.Happened += it =>
{
    if (it.Kind == EventKind.EffectConfirmed)
    {
        Console.WriteLine($"frame {it.Frame}: seat {it.Effect.As<byte>()} falls");
    }
};

// Stands in for a player, who changes their mind every 12 frames.
InputScript<ushort> bot = (seat, frame) => (ushort)new Rng((ulong)((frame / 12 * 2) + seat)).Below(3);
while (!match.Status.IsOver)
{
    match.UpdateWith(Clock.Now, bot);
    Clock.SleepUntil(match.Status.NextUpdate);
}
Console.WriteLine($"checksum {match.Checksum():x16}");
return match.Status.Phase == Phase.Finished ? 0 : 1;
