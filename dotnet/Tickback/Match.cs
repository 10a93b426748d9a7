#nullable enable

using System;
using static Tickback.Native;

namespace Tickback
{
    /// <summary>
    /// One peer's match, from the lobby to the last rematch. Disposing of it says goodbye. Its events are raised at the
    /// end of an update, and their handlers may call it. Only one thread may use it at a time.
    /// </summary>
    public sealed unsafe class Match<TInput> : IDisposable where TInput : unmanaged
    {
        private readonly Handle handle;
        // Set if the handle is a party's, which owns the match.
        private readonly IntPtr lent;

        internal Match(Handle handle, IntPtr lent) => (this.handle, this.lent) = (handle, lent);

        /// <summary>There is a state: the match or a rematch has started, or this peer has come in late.</summary>
        public event Action? Started;

        /// <summary>A step has emitted this, as far as this peer knows. Play it now.</summary>
        public event Action<Effect>? EffectPlayed;

        /// <summary>The match has a confirmed result, with these winners.</summary>
        public event Action<Seats>? Finished;

        /// <summary>This peer's match has stopped for good.</summary>
        public event Action<MatchEvent>? Ended;

        /// <summary>Every event, those above included.</summary>
        public event Action<MatchEvent>? Happened;

        /// <summary>Where it stands.</summary>
        public MatchStatus Status => new MatchStatus(RawStatus());

        /// <summary>Whether a callback has thrown, so that it can only be disposed.</summary>
        public bool IsFaulted => handle.Bridge!.IsFaulted;

        /// <summary>This peer's totals.</summary>
        public MatchStats Stats
        {
            get
            {
                TbStats stats = Sized<TbStats>();
                handle.Leave(tb_match_stats(Enter(), &stats));
                return new MatchStats(stats);
            }
        }

        /// <summary>Whether it has ended and said its goodbye. A result does not close it, since a rematch may follow.</summary>
        public bool IsClosed
        {
            get
            {
                byte closed;
                handle.Leave(tb_match_closed(Enter(), &closed));
                return closed != 0;
            }
        }

        /// <summary>The seats whose games it is waiting for, while they load.</summary>
        public Seats Loading
        {
            get
            {
                ushort seats;
                handle.Leave(tb_match_loading(Enter(), &seats));
                return new Seats(seats);
            }
        }

        /// <summary>The share of a state that has arrived, while this peer is fetching one.</summary>
        public double? Transfer
        {
            get
            {
                ulong received, total;
                return handle.Leave(tb_match_transfer(Enter(), &received, &total)) ? received / (double)Math.Max(total, 1) : null;
            }
        }

        /// <summary>Does all that is due. Call it once a display frame, with the time on any steady clock.</summary>
        public void Update(TimeSpan now, TInput input) => Update(now, new ReadOnlySpan<TInput>(&input, 1));

        /// <summary>The same, with an input for each local seat. With none they are neutral.</summary>
        public void Update(TimeSpan now, ReadOnlySpan<TInput> inputs)
        {
            ulong moment = Nanoseconds(now);
            fixed (TInput* first = &First(inputs))
            {
                handle.Leave(tb_match_update(Enter(), moment, first, (nuint)inputs.Length * (nuint)sizeof(TInput)));
            }
            RaiseEvents();
        }

        /// <summary>The same, but it asks for each local seat's input for the frame that it will play on.</summary>
        public void UpdateWith(TimeSpan now, InputScript<TInput> script)
        {
            var (moment, match) = (Nanoseconds(now), Enter());
            handle.Bridge!.Script = script;
            handle.Leave(tb_match_update_with(match, moment, Bridge.InputCall, handle.Bridge.User));
            RaiseEvents();
        }

        /// <summary>Runs one frame if the window allows, for a game that keeps its own fixed step.</summary>
        public Advice Tick(TimeSpan now, ReadOnlySpan<TInput> inputs)
        {
            var (moment, advice) = (Nanoseconds(now), Sized<TbAdvice>());
            fixed (TInput* first = &First(inputs))
            {
                handle.Leave(tb_match_tick(Enter(), moment, first, (nuint)inputs.Length * (nuint)sizeof(TInput), &advice));
            }
            RaiseEvents();
            return new Advice(advice);
        }

        /// <summary>Keeps the links alive and takes in corrections, but runs no new frame. For loading screens, and for a referee.</summary>
        public void Poll(TimeSpan now)
        {
            ulong moment = Nanoseconds(now);
            handle.Leave(tb_match_poll(Enter(), moment));
            RaiseEvents();
        }

        /// <summary>Copies the state to draw, or returns false before the start. It is for a <see cref="Game{TState, TInput}"/>.</summary>
        public bool TryGetState<TState>(out TState state) where TState : unmanaged => Copy(false, out state);

        /// <summary>Copies the state that will never change, likewise.</summary>
        public bool TryGetConfirmedState<TState>(out TState state) where TState : unmanaged => Copy(true, out state);

        /// <summary>Describes a peer, by its place in the order of their ids, or returns false after the last.</summary>
        public bool TryGetPeer(int index, out PeerInfo peer)
        {
            TbPeer found = Sized<TbPeer>();
            bool exists = handle.Leave(tb_match_peer(Enter(), (nuint)index, &found));
            peer = new PeerInfo(found);
            return exists;
        }

