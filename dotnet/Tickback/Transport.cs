#nullable enable

using System;

namespace Tickback
{
    /// <summary>Names a peer. Peers pass these on to each other, so one must mean the same on every machine.</summary>
    public readonly unsafe struct Address : IEquatable<Address>
    {
        private readonly ulong a, b, c, d;

        /// <summary>A custom transport's own name for a peer, such as a Steam id.</summary>
        public Address(ulong id) => (a, b, c, d) = (id, 0, 0, 0);

        /// <summary>The same, for a name of up to 32 bytes.</summary>
        public Address(ReadOnlySpan<byte> name)
        {
            Address made = default;
            name.CopyTo(new Span<byte>(&made, sizeof(Address)));
            this = made;
        }

        /// <summary>The number that it was made from. It may come from another peer, so expect any.</summary>
        public ulong Id => a;

        /// <summary>Whether they name the same peer.</summary>
        public static bool operator ==(Address left, Address right) => left.Equals(right);

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Address left, Address right) => !left.Equals(right);

        /// <summary>Every UDP address of a text such as "example.org:7000". For a name this may block.</summary>
        public static Address[] Resolve(string text)
        {
            Address* found = stackalloc Address[Native.TB_MAX_ADDRESSES];
            nuint count;
            Native.Check(Native.tb_udp_addresses(Native.Utf8(text), found, Native.TB_MAX_ADDRESSES, &count));
            return new ReadOnlySpan<Address>(found, (int)count).ToArray();
        }

        /// <summary>Writes its 32 bytes.</summary>
        public void CopyTo(Span<byte> bytes)
        {
            Address copy = this;
            new ReadOnlySpan<byte>(&copy, sizeof(Address)).CopyTo(bytes);
        }

        /// <inheritdoc/>
        public bool Equals(Address other) => (a, b, c, d) == (other.a, other.b, other.c, other.d);

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Address other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(a, b, c, d);
    }

    /// <summary>The game's own way of moving datagrams, such as Steam's. Neither call may block.</summary>
    public interface ITransport
    {
        /// <summary>The largest datagram that it carries, at least 256 and usually 1,200.</summary>
        int MaxDatagram { get; }

        /// <summary>Whether it already encrypts and authenticates.</summary>
        bool IsSecure { get; }

        /// <summary>Sends a datagram, or loses it.</summary>
        void Send(Address peer, ReadOnlySpan<byte> datagram);

        /// <summary>Copies the next waiting datagram, cut to fit, and returns its length. With none waiting it returns 0.</summary>
        int Receive(out Address peer, Span<byte> buffer);
    }

    /// <summary>What a match or a party runs over.</summary>
    public sealed unsafe class Transport
    {
        private readonly string? udp;
        private readonly ITransport? custom;

        private Transport(string? udp, ITransport? custom) => (this.udp, this.custom) = (udp, custom);

        /// <summary>A socket at an address such as "0.0.0.0:7000". Port 0 takes any that is free, and "[::]" serves both families.</summary>
        public static Transport Udp(string address) => new Transport(address ?? throw new ArgumentNullException(nameof(address)), null);

        /// <summary>The game's own.</summary>
        public static Transport Custom(ITransport transport) => new Transport(null, transport ?? throw new ArgumentNullException(nameof(transport)));

        internal static TbTransport* Describe(Transport? transport, Bridge bridge, Pins pins)
        {
            TbTransport it = Native.Sized<TbTransport>();
            it.udp = pins.Text(transport?.udp);
            if ((bridge.Transport = transport?.custom) is { } custom)
            {
                it.user = bridge.User;
                (it.send, it.receive, it.max_datagram, it.secure) = (Bridge.SendCall, Bridge.ReceiveCall, (nuint)custom.MaxDatagram, custom.IsSecure);
            }
            return transport == null ? null : pins.Of(new[] { it });
        }
    }

    /// <summary>A steady clock that starts at its first use. A game may give its updates any other.</summary>
    public static class Clock
    {
        /// <summary>The time.</summary>
        public static TimeSpan Now => Native.Time(Native.tb_now());

        /// <summary>Sleeps until then. On Windows it is not bound to the 15.6 ms steps of <c>Thread.Sleep</c>.</summary>
        public static void SleepUntil(TimeSpan moment) => Native.tb_sleep_until(Native.Nanoseconds(moment));
    }
}
