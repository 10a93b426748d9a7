#nullable enable

using System;
using System.Collections.Generic;
using static Tickback.Native;

namespace Tickback
{
    /// <summary>Who goes to the back of a party's queue after a set.</summary>
    public enum Rotation
    {
        /// <summary>Nobody.</summary>
        Fixed = TB_ROTATION_FIXED,
        /// <summary>Its losers.</summary>
        WinnerStays = TB_ROTATION_WINNER_STAYS,
        /// <summary>Its winners.</summary>
        LoserStays = TB_ROTATION_LOSER_STAYS,
        /// <summary>All its players.</summary>
        InTurn = TB_ROTATION_IN_TURN,
    }

    /// <summary>What a party's host decides between matches, and every member sees.</summary>
    public sealed unsafe class PartySettings
    {
        internal PartySettings(in TbPartySettings it)
        {
            (Seats, StartWith, Game) = ((int)it.seats, it.start_with > 0 ? (int?)it.start_with : null, Span(it.game).ToArray());
            (Rotation, FirstTo) = ((Rotation)it.rotation, (int)it.first_to);
            (ChallengerLosesDraws, BlindPicks, HasHost) = (it.challenger_loses_draws, it.blind_picks, it.has_host);
        }

        /// <summary>Seats in a match. A member takes one.</summary>
        public int Seats { get; set; }

        /// <summary>A match may start once this many are taken. With null, all.</summary>
        public int? StartWith { get; set; }

        /// <summary><see cref="Setup.Settings"/>, up to 4,096 bytes.</summary>
        public ReadOnlyMemory<byte> Game { get; set; }

        /// <summary>Who gives up a seat after a set.</summary>
        public Rotation Rotation { get; set; }

        /// <summary>The wins that decide a set, from 1 to 99.</summary>
        public int FirstTo { get; set; }

        /// <summary>Whether a match with no winners counts for the player who has been seated longest.</summary>
        public bool ChallengerLosesDraws { get; set; }

        /// <summary>Whether loadouts stay secret until every player's is fixed.</summary>
        public bool BlindPicks { get; set; }

        /// <summary>Under a referee, whether the member who has been there longest is the host.</summary>
        public bool HasHost { get; set; }

        internal TbPartySettings Describe(Pins pins)
        {
            TbPartySettings it = Sized<TbPartySettings>();
            (it.seats, it.start_with, it.game) = ((uint)Seats, (uint)(StartWith ?? 0), pins.Bytes(Game.Span));
            (it.rotation, it.first_to) = ((uint)Rotation, (uint)FirstTo);
            (it.challenger_loses_draws, it.blind_picks, it.has_host) = (ChallengerLosesDraws, BlindPicks, HasHost);
            return it;
        }
    }

    /// <summary>One peer's place among up to 64 who stay linked before, during and after their matches.</summary>
    public sealed unsafe class Party<TInput> : IDisposable where TInput : unmanaged
    {
        private readonly Handle handle;

        internal Party(Handle handle) => this.handle = handle;

        /// <summary>People, chat and results. It is raised at the end of an update, before the match's own events.</summary>
        public event Action<PartyEvent>? Happened;

        /// <summary>The match that this peer plays or watches, or null before the first. The same object stands for each that follows.</summary>
        public Match<TInput>? Current { get; private set; }

        /// <summary>Where it stands.</summary>
        public PartyStatus Status => new PartyStatus(RawStatus());

        /// <summary>Does all that is due, in the party and in its match. Call it once a display frame.</summary>
        public void Update(TimeSpan now, TInput input)
        {
            ulong moment = Nanoseconds(now);
            handle.Leave(tb_party_update(handle.Enter(), moment, &input, (nuint)sizeof(TInput)));
            RaiseEvents();
            Current?.RaiseEvents();
        }

        /// <summary>Does all that is due in the party. Update <see cref="Current"/> right after, in any way and with the same clock.</summary>
        public void Poll(TimeSpan now)
        {
            ulong moment = Nanoseconds(now);
            handle.Leave(tb_party_poll(handle.Enter(), moment));
            RaiseEvents();
        }

        /// <summary>Its people, in the order in which they came.</summary>
        public IReadOnlyList<Member> GetMembers() => handle.All(index =>
        {
            TbMember it = Sized<TbMember>();
            return handle.Leave(tb_party_member(handle.Enter(), index, &it)) ? new Member(it) : null;
        });

        /// <summary>Its last 100 results, oldest first.</summary>
        public IReadOnlyList<Outcome> GetOutcomes() => handle.All(index =>
        {
            TbOutcome it = Sized<TbOutcome>();
            return handle.Leave(tb_party_outcome(handle.Enter(), index, &it)) ? new Outcome(it) : null;
        });