        /// <summary>The checksum of the confirmed state.</summary>
        public ulong Checksum()
        {
            ulong checksum;
            handle.Leave(tb_match_checksum(Enter(), &checksum));
            return checksum;
        }

        /// <summary>What lets a new process take over this peer's seats, as <see cref="Config.Token"/>. Keep it secret.</summary>
        public string SeatToken() => Written((buffer, capacity) => handle.Pass(tb_match_seat_token(Enter(), buffer, capacity)))!;

        /// <summary>Says whether this peer is ready to start.</summary>
        public void SetReady(bool ready) => handle.Leave(tb_match_set_ready(Enter(), Byte(ready)));

        /// <summary>Sets the loadout of one of this peer's seats, for the start or for the next rematch.</summary>
        public void SetLoadout(int index, ReadOnlySpan<byte> loadout)
        {
            fixed (byte* first = &First(loadout))
            {
                handle.Leave(tb_match_set_loadout(Enter(), (nuint)index, first, (nuint)loadout.Length));
            }
        }

        /// <summary>Changes this peer's input delay.</summary>
        public void SetDelay(int frames) => handle.Leave(tb_match_set_delay(Enter(), (uint)frames));

        /// <summary>Says whether an automatic delay may change now, as it may at first.</summary>
        public void AllowDelayChange(bool allowed) => handle.Leave(tb_match_allow_delay_change(Enter(), Byte(allowed)));

        /// <summary>Changes <see cref="Config.RunAhead"/>.</summary>
        public void SetRunAhead(int frames) => handle.Leave(tb_match_set_run_ahead(Enter(), (uint)frames));

        /// <summary>Sends up to 256 bytes from a local seat. Every peer's step sees them on the same frame.</summary>
        public void SendCommand(int seat, ReadOnlySpan<byte> command)
        {
            byte sender = checked((byte)seat);
            fixed (byte* first = &First(command))
            {
                handle.Leave(tb_match_send_command(Enter(), sender, first, (nuint)command.Length));
            }
        }

        /// <summary>Has every peer go on from a saved state. Only the host or referee can.</summary>
        public void LoadState(ReadOnlySpan<byte> state)
        {
            fixed (byte* first = &First(state))
            {
                handle.Leave(tb_match_load_state(Enter(), first, (nuint)state.Length));
            }
        }

        /// <summary>Asks to play again after a result. The rematch starts when every player still there has asked.</summary>
        public void Rematch() => handle.Leave(tb_match_rematch(Enter()));

        /// <summary>Removes another peer, and bans its token. Only the host or referee can.</summary>
        public void Kick(uint peer) => handle.Leave(tb_match_kick(Enter(), peer));

        /// <summary>Says goodbye, and so resigns. Keep updating until it is over, so that this gets through a bad link.</summary>
        public void Leave() => handle.Leave(tb_match_leave(Enter()));

        /// <summary>Lists the match on the local network under a name, or with null no longer.</summary>
        public void Announce(string? name) => handle.WithText(name, tb_match_announce, lent);

        /// <summary>Records the confirmed frames from now on to a new file.</summary>
        public void Record(string path) => handle.WithText(path, tb_match_record, lent);

        /// <summary>Closes every recording, and waits until it is written.</summary>
        public void StopRecording() => handle.Leave(tb_match_stop_recording(Enter()));

        /// <summary>Writes the last desync's report, and the seconds that led to it, to a new replay file.</summary>
        public void SaveDesync(string path) => handle.WithText(path, tb_match_save_desync, lent);

        /// <summary>Says goodbye, and closes any recording. For a party's match it does nothing.</summary>
        public void Dispose()
        {
            if (lent == IntPtr.Zero)
            {
                handle.Dispose();
            }
        }

        internal void RaiseEvents()
        {
            while (!handle.IsClosed && TakeEvent() is { } it)
            {
                Happened?.Invoke(it);
                switch (it.Kind)
                {
                    case EventKind.Started: Started?.Invoke(); break;
                    case EventKind.EffectPredicted: EffectPlayed?.Invoke(it.Effect); break;
                    case EventKind.Finished: Finished?.Invoke(it.Seats); break;
                    case EventKind.Ended: Ended?.Invoke(it); break;
                    default: break;
                }
            }
        }

        private IntPtr Enter() => handle.Enter(lent);

        private MatchEvent? TakeEvent()
        {
            using Handle.Held held = handle.Hold();
            TbEvent raw = Sized<TbEvent>();
            return handle.Leave(tb_match_next_event(Enter(), &raw)) ? new MatchEvent(raw) : null;
        }

        private bool Copy<TState>(bool confirmed, out TState state) where TState : unmanaged
        {
            using Handle.Held held = handle.Hold();
            TbStatus status = RawStatus();
            return handle.Bridge!.Game.Copy(confirmed ? status.confirmed_state : status.state, out state);
        }

        private TbStatus RawStatus()
        {
            TbStatus status = Sized<TbStatus>();
            handle.Leave(tb_match_status(Enter(), &status));
            return status;
        }
    }
}
