using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Tickback;

internal static class Mistakes
{
    public static void AnExceptionFromAnyCallbackComesOutOfItsCall()
    {
        foreach (string callback in new[] { "Start", "Step", "Save", "Load", "Merge", "Repeat", "Predict", "Send", "Receive" })
        {
            var (network, game, oops) = (new Network(), new OwnMixer(), new FormatException(callback));
            using var host = Match.Host(new Mixer(), network[0]);
            using var guest = Match.Join(game, Network.Door, null, network[1]);
            void Visit(string name) => _ = name == callback ? throw oops : 0;
            game.Visit = Visit;
            var thrown = Expect.Throws<FormatException>(callback, () => network.Until(() => false, () =>
            {
                network.Visit = null;
                host.UpdateWith(network.Now, Network.Bot);
                network.Visit = Visit;
                guest.Update(network.Now, default(Pad));
                guest.Update(network.Now, default(Pad));
                guest.Update(network.Now + TimeSpan.FromMilliseconds(1), default(Pad));
            }));
            network.Visit = null;
            Expect.That(thrown == oops && thrown.StackTrace!.Contains("Visit", StringComparison.Ordinal));
            Expect.That(Expect.Throws<InvalidOperationException>("only be disposed", guest.Leave).InnerException == oops);
        }
        Expect.Throws<FormatException>("bot", () => Checks.SyncTest(new Mixer(), 5, (_, _) => throw new FormatException("bot")));
    }

    public static void ACallbackCannotUseOrFreeItsMatch()
    {
        var game = new Mixer();
        var match = Match.Offline(game);
        game.InStep = _ =>
        {
            Expect.Throws<InvalidOperationException>("busy", match.Leave);
            match.Dispose();
        };
        match.UpdateWith(TimeSpan.Zero, Network.Bot);
        Expect.Throws<ObjectDisposedException>("", match.Leave);
    }

    public static void AMatchThatIsForgottenLetsGoOfItsGame()
    {
        WeakReference[] games = Enumerable.Range(0, 20).Select(_ => Forget()).ToArray();
        for (int round = 0; round < 3; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        // Mono takes any number on the stack for a reference, which may keep a few.
        Expect.That(games.Count(game => game.IsAlive) < 5);
    }

    public static void WrongArgumentsAreNamed()
    {
        Expect.Throws<TickbackException>("`seats`", () => Match.Offline(new Mixer(), new Config { Seats = -1 }));
        Expect.Throws<TickbackException>("tick_rate", () => Match.Offline(new Mixer(), new Config { TickRate = double.NaN }));
        Expect.Throws<ArgumentException>("zero", () => Match.Offline(new Mixer(), new Config { Password = "a\0b" }));
        Expect.Throws<TickbackException>("nowhere", () => Match.Host(new Mixer(), Transport.Udp("nowhere")));
        Expect.Throws<TickbackException>("missing", () => new Replay<Pad>(new Mixer(), "missing").Dispose());
        Expect.Throws<ArgumentException>("Gappy has padding", () => Match.Offline(new Any<Gappy>()));
        Expect.Throws<ArgumentException>("IntPtr has padding or a pointer", () => Match.Offline(new Any<IntPtr>()));
        Match.Offline(new Any<Tight>()).Dispose();

        using var match = Match.Offline(new Mixer(), new Config { TickRate = 60.0988 });
        Expect.Throws<TickbackException>("2 inputs", () => match.Update(TimeSpan.Zero, default(Pad)));
        Expect.Throws<InvalidOperationException>("keeps no Pad", () => match.TryGetState(out Pad _));
        match.EffectPlayed += effect => effect.As<byte>();
        Expect.Throws<InvalidCastException>("8 bytes", () => match.Tick(TimeSpan.Zero, new Pad[2]));
        Expect.That(match.Tick(TimeSpan.Zero, new Pad[2]).Advanced);
    }

#if !NET
    /// <summary>IL2CPP can make a function pointer only for a static method of a type that is not generic, with this mark.</summary>
    public static void EveryCallbackIsFitForAheadOfTimeCompilers()
    {
        const System.Reflection.BindingFlags Hidden = System.Reflection.BindingFlags.NonPublic | System.Reflection.BindingFlags.Static;
        Match.Offline(new Mixer()).Dispose();
        var kept = (System.Collections.Generic.List<Delegate>)typeof(Game).Assembly.GetType("Tickback.Bridge").GetField("Kept", Hidden).GetValue(null);
        Expect.That(kept.Count > 10);
        foreach (Delegate callback in kept)
        {
            var mark = callback.Method.CustomAttributes.Single(it => it.AttributeType.FullName == "AOT.MonoPInvokeCallbackAttribute");
            Expect.That(callback.Method.IsStatic && !callback.Method.DeclaringType.IsGenericType);
            Expect.Equal(mark.ConstructorArguments[0].Value, callback.GetType());
        }
    }
#endif

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference Forget()
    {
        var game = new Mixer();
        Match.Host(game, new Network()[0]).Poll(TimeSpan.Zero);
        return new WeakReference(game);
    }

    [StructLayout(LayoutKind.Sequential)]
    private struct Gappy
    {
        public byte Small;
        public Fx Large;
    }

    [StructLayout(LayoutKind.Sequential)]
    private unsafe struct Tight
    {
        public FxVec2 Place;
        public Phase Phase;
        public char Letter;
        public fixed bool Flags[2];
    }

    private sealed class Any<TState> : Game<TState, byte> where TState : unmanaged
    {
        public override string Id => "any";

        protected override void Start(ref TState state, Setup setup) { }

        protected override void Step(ref TState state, Tick<byte> tick) { }
    }
}
