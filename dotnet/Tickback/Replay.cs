#nullable enable

using System;
using static Tickback.Native;

namespace Tickback
{
    /// <summary>A game at some frame of a recording. It has no clock: step it as often as the speed asks for.</summary>
    public sealed unsafe class Replay<TInput> : IDisposable where TInput : unmanaged
    {
        private static readonly Handle.EffectCall Effects = tb_replay_effect;
        private readonly Handle handle;

        /// <summary>Opens a replay at its start. One that was cut short opens as far as it goes.</summary>
        public Replay(Game<TInput> game, string path) =>
            handle = Opener.Open(tb_replay_free, game, null, null, (calls, _, _, made) => tb_replay_open(calls, Utf8(path), made));

        /// <summary>Raised by <see cref="Step"/> for each effect of its frame.</summary>
        public event Action<Effect>? EffectPlayed;

        /// <summary>Where it stands.</summary>
        public ReplayStatus Status => new ReplayStatus(RawStatus());

        /// <summary>Moves on by one frame, or returns false at the end.</summary>
        public bool Step()
        {
            bool moved = handle.Leave(tb_replay_step(handle.Enter()));
            handle.RaiseEffects(Effects, moved ? EffectPlayed : null);
            return moved;
        }

        /// <summary>Goes to a frame, or to the nearest before it that the replay has.</summary>
        public void Seek(long frame) => handle.Leave(tb_replay_seek(handle.Enter(), (ulong)Math.Max(frame, 0)));

        /// <summary>Runs the whole replay against its checksums, and stays at its end. A failure names the frames.</summary>
        public void Verify() => handle.Leave(tb_replay_verify(handle.Enter()));

        /// <summary>A copy of the state of a <see cref="Game{TState, TInput}"/>.</summary>
        public TState GetState<TState>() where TState : unmanaged
        {
            using Handle.Held held = handle.Hold();
            return handle.Bridge!.Game.Copy(RawStatus().state, out TState state) ? state : default;
        }

        /// <summary>The input that a seat played on a frame, if the replay has it.</summary>
        public TInput? GetInput(int seat, long frame)
        {
            var (place, input) = (checked((byte)seat), default(TInput));
            return handle.Leave(tb_replay_input(handle.Enter(), place, (ulong)frame, &input, (nuint)sizeof(TInput))) ? input : null;
        }

        /// <summary>The name of a seat's player, in a party's replay. Show it only as text.</summary>
        public string? GetName(int seat)
        {
            byte place = checked((byte)seat);
            return Written((buffer, capacity) => handle.Pass(tb_replay_name(handle.Enter(), place, buffer, capacity)));
        }

        /// <summary>The checksum of the state.</summary>
        public ulong Checksum()
        {
            ulong checksum;
            handle.Leave(tb_replay_checksum(handle.Enter(), &checksum));
            return checksum;
        }

        /// <summary>Frees it.</summary>
        public void Dispose() => handle.Dispose();

        private TbReplayStatus RawStatus()
        {
            TbReplayStatus status = Sized<TbReplayStatus>();
            handle.Leave(tb_replay_status(handle.Enter(), &status));
            return status;
        }
    }
}
