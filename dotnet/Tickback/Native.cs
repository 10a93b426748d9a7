#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickback
{
    /// <summary>A call into the engine has failed.</summary>
    public sealed class TickbackException : Exception
    {
        internal TickbackException(Result code, string message) : base(message) => Code = code;

        /// <summary>The kind of failure.</summary>
        public Result Code { get; }
    }

    /// <summary>C's <c>bool</c> in a struct. With C#'s own, the struct would have to be copied for each call.</summary>
    internal readonly struct Flag
    {
        private readonly byte value;

        private Flag(bool isSet) => value = Native.Byte(isSet);

        public static implicit operator Flag(bool isSet) => new Flag(isSet);

        public static implicit operator bool(Flag flag) => flag.value != 0;
    }

    /// <summary>Turns values into C's, and back.</summary>
    internal static unsafe partial class Native
    {
        private const string Library = "tickback_c";
        private const long NanosecondsPerTick = 100;

        /// <summary>Throws for a failure, and returns false for <see cref="Result.Done"/>.</summary>
        internal static bool Check(Result result) =>
            result >= 0 ? result == Result.Ok : throw new TickbackException(result, Text(tb_error_message()));

        internal static T Sized<T>() where T : unmanaged
        {
            T value = default;
            *(nuint*)&value = (nuint)sizeof(T);
            return value;
        }

        internal static byte Byte(bool value) => value ? (byte)1 : (byte)0;

        internal static string Text(byte* text) => text == null || *text == 0 ? "" : Marshal.PtrToStringUTF8((IntPtr)text)!;

        internal static byte[]? Utf8(string? text) => text == null ? null
            : text.Contains('\0') ? throw new ArgumentException("A text cannot hold a zero character.", nameof(text))
            : Encoding.UTF8.GetBytes(text + '\0');

        internal static ReadOnlySpan<byte> Span(TbBytes bytes) => new ReadOnlySpan<byte>(bytes.data, (int)bytes.length);

        /// <summary>For <c>fixed</c>. Mono 6 lacks the method by which C# pins a read-only span itself.</summary>
        internal static ref T First<T>(ReadOnlySpan<T> items) => ref MemoryMarshal.GetReference(items);

        // It rounds up, so that a loop which sleeps until then finds its work due.
        internal static TimeSpan Time(ulong nanoseconds) =>
            new TimeSpan((long)(nanoseconds / NanosecondsPerTick) + (nanoseconds % NanosecondsPerTick > 0 ? 1 : 0));

        internal static ulong Nanoseconds(TimeSpan time) => checked((ulong)time.Ticks * NanosecondsPerTick);

        internal delegate Result TextWriter(byte* buffer, nuint capacity);

        internal static string? Written(TextWriter write)
        {
            byte* buffer = stackalloc byte[TB_TEXT_CAPACITY];
            return Check(write(buffer, TB_TEXT_CAPACITY)) ? Text(buffer) : null;
        }
    }

    /// <summary>Keeps arrays in place for the length of a call.</summary>
    internal sealed unsafe class Pins : IDisposable
    {
        private readonly List<GCHandle> pinned = new List<GCHandle>();

        public T* Of<T>(T[]? items) where T : unmanaged
        {
            if (items == null)
            {
                return null;
            }
            pinned.Add(GCHandle.Alloc(items, GCHandleType.Pinned));
            return (T*)pinned[^1].AddrOfPinnedObject();
        }

        public byte* Text(string? text) => Of(Native.Utf8(text));

        public TbBytes Bytes(ReadOnlySpan<byte> bytes) => new TbBytes { data = Of(bytes.ToArray()), length = (nuint)bytes.Length };

        public void Dispose() => pinned.ForEach(pin => pin.Free());
    }
}
