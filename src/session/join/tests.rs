use super::*;
use crate::link::LinkId;
use crate::protocol::delta::Outline;
use crate::protocol::message::{Disconnect, Entry, Lineup, Message, Transfer, Welcome};
use crate::session::feed::row_width;
use crate::session::fixtures::{TIMEOUT, dial, identity, local, net, rules, wait};
use crate::session::outbox::Outbox;
use crate::session::role::{Change, Role};
use crate::{End, Frame, PeerId, Reason, Refusal, Seats};

/// A peer that wants `seats`, and has dialled peer 1.
struct Guest {
    local: Local,
    net: Net,
    out: Outbox,
    link: LinkId,
}

impl Guest {
    fn new(seats: usize) -> (Guest, Box<Joiner>) {
        let (local, mut net) = (local(seats), net(0));
        let joiner = Box::new(Joiner::new(&local, &net, vec![[1; 32]]));
        (Guest { link: dial(&mut net, 1), local, net, out: Outbox::default() }, joiner)
    }

    /// Is sent a state, and then a directory that lists peer 2.
    fn following(seats: usize) -> (Guest, Box<Follower>) {
        let (mut it, mut joiner) = Guest::new(seats);
        it.welcome(&mut joiner, it.link);
        joiner
            .handle_message(&mut it.net, &mut it.out, it.link, Message::Directory(vec![(identity(2), [2; 32])]))
            .unwrap();
        let Accepted::Following(follower) = joiner.accept(&it.local, &it.net) else { panic!("it was sent a state") };
        (it, follower)
    }

    fn welcome(&mut self, joiner: &mut Joiner, from: LinkId) {
        let (row, state) = (vec![0; row_width(4, 1)], Outline::of(&[]));
        let welcome = Transfer::Welcome(Welcome { rules: rules(), frame: Frame(50), row, state });
        joiner.handle_transfer(&mut self.net, &mut self.out, from, (welcome, &[])).unwrap();
    }

    fn upkeep(&mut self, role: &mut dyn Role) -> Option<Change> {
        role.upkeep(&self.local, &mut self.net, &mut self.out)
    }
}

#[test]
fn a_joiner_gives_up_after_the_connect_timeout_or_a_refusal() {
    let (mut it, mut joiner) = Guest::new(1);
    for (span, end) in [(it.local.connect_timeout, None), (TIMEOUT, Some(End::TimedOut))] {
        wait(&mut it.net, span);
        it.upkeep(&mut *joiner);
        assert_eq!(it.out.end, end);
    }
    let (mut it, mut joiner) = Guest::new(1);
    joiner.handle_disconnect(&mut it.net, &mut it.out, it.link, Disconnect::Refused(Refusal::Full));
    assert_eq!(it.out.end, Some(End::Refused(Refusal::Full)));
}

#[test]
fn a_spectator_whose_server_leaves_looks_where_the_directory_says() {
    let (mut it, mut follower) = Guest::following(0);
    assert!(it.upkeep(&mut *follower).is_none());
    follower.handle_disconnect(&mut it.net, &mut it.out, it.link, Disconnect::Leaving(Reason::Goodbye));
    it.net.forget(it.link);
    assert!(matches!(it.upkeep(&mut *follower), Some(Change::FeedLost)));
    assert_eq!((follower.into_joiner(&it.net).search.addresses, it.out.end), (vec![[2; 32]], None));
}

#[test]
fn a_player_takes_its_seats_only_from_its_server_and_once_fed_up_to_them() {
    let seated = |seats, from_server, start| {
        let (mut it, mut follower) = Guest::following(seats);
        let link = if from_server { it.link } else { dial(&mut it.net, 2) };
        let lineup = Lineup { own: PeerId(1), start: Frame(start), after: Frame(0), players: Vec::new() };
        follower.handle_message(&mut it.net, &mut it.out, link, Message::Roster(lineup)).unwrap();
        matches!(it.upkeep(&mut *follower), Some(Change::Seated(_)))
    };
    assert!(seated(1, true, 50));
    assert!(!seated(1, true, 51) && !seated(1, false, 50) && !seated(0, true, 50));
}

#[test]
fn a_state_is_taken_neither_from_a_stranger_nor_from_another_guest_of_the_lobby() {
    for in_lobby in [false, true] {
        let (mut it, mut joiner) = Guest::new(1);
        let other = dial(&mut it.net, 2);
        it.net.links.get_mut(other).unwrap().dialled = in_lobby;
        if in_lobby {
            let entry = |number| {
                let (identity, address) = (identity(number), Some([number; 32]));
                Entry { identity, address, seats: Seats::first(1), loadouts: Vec::new(), ready: true, loading: false }
            };
            joiner.handle_message(&mut it.net, &mut it.out, it.link, Message::Lobby([1, 2].map(entry).into())).unwrap();
        }
        for (from, taken) in [(other, false), (it.link, true)] {
            it.welcome(&mut joiner, from);
            assert_eq!(joiner.offer.is_some(), taken);
        }
    }
}
