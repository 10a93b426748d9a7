#nullable enable

using System;
using static Tickback.Native;

namespace Tickback
{
    /// <summary>A moment of a training to go back to. It may outlast the training.</summary>
    public sealed class SaveSlot : IDisposable
    {
        internal SaveSlot(Handle handle) => Handle = handle;

        internal Handle Handle { get; }

        /// <summary>Frees it.</summary>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>A game with every seat at this machine, and with undo, redo and save slots. Step it once a frame.</summary>
    public sealed unsafe class Training<TInput> : IDisposable where TInput : unmanaged
    {
        private static readonly Handle.EffectCall Effects = tb_training_effect;
        private readonly Handle handle;

        /// <summary>Starts at frame 0. The config gives the seats, tick rate, seed, settings and every seat's loadout.</summary>
        public Training(Game<TInput> game, Config? config = null) =>
            handle = Opener.Open(tb_training_free, game, config, null, (calls, settings, _, made) => tb_training_open(calls, settings, made));

        /// <summary>Plays on from a frame of a replay.</summary>
        public Training(Game<TInput> game, string replayPath, long frame) => handle = Opener.Open(tb_training_free, game, null, null,
            (calls, _, _, made) => tb_training_take_over(calls, Utf8(replayPath), (ulong)Math.Max(frame, 0), made));

        /// <summary>Raised by <see cref="Step"/> for each effect of its frame.</summary>
        public event Action<Effect>? EffectPlayed;

        /// <summary>The frames that have been run.</summary>
        public long Frame => (long)RawStatus().frame;

        /// <summary>Who won, if there is a result. An undo takes it back.</summary>
        public Seats? Winners => RawStatus() is var status && status.finished ? new Seats(status.winners) : null;

        /// <summary>Runs one frame, with every seat's input, or with none neutral ones. After a result it does nothing.</summary>
        public void Step(ReadOnlySpan<TInput> inputs)
        {
            fixed (TInput* first = &First(inputs))
            {
                handle.Leave(tb_training_step(handle.Enter(), first, (nuint)inputs.Length * (nuint)sizeof(TInput)));
            }
            handle.RaiseEffects(Effects, EffectPlayed);
        }

        /// <summary>Sends a command on the next frame.</summary>
        public void SendCommand(int seat, ReadOnlySpan<byte> command)
        {
            byte sender = checked((byte)seat);
            fixed (byte* first = &First(command))
            {
                handle.Leave(tb_training_send_command(handle.Enter(), sender, first, (nuint)command.Length));
            }
        }

        /// <summary>Says which seats have a player from the next step on.</summary>
        public void SetPresent(Seats seats) => handle.Leave(tb_training_set_present(handle.Enter(), seats.Bits));

        /// <summary>Goes back by up to so many frames, or returns false if it cannot go back at all.</summary>
        public bool Undo(int frames) => handle.Leave(tb_training_undo(handle.Enter(), (uint)Math.Max(frames, 0)));

        /// <summary>Plays up to so many of the frames that were undone, or returns false if there are none.</summary>
        public bool Redo(int frames) => handle.Leave(tb_training_redo(handle.Enter(), (uint)Math.Max(frames, 0)));

        /// <summary>Saves this moment.</summary>
        public SaveSlot Save() => new SaveSlot(new Handle(null, tb_save_slot_free, (_, made) => handle.Pass(tb_training_save(handle.Enter(), made))));

        /// <summary>Goes to a saved moment, and starts the history afresh there.</summary>
        public void Load(SaveSlot slot)
        {
            IntPtr saved = slot.Handle.Enter();
            try
            {
                handle.Leave(tb_training_load(handle.Enter(), saved));
            }
            finally
            {
                slot.Handle.Leave(Result.Ok);
            }
        }

        /// <summary>Records from here on to a new file. Frames that are undone do not show in it.</summary>
        public void Record(string path) => handle.WithText(path, tb_training_record);

        /// <summary>Closes the recording, and waits until it is written.</summary>
        public void StopRecording() => handle.Leave(tb_training_stop_recording(handle.Enter()));

        /// <summary>A copy of the state of a <see cref="Game{TState, TInput}"/>.</summary>
        public TState GetState<TState>() where TState : unmanaged
        {
            using Handle.Held held = handle.Hold();
            return handle.Bridge!.Game.Copy(RawStatus().state, out TState state) ? state : default;
        }

        /// <summary>Closes any recording, and frees it.</summary>
        public void Dispose() => handle.Dispose();

        private TbTrainingStatus RawStatus()
        {
            TbTrainingStatus status = Sized<TbTrainingStatus>();
            handle.Leave(tb_training_status(handle.Enter(), &status));
            return status;
        }
    }
}
