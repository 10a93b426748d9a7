use super::format::FeedWriter;
use super::*;
use crate::codec::Reader;
use crate::input::Command;
use crate::link::Capabilities;
use crate::protocol::message::JoinRequest;
use crate::protocol::packet::Form;
use crate::session::fixtures::{Tray, dial, frames, local, net, request};
use crate::session::frames::Frames;
use crate::session::outbox::{Notice, Outbox};
use crate::session::sender::Sender;
use crate::session::stream::Stream;
use crate::{Frame, Refusal, Seat, Seats, limits};

/// Thirty confirmed frames, in which seat 1 sends a command and then leaves.
fn played() -> Frames {
    let mut frames = frames(2);
    frames.log.add_command(Command::message(Frame(3), Seat(1), vec![9]));
    frames.log.seat(Frame(20), Seat(1).into(), false);
    for frame in Frame(0).until(Frame(30)) {
        frames.log.present(frame).iter().for_each(|seat| frames.log.set(frame, seat, &[frame.0 as u8 / 4 + seat.0]));
    }
    frames.log.confirm(Frame(30));
    frames
}

#[test]
fn a_client_rebuilds_the_log_from_blocks_in_any_order() {
    let (source, mut copy) = (played(), frames(0));
    let mut writer = FeedWriter::new(&source.log, Frame(0));
    writer.checks.push_back((Frame(10), 5));
    writer.extend(&source.log);
    let mut client = FeedClient::new(dial(&mut net(0), 1), Frame(0), vec![0; row_width(4, 1)], 0);
    for (from, confirmed) in [(20, 0), (10, 0), (0, 30)] {
        let mut block = Vec::new();
        writer.stream.write_block(Frame(from), Frame(from + 10), usize::MAX, &mut block);
        client.read(&mut copy, Form::Block, &mut Reader(&block)).unwrap();
        assert_eq!(copy.log.confirmed(), Frame(confirmed));
    }
    for frame in Frame(0).until(Frame(30)) {
        let held = |Frames { log, .. }: &Frames| {
            let inputs: Vec<_> = log.present(frame).iter().map(|seat| (seat, log.input(frame, seat)[0])).collect();
            (inputs, log.commands(frame).to_vec())
        };
        assert_eq!(held(&copy), held(&source));
    }
    client.checks.add_own(Frame(10), 6);
    assert_eq!((client.checks.next_pair(), copy.log.present(Frame(29))), (Some((Frame(10), 5, 6)), Seats::first(1)));
}

#[test]
fn a_server_keeps_the_frames_that_a_follower_lacks_or_the_log_holds_and_no_others() {
    let (mut server, mut net, mut frames) = (FeedServer::default(), net(0), played());
    let link = dial(&mut net, 1);
    net.file_request(link, request(0));
    server.admit(&local(1), &mut net, &mut Outbox::default(), &frames, link);
    assert!(server.wants_state(net.awake()));
    frames.applied = Frame(1);
    server.welcome(&mut net, &mut Outbox::default(), &frames, (&[], Vec::new()), &Default::default());
    frames.applied = Frame(30);
    frames.log.trim(Frame(30));
    let kept = Frame(30).since(frames.log.first());
    assert!(kept < 27);
    // A want never goes back, nor past the end of the feed.
    for (want, backlog) in [(3, 27), (2, 27), (99, kept)] {
        server.handle_want(link, want);
        server.upkeep(&mut net, &frames);
        assert_eq!((server.backlog(), server.has_delivered(Frame(30))), (backlog, want == 99));
    }
    net.forget(link);
    server.upkeep(&mut net, &frames);
    assert!(server.subscribers.is_empty());
}

#[test]
fn a_full_server_refuses_spectators_but_not_players() {
    let (mut server, mut net, mut out) = (FeedServer::default(), net(0), Outbox::default());
    for number in 1..=limits::SPECTATORS as u8 + 2 {
        let link = dial(&mut net, number);
        let seats = usize::from(usize::from(number) > limits::SPECTATORS + 1);
        net.file_request(link, JoinRequest { relay: false, ..request(seats) });
        server.admit(&local(1), &mut net, &mut out, &frames(2), link);
    }
    assert!(matches!(out.notices.make_contiguous(), [Notice::Refused(Refusal::Full)]) && server.has_players());
}

#[test]
fn bursts_go_round_a_wide_feed_only_for_a_receiver_that_keeps_early_sections() {
    let firsts = |capabilities| {
        let (mut net, mut feed, mut cursor) = (net(0), Stream::new(Frame(0), vec![0; 400]), Cursor::new(Frame(0)));
        net.links.pose_as(2..=2, capabilities);
        let link = dial(&mut net, 1);
        // Each frame fills a packet, and a burst is 32 packets.
        (1..=80).for_each(|byte| feed.push(&[byte; 400], &[]));
        [(); 4].map(|()| {
            let mut tray = Tray::default();
            cursor.send(Sender::new(&mut net, &mut tray, link).unwrap(), &feed, feed.end());
            tray.0[0][300] - 1
        })
    };
    assert_eq!((firsts(Capabilities::EARLY_FEED), firsts(Capabilities::NONE)), ([0, 32, 64, 16], [0; 4]));
}

#[test]
fn a_bookmark_is_honoured_only_by_frames_with_the_same_checked_state_and_the_same_inputs_since() {
    let with = |vote, change: fn(&mut Frames)| {
        let mut frames = played();
        frames.keep_vote(Frame(2), vote);
        frames.applied = Frame(30);
        change(&mut frames);
        frames
    };
    let mark = bookmark(&with(5, |_| ())).unwrap();
    assert_eq!(bookmark::continues(&with(5, |_| ()), &mark), Some(true));
    assert_eq!(bookmark::continues(&frames(2), &mark), None);
    for other in [
        with(6, |_| ()),
        with(5, |frames| frames.log.input_mut(Frame(29), Seat(0))[0] ^= 1),
        with(5, |frames| frames.log.retract_commands(Frame(3))),
        with(5, |frames| frames.log.trim(Frame(30))),
    ] {
        assert_eq!(bookmark::continues(&other, &mark), Some(false));
    }
}
