#nullable enable

using static Tickback.Native;

namespace Tickback
{
    /// <summary>The faults that the lab generates.</summary>
    public enum Faults
    {
        /// <summary>Bad links, clocks and hitches, and spectators.</summary>
        Network = TB_FAULTS_NETWORK,
        /// <summary>Those, and outages, crashes, returns, newcomers and desyncs.</summary>
        Roster = TB_FAULTS_ROSTER,
        /// <summary>Either under a referee, with lagging and flooding clients.</summary>
        Referee = TB_FAULTS_REFEREE,
    }

    /// <summary>Checks for a game's own tests. With no script, the inputs are random bytes.</summary>
    public static unsafe class Checks
    {
        private delegate Result Check(TbGame* game, Bridge bridge, Pins pins);

        /// <summary>Plays with a rollback of every depth on every frame. It throws with the first frame and the bytes that do not repeat.</summary>
        public static void SyncTest<TInput>(Game<TInput> game, int frames = 1800, InputScript<TInput>? script = null, Config? config = null)
            where TInput : unmanaged => Run(game, script, (calls, bridge, pins) => tb_sync_test(calls, Trial(frames, config, bridge, pins)));

        /// <summary>Measures what the game costs to roll back, and says so in English. Run it in a release build.</summary>
        public static string Budget<TInput>(Game<TInput> game, int frames = 1800, InputScript<TInput>? script = null, Config? config = null)
            where TInput : unmanaged
        {
            using var kept = new Pins();
            TbBudget* budget = kept.Of(new[] { Sized<TbBudget>() });
            Run(game, script, (calls, bridge, pins) => tb_budget(calls, Trial(frames, config, bridge, pins), budget));
            return Text(budget->text);
        }

        /// <summary>Plays on two peers in virtual time, under the faults that a seed generates. It throws with the first check that fails.</summary>
        public static void Lab<TState, TInput>(Game<TState, TInput> game, Faults faults, ulong seed, InputScript<TInput>? script = null)
            where TState : unmanaged where TInput : unmanaged => Run(game, script, (calls, bridge, _) =>
            {
                TbLab lab = Sized<TbLab>();
                (lab.faults, lab.seed, lab.input) = ((uint)faults, seed, script == null ? default : Bridge.InputCall);
                lab.user = bridge.User;
                return tb_lab_play(calls, &lab);
            });

        private static TbTrial* Trial(int frames, Config? config, Bridge bridge, Pins pins)
        {
            TbTrial trial = Sized<TbTrial>();
            (trial.frames, trial.input) = (checked((uint)frames), bridge.Script == null ? default : Bridge.InputCall);
            trial.config = Config.Describe(config, pins);
            trial.user = bridge.User;
            return pins.Of(new[] { trial });
        }

        private static void Run(Game game, System.Delegate? script, Check check)
        {
            using var bridge = new Bridge(game) { Script = script };
            using var pins = new Pins();
            Result result = check(bridge.Describe(pins), bridge, pins);
            bridge.Rethrow();
            Native.Check(result);
        }
    }
}
