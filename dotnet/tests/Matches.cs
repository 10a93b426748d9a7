using System;
using System.Collections.Generic;
using System.Linq;
using Tickback;

internal static class Matches
{
    public static void BothKindsOfStatePlayEachOtherAndReplay()
    {
        var (network, own, effects, winners) = (new Network(), new OwnMixer(), new List<long>(), new List<Seats>());
        using var host = Match.Host(new Mixer(), network[0], new Config { Settings = new byte[3], Password = "sésame" });
        using var guest = Match.Join(own, Network.Door, new Config { Loadouts = { new byte[2] }, Password = "sésame" }, network[1]);
        Expect.That(!host.TryGetState(out Sums _));
        guest.EffectPlayed += effect => effects.Add(effect.As<long>());
        guest.Started += () => guest.SendCommand(1, new byte[] { 7 });
        guest.Finished += winners.Add;
        host.Record("zoë.replay");
        network.Run(150, host, guest);
        using var spectator = Match.Watch(new Mixer(), Network.Door, new Config { Password = "sésame" }, network[2]);
        network.Run(100, host, guest, spectator);
        host.SendCommand(0, new byte[] { 0 });
        network.Run(100, host, guest, spectator);

        Expect.That(host.TryGetState(out Sums sums) && sums.Equals(own.Sums) && host.Status.IsOver && !host.IsClosed);
        Expect.Equal((sums.Setup, sums.Commands, winners.Single()), (35ul, 7ul << 8, Seats.Of(1)));
        Expect.Equal((guest.Checksum(), spectator.Checksum()), (host.Checksum(), host.Checksum()));
        Expect.That(effects.Count > 10 && effects.SequenceEqual(Enumerable.Range(0, effects.Count).Select(it => 10L * it)));
        Expect.That(guest.Stats.Rollbacks > 10 && host.TryGetPeer(1, out PeerInfo peer) && peer.RoundTrip.TotalMilliseconds > 90);
        host.StopRecording();

        using var replay = new Replay<Pad>(new Mixer(), "zoë.replay");
        replay.EffectPlayed += effect => effects.Remove(effect.As<long>());
        Expect.That(replay.Step() && effects[0] == 10);
        replay.Verify();
        Expect.Equal((replay.GetState<Sums>(), replay.Status.Winners, replay.GetInput(1, 99)), (sums, Seats.Of(1), Network.Bot(1, 99)));
        using var training = new Training<Pad>(new Mixer(), "zoë.replay", 50);
        using SaveSlot slot = training.Save();
        Sums before = training.GetState<Sums>();
        training.Step(new Pad[2]);
        Expect.That(training.Undo(1) && training.Redo(1) && !training.GetState<Sums>().Equals(before));
        training.Load(slot);
        Expect.Equal((training.Frame, training.GetState<Sums>()), (50L, before));
    }

    public static void APlayerComesBackWithItsToken()
    {
        var network = new Network();
        using var host = Match.Host(new Mixer(), network[0], new Config { FrameLimit = 300 });
        using var first = Match.Join(new Mixer(), Network.Door, null, network[1]);
        network.Run(100, host, first);
        using var second = Match.Join(new OwnMixer(), Network.Door, new Config { Token = first.SeatToken() }, network[2]);
        network.Run(500, host, second);
        Expect.Equal((second.Status.LocalSeats, second.Status.Frame, second.Checksum()), (Seats.Of(1), 300L, host.Checksum()));
    }

    public static void SteadyPlayAllocatesNothing()
    {
        var (network, effects) = (new Network(), 0L);
        using var host = Match.Host(new Mixer(), network[0]);
        using var guest = Match.Join(new OwnMixer(), Network.Door, null, network[1]);
        Match<Pad>[] both = { host, guest };
        host.EffectPlayed += effect => effects += effect.As<long>();
        host.Happened += it => effects += it.Text.Length;
        long Play()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int frame = 0; frame < 600; frame++)
            {
                host.Update(network.Now, Network.Bot(0, frame));
                network.Run(1, both);
                Expect.That(host.Status.Frame < 2 || (host.TryGetState(out Sums _) && host.TryGetPeer(1, out _) && host.Stats.PacketsSent > 0));
            }
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
        Play();
        Expect.Equal(Play(), 0);
        Expect.That(effects > 1000 && guest.Stats.Rollbacks > 100);
        // The counter can see an allocation.
        host.EffectPlayed += effect => GC.KeepAlive(new byte[1000]);
        Expect.That(Play() > 0);
    }

    public static void TheChecksPassAGoodGameAndNameABadOne()
    {
        Checks.SyncTest(new OwnMixer(), 30, Network.Bot);
        Checks.Lab(new Mixer(), Faults.Network, 1, Network.Bot);
        Expect.That(Checks.Budget(new Mixer(), 30).Contains("24", StringComparison.Ordinal));
        Expect.Equal(Expect.Throws<TickbackException>("bytes[8..", () => Checks.SyncTest(new Leaky(), 30)).Code, Result.ErrorMismatch);
    }

    public static void ABehaviourPlaysUntilItIsDisabledOrItsGameThrows()
    {
        var player = new Player();
        Match<Pad> match = player.Play(Match.Offline(new Mixer(), new Config { Seats = 1, FrameLimit = 3 }));
        while (!match.Status.IsOver)
        {
            player.Frame();
        }
        player.Disable();
        Expect.That(UnityEngine.Application.runInBackground && player.Current == null);
        Expect.Throws<ObjectDisposedException>("", match.Leave);
        player.Play(Match.Offline(new Mixer { InStep = _ => throw new FormatException("oops") }, new Config { Seats = 1 }));
        Expect.Throws<FormatException>("oops", player.Frame);
        Expect.That(player.Current == null);
    }

    private sealed class Leaky : Mixer
    {
        private ulong steps;

        protected override void Step(ref Sums state, Tick<Pad> tick) => state.Commands = ++steps;
    }

    private sealed class Player : TickbackBehaviour<Pad>
    {
        public void Frame() => Update();

        public void Disable() => OnDisable();

        protected override Pad ReadInput() => default;
    }
}
