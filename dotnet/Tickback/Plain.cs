#nullable enable

using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Tickback
{
    /// <summary>A struct whose equal values are equal bytes, as those of an input, a state or an effect must be.</summary>
    internal static unsafe class Plain<T> where T : unmanaged
    {
        private static readonly bool IsPacked = Filled(typeof(T)) >= sizeof(T);

        /// <summary>Its size. It throws for a struct with padding, which may hold anything.</summary>
        public static nuint Size => IsPacked ? (nuint)sizeof(T) : throw new ArgumentException(
            $"{typeof(T).Name} has padding or a pointer. Order its fields from large to small, and fill the end, or set Pack = 1.");

        /// <summary>The bytes that a type's fields fill.</summary>
        private static int Filled(Type type) => Type.GetTypeCode(type) switch
        {
            TypeCode.Boolean or TypeCode.Byte or TypeCode.SByte => 1,
            TypeCode.Char or TypeCode.Int16 or TypeCode.UInt16 => 2,
            TypeCode.Int32 or TypeCode.UInt32 or TypeCode.Single => 4,
            TypeCode.Int64 or TypeCode.UInt64 or TypeCode.Double => 8,
            _ when type.IsPointer || type.IsPrimitive => 0,
            _ => Repeats(type) * type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic).Sum(Filled),
        };

        private static int Filled(FieldInfo field) => field.GetCustomAttribute<FixedBufferAttribute>() is { } buffer
            ? buffer.Length * Filled(buffer.ElementType)
            : Filled(field.FieldType);

        private static int Repeats(Type type) =>
#if NET
            type.GetCustomAttribute<InlineArrayAttribute>()?.Length ??
#endif
            1;
    }
}
