#nullable enable

using System;

namespace Tickback
{
    /// <summary>What all peers agree on before frame 0. It comes from the host: expect 1 to 16 seats, and any bytes.</summary>
    public readonly unsafe ref struct Setup
    {
        private readonly TbSetup* setup;

        internal Setup(TbSetup* setup) => this.setup = setup;

        /// <summary>For the game's <see cref="Rng"/>. A rematch gets a new one.</summary>
        public ulong Seed => setup->seed;

        /// <summary>Frames a second, to the nearest whole number.</summary>
        public int TickRate => (int)setup->tick_rate;

        /// <summary>The number of seats, open ones included.</summary>
        public int Seats => (int)setup->seats;

        /// <summary>The host's own bytes: stage, mode, rules.</summary>
        public ReadOnlySpan<byte> Settings => Native.Span(setup->settings);

        /// <summary>A seat's own bytes. They are empty for a seat that the match lacks.</summary>
        public ReadOnlySpan<byte> Loadout(int seat) => (uint)seat < setup->seats ? Native.Span(setup->loadouts[seat]) : default;
    }

    /// <summary>One frame's inputs, and the place for its effects and result. It does not say which inputs are guesses.</summary>
    public readonly unsafe ref struct Tick<TInput> where TInput : unmanaged
    {
        private readonly TbTick* tick;

        internal Tick(TbTick* tick) => this.tick = tick;

        /// <summary>The frame being run, from 0.</summary>
        public long Frame => (long)tick->frame;

        /// <summary>Every seat's input. The host chooses how many seats there are, and an empty one has the neutral input.</summary>
        public ReadOnlySpan<TInput> Inputs => new ReadOnlySpan<TInput>(tick->inputs.data, (int)tick->seats);

        /// <summary>One seat's input. For a seat that the match lacks it is zeros.</summary>
        public TInput this[int seat] => (uint)seat < tick->seats ? ((TInput*)tick->inputs.data)[seat] : default;

        /// <summary>The seats that have a player on this frame.</summary>
        public Seats Present => new Seats(tick->present);

        /// <summary>The seats whose players give up on this frame. A forfeit that rests on this never has two winners.</summary>
        public Seats Resigned
        {
            get
            {
                ushort seats;
                Native.Check(Native.tb_tick_resigned(tick, &seats));
                return new Seats(seats);
            }
        }

        /// <summary>A hint that this frame has not been run before. The state must not depend on it.</summary>
        public bool IsFirstRun => HasHint(Native.TB_HINT_FIRST_RUN);

        /// <summary>A hint that this is the last frame before the state is drawn. The state must not depend on it.</summary>
        public bool IsShown => HasHint(Native.TB_HINT_SHOWN);

        /// <summary>How many commands this frame has.</summary>
        public int CommandCount => (int)tick->command_count;

        /// <summary>One of them, by seat and then in the order sent. The bytes come from a player: check them.</summary>
        public ReadOnlySpan<byte> Command(int index, out int seat)
        {
            TbCommand command = (uint)index < tick->command_count ? tick->commands[index] : throw new ArgumentOutOfRangeException(nameof(index));
            seat = command.seat;
            return Native.Span(command.bytes);
        }

        /// <summary>The loadout of a player who has just come late, or back. It is empty on all other frames.</summary>
        public ReadOnlySpan<byte> NewLoadout(int seat)
        {
            TbBytes loadout;
            Native.Check(Native.tb_tick_loadout(tick, checked((byte)seat), &loadout));
            return Native.Span(loadout);
        }

        /// <summary>Shows a sound or a spark of up to 64 bytes. It comes as an event once, however often the frame is run.</summary>
        public void Emit<TEffect>(TEffect effect) where TEffect : unmanaged =>
            Native.Check(Native.tb_tick_emit(tick, &effect, Plain<TEffect>.Size));

        /// <summary>Shows an effect that a key names. It comes once even if a rollback changes it, or moves it by up to 8 frames.</summary>
        public void Emit<TEffect>(ulong key, TEffect effect) where TEffect : unmanaged =>
            Native.Check(Native.tb_tick_emit_keyed(tick, key, &effect, Plain<TEffect>.Size));

        /// <summary>Makes this frame the last of the match. No winners means a draw.</summary>
        public void Finish(Seats winners) => Native.Check(Native.tb_tick_finish(tick, winners.Bits));

        private bool HasHint(uint hint)
        {
            uint hints;
            Native.Check(Native.tb_tick_hints(tick, &hints));
            return (hints & hint) != 0;
        }
    }

    /// <summary>Where a <see cref="WorldGame{TInput}"/> puts its state.</summary>
    public readonly unsafe ref struct StateWriter
    {
        private readonly IntPtr writer;

        internal StateWriter(IntPtr writer) => this.writer = writer;

        /// <summary>Appends a struct with no padding.</summary>
        public void Write<T>(T value) where T : unmanaged => Native.Check(Native.tb_write(writer, &value, Plain<T>.Size));

        /// <summary>Appends bytes, or other structs with no padding. It does not write how many there are.</summary>
        public void WriteAll<T>(ReadOnlySpan<T> values) where T : unmanaged
        {
            fixed (T* first = &Native.First(values))
            {
                Native.Check(Native.tb_write(writer, first, Plain<T>.Size * (nuint)values.Length));
            }
        }
    }
}
