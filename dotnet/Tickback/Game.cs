#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Tickback
{
    /// <summary>Gives a seat's input for a frame, as a bot or a test does. It may be asked about a frame more than once.</summary>
    public delegate TInput InputScript<TInput>(int seat, long frame) where TInput : unmanaged;

    /// <summary>A deterministic simulation. Derive from <see cref="Game{TState, TInput}"/> or <see cref="WorldGame{TInput}"/>.</summary>
    public abstract unsafe class Game
    {
        private protected Game() { }

        /// <summary>The game's name, up to 64 bytes. Peers and replays with another one are refused.</summary>
        public abstract string Id { get; }

        /// <summary>Raise it whenever the same inputs give another result.</summary>
        public virtual uint Version => 0;

        /// <summary>The struct that the engine keeps, if it keeps one.</summary>
        private protected virtual Type? StateType => null;

        /// <summary>Copies a state of the engine's, if there is one.</summary>
        internal bool Copy<TState>(void* kept, out TState state) where TState : unmanaged
        {
            if (typeof(TState) != StateType)
            {
                throw new InvalidOperationException($"The engine keeps no {typeof(TState).Name} for {GetType().Name}.");
            }
            state = kept == null ? default : *(TState*)kept;
            return kept != null;
        }

        internal abstract TbGame Describe(Pins pins);
        internal abstract void OnStart(void* state, Setup setup);
        internal abstract void OnStep(void* state, TbTick* tick);
        internal abstract bool OnValidate(void* state);
        internal virtual void OnSave(StateWriter writer) { }
        internal virtual bool OnLoad(ReadOnlySpan<byte> saved) => false;
        internal abstract void OnMerge(void* earlier, void* later);
        internal abstract void OnRepeat(void* input);
        internal abstract void OnPredict(int seat, int ahead, void* input);
        internal abstract bool OnPermitsInput(int seat, void* input);
        internal abstract bool OnPermitsCommand(int seat, ReadOnlySpan<byte> command);
        internal abstract void OnScript(Delegate script, int seat, long frame, void* input);
    }

    /// <summary>What all games with this input have. An input is a struct of up to 256 bytes, with no padding.</summary>
    public abstract unsafe class Game<TInput> : Game where TInput : unmanaged
    {
        private protected Game() { }

        /// <summary>The input of a player who touches nothing, and of an empty seat.</summary>
        protected virtual TInput Neutral => default;

        /// <summary>Joins two samples for the same frame. Or the buttons together, to keep a short tap.</summary>
        protected virtual TInput Merge(TInput earlier, TInput later) => later;

        /// <summary>What an input is on the further frames that it has to fill. Clear what must be played once.</summary>
        protected virtual TInput Repeat(TInput input) => input;

        /// <summary>The guess for so many frames after a seat's last real input, which has been repeated.</summary>
        protected virtual TInput Predict(int seat, int ahead, TInput last) => last;

        /// <summary>Whether a referee plays this input.</summary>
        protected virtual bool PermitsInput(int seat, TInput input) => true;

        /// <summary>Whether a referee passes this command on.</summary>
        protected virtual bool PermitsCommand(int seat, ReadOnlySpan<byte> command) => true;

        internal override TbGame Describe(Pins pins)
        {
            // These three would be called on every frame, so they are left out unless the game has its own.
            static IntPtr IfOverridden(Delegate method, IntPtr call) => method.Method.DeclaringType == typeof(Game<TInput>) ? default : call;
            TbGame game = Native.Sized<TbGame>();
            (game.version, game.input_size) = (Version, Plain<TInput>.Size);
            game.id = pins.Text(Id);
            game.neutral = pins.Bytes(MemoryMarshal.AsBytes<TInput>(new[] { Neutral }));
            (game.start, game.step, game.validate) = (Bridge.StartCall, Bridge.StepCall, Bridge.ValidateCall);
            (game.permits_input, game.permits_command) = (Bridge.PermitsInputCall, Bridge.PermitsCommandCall);
            game.merge = IfOverridden(new Func<TInput, TInput, TInput>(Merge), Bridge.MergeCall);
            game.repeat = IfOverridden(new Func<TInput, TInput>(Repeat), Bridge.RepeatCall);
            game.predict = IfOverridden(new Func<int, int, TInput, TInput>(Predict), Bridge.PredictCall);
            return game;
        }

        internal sealed override void OnMerge(void* earlier, void* later) => *(TInput*)later = Merge(*(TInput*)earlier, *(TInput*)later);
        internal sealed override void OnRepeat(void* input) => *(TInput*)input = Repeat(*(TInput*)input);
        internal sealed override void OnPredict(int seat, int ahead, void* input) => *(TInput*)input = Predict(seat, ahead, *(TInput*)input);
        internal sealed override bool OnPermitsInput(int seat, void* input) => PermitsInput(seat, *(TInput*)input);
        internal sealed override bool OnPermitsCommand(int seat, ReadOnlySpan<byte> command) => PermitsCommand(seat, command);
        internal sealed override void OnScript(Delegate script, int seat, long frame, void* input) =>
            *(TInput*)input = ((InputScript<TInput>)script)(seat, frame);
    }

    /// <summary>A game whose state is a struct with no padding, which the engine keeps, copies and hashes.</summary>
    public abstract unsafe class Game<TState, TInput> : Game<TInput> where TState : unmanaged where TInput : unmanaged
    {
        private protected sealed override Type StateType => typeof(TState);

        /// <summary>Makes the state at frame 0, which starts as zeros.</summary>
        protected abstract void Start(ref TState state, Setup setup);

        /// <summary>Runs one frame. The result may depend on the state, the tick and constant data, and on nothing else.</summary>
        protected abstract void Step(ref TState state, Tick<TInput> tick);

        /// <summary>Checks a state from another peer or a file. Refuse any on which a frame would throw.</summary>
        protected virtual bool Validate(in TState state) => true;

        internal sealed override TbGame Describe(Pins pins)
        {
            TbGame game = base.Describe(pins);
            game.state_size = Plain<TState>.Size;
            return game;
        }

        internal sealed override void OnStart(void* state, Setup setup) => Start(ref *(TState*)state, setup);
        internal sealed override void OnStep(void* state, TbTick* tick) => Step(ref *(TState*)state, new Tick<TInput>(tick));
        internal sealed override bool OnValidate(void* state) => Validate(in *(TState*)state);
    }

    /// <summary>
    /// A game that keeps its own state, in objects of any kind. After each update that is the state to draw. Give each
    /// match, replay and check that runs at the same time an instance of its own.
    /// </summary>
    public abstract unsafe class WorldGame<TInput> : Game<TInput> where TInput : unmanaged
    {
        /// <summary>Puts the state at frame 0. It is called again for a rematch.</summary>
        protected abstract void Start(Setup setup);

        /// <summary>Runs one frame. The result may depend on the state, the tick and constant data, and on nothing else.</summary>
        protected abstract void Step(Tick<TInput> tick);

        /// <summary>Writes everything that a frame can read or write, up to 64 MiB. It must change nothing.</summary>
        protected abstract void Save(StateWriter writer);

        /// <summary>Becomes what was saved. The bytes may come from another machine: return false to refuse them.</summary>
        protected abstract bool Load(ReadOnlySpan<byte> saved);

        internal sealed override TbGame Describe(Pins pins)
        {
            TbGame game = base.Describe(pins);
            (game.save, game.load) = (Bridge.SaveCall, Bridge.LoadCall);
            return game;
        }

        internal sealed override void OnStart(void* state, Setup setup) => Start(setup);
        internal sealed override void OnStep(void* state, TbTick* tick) => Step(new Tick<TInput>(tick));
        internal sealed override bool OnValidate(void* state) => true;
        internal sealed override void OnSave(StateWriter writer) => Save(writer);
        internal sealed override bool OnLoad(ReadOnlySpan<byte> saved) => Load(saved);
    }
}
