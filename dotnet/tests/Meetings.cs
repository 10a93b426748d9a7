using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Tickback;

internal static class Meetings
{
    internal static string Lobby { get; set; } = "";

    public static void APartyChatsAndTheWinnerStaysOn()
    {
        var (network, lines) = (new Network(), new List<string>());
        using var red = Party.Host(new Mixer(), network[0], new Config { Name = "red" });
        using var green = Party.Join(new OwnMixer(), Network.Door, new Config { Name = "green" }, network[1]);
        var all = new List<Party<Pad>> { red, green };
        void Until(Func<bool> isSo) => network.Until(isSo, () => all.ForEach(party => party.Update(network.Now, default)));
        Until(() => green.Status.Phase == PartyPhase.Lobby);
        using var blue = Party.Join(new Mixer(), green.GetAddresses(), new Config { Name = "blue" }, network[2]);
        all.Add(blue);
        blue.Happened += it => lines.Add($"{it.Kind} {it.Name} {it.Text}{it.Outcome?.Names[1]}");
        PartySettings settings = red.GetSettings()!;
        settings.Rotation = Rotation.WinnerStays;
        red.SetSettings(settings);
        red.Record(number => $"party-{number}.replay");
        Until(() => blue.GetSettings()?.Rotation == Rotation.WinnerStays);
        Expect.Equal(Expect.Throws<TickbackException>("only the host", () => green.Kick(blue.Status.Id)).Code, Result.ErrorNotNow);
        green.Say("gl ✓");
        green.SetLoadout(new byte[] { 9 });
        all.ForEach(party => party.SetReady(true));
        Until(() => red.Current?.Status.Frame > 20);
        red.Current!.SendCommand(0, new byte[] { 0 });
        red.Current.Dispose();
        Until(() => all.All(party => party.GetOutcomes().Count == 1));

        Expect.That(lines.Contains("Chat green gl ✓") && lines.Contains("MatchFinished  green"));
        Expect.Equal((blue.GetOutcomes()[0].Checksum, blue.GetOutcomes()[0].Winners), (green.Current!.Checksum(), Seats.Of(1)));
        Expect.That(blue.GetMembers().Select(it => it.Place).SequenceEqual(new[] { Place.Queue, Place.Seat, Place.Seat }));
        Expect.Equal(blue.GetMembers()[1].Loadout![0], 9);
        using var replay = new Replay<Pad>(new Mixer(), "party-0.replay");
        Expect.Equal((replay.GetName(0), replay.GetName(5)), ("red", null));
    }

    public static void APublicRoomIsListedAndJoined()
    {
        var (game, config) = (new Mixer(), new Config { FrameLimit = 30 });
        using var first = new Room(game, RoomRequest.Create(Lobby, "friday"));
        Await(() => first.Poll().Phase == RoomPhase.Waiting);
        Expect.Throws<TickbackException>("not ready", () => first.Start(game));
        using var listing = new RoomListing(game, Lobby);
        Await(() => listing.Poll() != null);
        using var second = new Room(game, RoomRequest.Join(Lobby, listing.Poll()!.Single(it => it.Code == first.Poll().Code).Code));
        Await(() => first.Poll().Phase == RoomPhase.Ready & second.Poll().Phase == RoomPhase.Ready);
        using Match<Pad> host = first.Start(game, config), guest = second.Start(game, config);
        Await(() =>
        {
            host.UpdateWith(Clock.Now, Network.Bot);
            guest.UpdateWith(Clock.Now, Network.Bot);
            return host.Status.IsOver && guest.Status.IsOver;
        });
        Expect.Equal((guest.Status.Frame, guest.Checksum()), (30L, host.Checksum()));
    }

    public static void AHostIsFoundOnTheLocalNetwork()
    {
        using var host = Match.Host(new Mixer(), Transport.Udp("0.0.0.0:0"));
        using var search = new LanSearch();
        host.Announce("friday");
        Await(() =>
        {
            host.Poll(Clock.Now);
            return search.Poll(Clock.Now).Any(it => it.Name == "friday" && it.Address.EndsWith($":{host.Status.Port}", StringComparison.Ordinal));
        });
    }

    private static void Await(Func<bool> isSo)
    {
        for (int left = 6000; !isSo(); left--)
        {
            Expect.That(left > 0);
            Thread.Sleep(10);
        }
    }
}
