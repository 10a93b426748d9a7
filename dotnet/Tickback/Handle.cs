#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace Tickback
{
    /// <summary>Owns one of the engine's objects. A call on it is <c>Leave(Native.call(Enter(), …))</c>.</summary>
    internal sealed unsafe class Handle : SafeHandle
    {
        private readonly Func<IntPtr, Result> free;
        private int busy;

        /// <summary>Takes what <paramref name="make"/> gives, and the bridge with it.</summary>
        public Handle(Bridge? bridge, Func<IntPtr, Result> free, Maker make) : base(IntPtr.Zero, true)
        {
            (Bridge, this.free) = (bridge, free);
            try
            {
                using var pins = new Pins();
                IntPtr made = default;
                Result result = make(pins, &made);
                SetHandle(made);
                bridge?.Rethrow();
                Native.Check(result);
            }
            catch
            {
                Dispose();
                bridge?.Dispose();
                throw;
            }
        }

        public delegate Result Maker(Pins pins, IntPtr* made);

        public delegate Result EffectCall(IntPtr owner, nuint index, TbBytes* effect);

        public Bridge? Bridge { get; }

        public override bool IsInvalid => handle == IntPtr.Zero;

        /// <summary>Returns the object's pointer, or that of a part which it owns.</summary>
        public IntPtr Enter(IntPtr part = default)
        {
            Bridge?.RefuseIfFaulted();
            // The count holds off a Dispose from a callback or another thread until the call is over.
            bool added = false;
            DangerousAddRef(ref added);
            if (Interlocked.Exchange(ref busy, 1) != 0)
            {
                DangerousRelease();
                throw new InvalidOperationException("It is busy: a callback or another thread has called it.");
            }
            return part == default ? handle : part;
        }

        /// <summary>Throws what a callback threw or the call's failure, and returns false for <see cref="Result.Done"/>.</summary>
        public bool Leave(Result result) => Native.Check(Pass(result));

        /// <summary>The same, but it leaves the call's failure to the caller.</summary>
        public Result Pass(Result result)
        {
            Volatile.Write(ref busy, 0);
            DangerousRelease();
            Bridge?.Rethrow();
            return result;
        }

        /// <summary>Makes a call that takes a text, on this or on a <paramref name="part"/> of it.</summary>
        public void WithText(string? text, Func<IntPtr, byte[]?, Result> call, IntPtr part = default)
        {
            byte[]? bytes = Native.Utf8(text);
            Leave(call(Enter(part), bytes));
        }

        /// <summary>Holds off its release, by the finalizer too, while what a call has pointed to is copied.</summary>
        public Held Hold() => new Held(this);

        /// <summary>All that a call gives for the indexes from 0 until it gives null.</summary>
        public List<T> All<T>(Func<nuint, T?> item) where T : class
        {
            using Held held = Hold();
            var all = new List<T>();
            while (item((nuint)all.Count) is { } next)
            {
                all.Add(next);
            }
            return all;
        }

        /// <summary>Gives a handler each effect that a call has, until there are no more or the handler disposes of this.</summary>
        public void RaiseEffects(EffectCall call, Action<Effect>? handler)
        {
            for (nuint index = 0; handler != null && !IsClosed; index++)
            {
                TbBytes bytes;
                Effect effect;
                using (Hold())
                {
                    if (!Leave(call(Enter(), index, &bytes)))
                    {
                        return;
                    }
                    effect = new Effect(bytes);
                }
                handler(effect);
            }
        }

        protected override bool ReleaseHandle()
        {
            // A match says goodbye through the game's transport as it goes.
            bool freed = free(handle) == Result.Ok;
            Bridge?.Dispose();
            return freed;
        }

        public readonly ref struct Held
        {
            private readonly Handle held;

            public Held(Handle held)
            {
                bool added = false;
                (this.held = held).DangerousAddRef(ref added);
            }

            public void Dispose() => held.DangerousRelease();
        }
    }
}
