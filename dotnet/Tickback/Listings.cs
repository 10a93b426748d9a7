#nullable enable

namespace Tickback
{
    /// <summary>Where a room stands.</summary>
    public sealed class RoomStatus
    {
        internal unsafe RoomStatus(in TbRoomStatus it)
        {
            Phase = it.phase;
            Cause = it.cause;
            Text = Native.Text(it.text);
            Taken = (int)it.taken;
            Seats = (int)it.seats;
            Code = Native.Text(it.code);
            Link = Native.Text(it.link);
            HoldsParty = it.party;
        }

        /// <summary>What it waits for.</summary>
        public RoomPhase Phase { get; }

        /// <summary>Why it has failed, if it has.</summary>
        public Cause Cause { get; }

        /// <summary>What has gone wrong, in English.</summary>
        public string Text { get; }

        /// <summary>The seats that are taken, while it waits for players.</summary>
        public int Taken { get; }

        /// <summary>All its seats.</summary>
        public int Seats { get; }

        /// <summary>The code to share, once this peer is in. Keep it with the seat token.</summary>
        public string Code { get; }

        /// <summary>The same as a link.</summary>
        public string Link { get; }

        /// <summary>Whether it holds a party.</summary>
        public bool HoldsParty { get; }
    }

    /// <summary>A room that a lobby lists.</summary>
    public sealed class PublicRoom
    {
        internal unsafe PublicRoom(in TbPublicRoom it)
        {
            Code = Native.Text(it.code);
            Name = Native.Text(it.name);
            Mode = Native.Text(it.mode);
            Version = it.version;
            Taken = (int)it.taken;
            Seats = (int)it.seats;
            IsPlaying = it.playing;
        }

        /// <summary>The code to join or watch it by.</summary>
        public string Code { get; }

        /// <summary>What its creator typed: show it only as text.</summary>
        public string Name { get; }

        /// <summary>Likewise.</summary>
        public string Mode { get; }

        /// <summary>The game's version.</summary>
        public uint Version { get; }

        /// <summary>The seats that are taken.</summary>
        public int Taken { get; }

        /// <summary>All its seats.</summary>
        public int Seats { get; }

        /// <summary>Whether it has started, so that it can only be watched.</summary>
        public bool IsPlaying { get; }
    }

    /// <summary>A match on the local network, as its host describes it. Anyone there can claim anything.</summary>
    public sealed class FoundMatch
    {
        internal unsafe FoundMatch(in TbFound it)
        {
            Address = Native.Text(it.address_text);
            Game = Native.Text(it.game);
            Name = Native.Text(it.name);
            Version = it.version;
            Seats = (int)it.seats;
            FreeSeats = (int)it.free_seats;
            NeedsPassword = it.needs_password;
            HasStarted = it.started;
        }

        /// <summary>Where to join or watch it.</summary>
        public string Address { get; }

        /// <summary>The game's id.</summary>
        public string Game { get; }

        /// <summary>What its host typed: show it only as text.</summary>
        public string Name { get; }

        /// <summary>The game's version.</summary>
        public uint Version { get; }

        /// <summary>All its seats.</summary>
        public int Seats { get; }

        /// <summary>Those that are open.</summary>
        public int FreeSeats { get; }

        /// <summary>Whether it has one.</summary>
        public bool NeedsPassword { get; }

        /// <summary>Whether it has left its lobby.</summary>
        public bool HasStarted { get; }
    }
}