        /// <summary>The addresses that lead to it. Keep them with the seat token, since the host may leave.</summary>
        public Address[] GetAddresses()
        {
            var all = new List<Address>();
            for (Address it; handle.Leave(tb_party_address(handle.Enter(), (nuint)all.Count, &it));)
            {
                all.Add(it);
            }
            return all.ToArray();
        }

        /// <summary>A copy of its settings, or null until this peer is in.</summary>
        public PartySettings? GetSettings()
        {
            using Handle.Held held = handle.Hold();
            TbPartySettings it = Sized<TbPartySettings>();
            return handle.Leave(tb_party_settings(handle.Enter(), &it)) ? new PartySettings(it) : null;
        }

        /// <summary>Changes them between matches, which clears everyone's ready and the score. Only the host or referee can.</summary>
        public void SetSettings(PartySettings settings)
        {
            using var pins = new Pins();
            TbPartySettings it = settings.Describe(pins);
            handle.Leave(tb_party_set_settings(handle.Enter(), &it));
        }

        /// <summary>Says that this peer is ready for the next match, or takes that back.</summary>
        public void SetReady(bool ready) => handle.Leave(tb_party_set_ready(handle.Enter(), Byte(ready)));

        /// <summary>Sets this peer's loadout for its next match, of up to 256 bytes. A change takes its ready back.</summary>
        public void SetLoadout(ReadOnlySpan<byte> loadout)
        {
            fixed (byte* first = &First(loadout))
            {
                handle.Leave(tb_party_set_loadout(handle.Enter(), first, (nuint)loadout.Length));
            }
        }

        /// <summary>Joins the back of the queue, or gives up this peer's seat or place in it.</summary>
        public void SetPlaying(bool playing) => handle.Leave(tb_party_set_playing(handle.Enter(), Byte(playing)));

        /// <summary>Asks for a rematch, or withdraws that.</summary>
        public void RequestRematch(bool wanted) => handle.Leave(tb_party_request_rematch(handle.Enter(), Byte(wanted)));

        /// <summary>Turns a rematch down, which takes everyone back to the lobby.</summary>
        public void DeclineRematch() => handle.Leave(tb_party_decline_rematch(handle.Enter()));

        /// <summary>Says one line of up to 256 bytes to all members. A member may say one a second, and five at once.</summary>
        public void Say(string line) => handle.WithText(line, tb_party_say);

        /// <summary>Gives a member a seat between matches, or with null makes it a spectator. Only the host or referee can.</summary>
        public void Seat(uint member, int? seat)
        {
            byte place = checked((byte)(seat ?? TB_NO_SEAT));
            handle.Leave(tb_party_seat(handle.Enter(), member, place));
        }

        /// <summary>Removes another member, and bans its token. Only the host or referee can.</summary>
        public void Kick(uint member) => handle.Leave(tb_party_kick(handle.Enter(), member));

        /// <summary>Abandons the match that is on. Only the host or referee can.</summary>
        public void StopMatch() => handle.Leave(tb_party_stop_match(handle.Enter()));

        /// <summary>Records each match that opens from now on, to the new file that is named for its <see cref="Outcome.Number"/>.</summary>
        public void Record(Func<int, string> path)
        {
            IntPtr party = handle.Enter();
            handle.Bridge!.ReplayPath = path;
            handle.Leave(tb_party_record(party, Bridge.PathCall, handle.Bridge.User));
        }

        /// <summary>What lets a new process come back as this member, as <see cref="Config.Token"/>. Keep it secret.</summary>
        public string SeatToken() => Written((buffer, capacity) => handle.Pass(tb_party_seat_token(handle.Enter(), buffer, capacity)))!;

        /// <summary>Lists the party on the local network under a name, or with null no longer.</summary>
        public void Announce(string? name) => handle.WithText(name, tb_party_announce);

        /// <summary>Says goodbye. Keep updating until it is over, so that this gets through a bad link.</summary>
        public void Leave() => handle.Leave(tb_party_leave(handle.Enter()));

        /// <summary>Says goodbye, and ends its match.</summary>
        public void Dispose() => handle.Dispose();

        private void RaiseEvents()
        {
            if (Current == null && !handle.IsClosed && RawStatus().current is var match && match != IntPtr.Zero)
            {
                Current = new Match<TInput>(handle, match);
            }
            while (!handle.IsClosed && TakeEvent() is { } it)
            {
                Happened?.Invoke(it);
            }
        }

        private PartyEvent? TakeEvent()
        {
            using Handle.Held held = handle.Hold();
            TbPartyEvent raw = Sized<TbPartyEvent>();
            return handle.Leave(tb_party_next_event(handle.Enter(), &raw)) ? new PartyEvent(raw) : null;
        }

        private TbPartyStatus RawStatus()
        {
            TbPartyStatus status = Sized<TbPartyStatus>();
            handle.Leave(tb_party_status(handle.Enter(), &status));
            return status;
        }
    }
}
