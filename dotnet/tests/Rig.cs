using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Tickback;

internal struct Pad
{
    public byte Buttons, Stick;
}

internal struct Sums
{
    public ulong Mixed, Commands, Setup;
}

/// <summary>Mixes all that it is given. A command of one zero ends it, and seat 1 wins.</summary>
internal class Mixer : Game<Sums, Pad>
{
    public Action<long>? InStep { get; set; }

    public override string Id => "mix";

    public static Sums First(Setup setup) => new Sums { Mixed = setup.Seed, Setup = (ulong)(setup.Settings.Length + (16 * setup.Loadout(1).Length)) };

    public static void Mix(ref Sums sums, Tick<Pad> tick)
    {
        foreach (int seat in tick.Present)
        {
            sums.Mixed = new Rng(sums.Mixed + tick[seat].Buttons + (256u * tick[seat].Stick)).Next();
        }
        for (int index = 0; index < tick.CommandCount; index++)
        {
            byte first = MemoryMarshal.Read<byte>(tick.Command(index, out int seat));
            sums.Commands += (ulong)first << (8 * seat);
            if (first == 0)
            {
                tick.Finish(Seats.Of(1));
            }
        }
        if (tick.Frame % 10 == 0)
        {
            tick.Emit(tick.Frame);
        }
    }

    protected override void Start(ref Sums state, Setup setup) => state = First(setup);

    protected override void Step(ref Sums state, Tick<Pad> tick)
    {
        InStep?.Invoke(tick.Frame);
        Mix(ref state, tick);
    }
}

/// <summary>The same game, which keeps its own state.</summary>
internal sealed class OwnMixer : WorldGame<Pad>
{
    private Sums sums;

    public Sums Sums => sums;

    /// <summary>Is told the name of each callback.</summary>
    public Action<string>? Visit { get; set; }

    public override string Id => "mix";

    protected override void Start(Setup setup) => sums = Note(Mixer.First(setup));

    protected override void Step(Tick<Pad> tick) => Mixer.Mix(ref Note(this).sums, tick);

    protected override void Save(StateWriter writer) => writer.Write(Note(sums));

    protected override bool Load(ReadOnlySpan<byte> saved) => Note(MemoryMarshal.TryRead(saved, out sums));

    protected override Pad Merge(Pad earlier, Pad later) => Note(later);

    protected override Pad Repeat(Pad input) => Note(input);

    protected override Pad Predict(int seat, int ahead, Pad last) => Note(last);

    private T Note<T>(T value, [CallerMemberName] string callback = "")
    {
        Visit?.Invoke(callback);
        return value;
    }
}

/// <summary>Peers in virtual time, whose datagrams take three frames. It allocates nothing as it runs.</summary>
internal sealed class Network
{
    public static readonly InputScript<Pad> Bot = (seat, frame) => new Pad { Buttons = (byte)new Rng((ulong)((frame / 5 * 16) + seat)).Next(), Stick = (byte)seat };

    private readonly End[] ends;
    private long frames;

    public Network() => ends = new[] { new End(this, 0), new End(this, 1), new End(this, 2) };

    public Action<string>? Visit { get; set; }

    public TimeSpan Now => new TimeSpan(frames * TimeSpan.TicksPerSecond / 60);

    public static Address[] Door => new[] { new Address(0) };

    public Transport this[int peer] => Transport.Custom(ends[peer]);

    public void Run(int count, params Match<Pad>[] matches)
    {
        for (; count > 0; count--, frames++)
        {
            foreach (Match<Pad> match in matches)
            {
                match.UpdateWith(Now, Bot);
            }
        }
    }

    public void Until(Func<bool> isSo, Action frame)
    {
        for (int left = 2000; !isSo(); left--, frames++)
        {
            Expect.That(left > 0);
            frame();
        }
    }

    private sealed class End : ITransport
    {
        private const int Held = 256;
        private readonly Network network;
        private readonly ulong id;
        private readonly byte[] bytes = new byte[Held * 1200];
        private readonly Queue<(long Due, ulong From, int At, int Length)> letters = new(Held);
        private int sent;

        public End(Network network, ulong id) => (this.network, this.id) = (network, id);

        public int MaxDatagram => 1200;

        public bool IsSecure => false;

        public void Send(Address peer, ReadOnlySpan<byte> datagram)
        {
            network.Visit?.Invoke(nameof(Send));
            End to = network.ends[peer.Id];
            if (to.letters.Count < Held)
            {
                int at = to.sent++ % Held * MaxDatagram;
                datagram.CopyTo(to.bytes.AsSpan(at));
                to.letters.Enqueue((network.frames + 3, id, at, datagram.Length));
            }
        }

        public int Receive(out Address peer, Span<byte> buffer)
        {
            network.Visit?.Invoke(nameof(Receive));
            var letter = letters.Count > 0 && letters.Peek().Due <= network.frames ? letters.Dequeue() : default;
            bytes.AsSpan(letter.At, letter.Length).CopyTo(buffer);
            peer = new Address(letter.From);
            return letter.Length;
        }
    }
}

internal static class Expect
{
    public static void That(bool isSo, [CallerLineNumber] int line = 0) => Equal(isSo, true, line);

    public static void Equal<T>(T found, T wanted, [CallerLineNumber] int line = 0)
    {
        if (!EqualityComparer<T>.Default.Equals(found, wanted))
        {
            throw new InvalidProgramException($"line {line}: {found} is not {wanted}");
        }
    }

    public static T Throws<T>(string words, Action call, [CallerLineNumber] int line = 0) where T : Exception
    {
        try
        {
            call();
        }
        catch (T thrown) when (thrown.Message.Contains(words, StringComparison.Ordinal))
        {
            return thrown;
        }
        throw new InvalidProgramException($"line {line}: nothing was thrown");
    }
}
