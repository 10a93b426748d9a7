#nullable enable

using System;
using System.Collections.Generic;

namespace Tickback
{
    /// <summary>Where a party stands.</summary>
    public readonly struct PartyStatus
    {
        internal unsafe PartyStatus(in TbPartyStatus it)
        {
            Phase = it.phase;
            Cause = it.cause;
            Id = it.id;
            Port = (int)it.port;
            IsOver = it.over;
            NextUpdate = Native.Time(it.next_update);
        }

        /// <summary>The part of its life that it is in.</summary>
        public PartyPhase Phase { get; }

        /// <summary>Why it ended, if it has.</summary>
        public Cause Cause { get; }

        /// <summary>This peer's id as a member.</summary>
        public uint Id { get; }

        /// <summary>The UDP port that is bound, or 0.</summary>
        public int Port { get; }

        /// <summary>Whether it has ended, and this peer has said all that it had to.</summary>
        public bool IsOver { get; }

        /// <summary>When the next update has work, for a loop that can sleep.</summary>
        public TimeSpan NextUpdate { get; }
    }

    /// <summary>One person in a party.</summary>
    public sealed class Member
    {
        internal unsafe Member(in TbMember it)
        {
            Id = it.id;
            Name = Native.Text(it.name);
            Loadout = it.secret ? null : Native.Span(it.loadout).ToArray();
            Place = it.place;
            Position = (int)it.position;
            Wins = (int)it.wins;
            IsReady = it.ready;
            IsAway = it.away;
            IsHost = it.host;
            IsLocal = it.local;
            Ping = Native.Time(it.ping);
        }

        /// <summary>The same on every machine, and after a return with its token.</summary>
        public uint Id { get; }

        /// <summary>What it typed: show it only as text.</summary>
        public string Name { get; }

        /// <summary>Null while it is secret, as with blind picks.</summary>
        public byte[]? Loadout { get; }

        /// <summary>Whether it plays, waits or watches.</summary>
        public Place Place { get; }

        /// <summary>Its seat, or how many are before it in the queue.</summary>
        public int Position { get; }

        /// <summary>Its wins in this set.</summary>
        public int Wins { get; }

        /// <summary>Whether it is ready for the next match.</summary>
        public bool IsReady { get; }

        /// <summary>Whether it is out of reach.</summary>
        public bool IsAway { get; }

        /// <summary>Whether it changes the settings, seats people and kicks.</summary>
        public bool IsHost { get; }

        /// <summary>Whether it is this peer.</summary>
        public bool IsLocal { get; }

        /// <summary>Its round trip to the party's host or referee.</summary>
        public TimeSpan Ping { get; }
    }

    /// <summary>A party's match that was played to its result.</summary>
    public sealed class Outcome
    {
        internal unsafe Outcome(in TbOutcome it)
        {
            Number = (int)it.number;
            Taken = new Seats(it.taken);
            Members = new ReadOnlySpan<uint>(it.members, (int)it.seats).ToArray();
            Names = Array.ConvertAll(new ReadOnlySpan<IntPtr>(it.names, (int)it.seats).ToArray(), name => Native.Text((byte*)name));
            Score = new ReadOnlySpan<int>(it.score, (int)it.seats).ToArray();
            Winners = new Seats(it.winners);
            SetWinners = new Seats(it.set_winners);
            Frames = (long)it.frames;
            Checksum = it.checksum;
        }

        /// <summary>How many the party had finished before it.</summary>
        public int Number { get; }

        /// <summary>The seats that had a player.</summary>
        public Seats Taken { get; }

        /// <summary>By seat, the players' ids.</summary>
        public IReadOnlyList<uint> Members { get; }

        /// <summary>Their names.</summary>
        public IReadOnlyList<string> Names { get; }

        /// <summary>Their wins in the set, with this match.</summary>
        public IReadOnlyList<int> Score { get; }

        /// <summary>The winners, as the game named them.</summary>
        public Seats Winners { get; }

        /// <summary>Those of the set, if this match decided it.</summary>
        public Seats SetWinners { get; }

        /// <summary>Its length.</summary>
        public long Frames { get; }

        /// <summary>That of its last state.</summary>
        public ulong Checksum { get; }
    }

    /// <summary>Something that happened in a party.</summary>
    public sealed class PartyEvent
    {
        internal unsafe PartyEvent(in TbPartyEvent it)
        {
            Kind = it.kind;
            Cause = it.cause;
            Member = it.member;
            Name = Native.Text(it.name);
            Text = Native.Text(it.text);
            Outcome = it.outcome == null ? null : new Outcome(*it.outcome);
        }

        /// <summary>What happened. Skip a kind that you do not know.</summary>
        public PartyEventKind Kind { get; }

        /// <summary>Why, for the kinds that have a cause.</summary>
        public Cause Cause { get; }

        /// <summary>The id of the member that it is about.</summary>
        public uint Member { get; }

        /// <summary>That member's name. Show it only as text.</summary>
        public string Name { get; }

        /// <summary>A line of chat, or the cause in English. Show it only as text.</summary>
        public string Text { get; }

        /// <summary>The result of a match that has finished.</summary>
        public Outcome? Outcome { get; }
    }
}
