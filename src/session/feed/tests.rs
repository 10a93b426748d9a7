use super::format::FeedWriter;
use super::*;
use crate::codec::Reader;
use crate::input::Command;
use crate::link::Capabilities;
use crate::protocol::packet::Form;
use crate::session::fixtures::{Tray, dial, frames, net};
use crate::session::frames::Frames;
use crate::session::outbox::{Notice, Outbox};
use crate::session::sender::Sender;
use crate::session::stream::Stream;
use crate::{Frame, Refusal, Seat, Seats, limits};

/// Thirty confirmed frames, in which seat 1 sends a command and then leaves.
fn played() -> Frames {
    let mut frames = frames(2);
    frames.log.add_command(Command { frame: Frame(3), seat: Seat(1), rematch: false, bytes: vec![9] });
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
fn a_server_keeps_the_frames_that_a_follower_lacks_and_no_others() {
    let (mut server, mut net, mut frames) = (FeedServer::default(), net(0), played());
    let link = dial(&mut net, 1);
    server.admit(&mut net, &mut Outbox::default(), link, false);
    assert!(server.wants_state(net.awake()));
    frames.applied = Frame(5);
    server.welcome(&mut net, &frames, &[]);
    frames.applied = Frame(30);
    // A want never goes back, nor past the end of the feed.
    for (want, backlog) in [(12, 18), (7, 18), (99, 0)] {
        server.handle_want(link, want);
        server.upkeep(&mut net, &frames);
        assert_eq!((server.backlog(), server.has_delivered(Frame(30))), (backlog, backlog == 0));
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
        server.admit(&mut net, &mut out, link, usize::from(number) > limits::SPECTATORS + 1);
    }
    assert!(matches!(out.notices.make_contiguous(), [Notice::Refused(Refusal::Full)]) && server.has_players());
}

#[test]
fn bursts_go_round_a_wide_feed_only_for_a_receiver_that_keeps_early_sections() {
    let firsts = |capabilities| {
        let (mut net, mut feed, mut cursor) = (net(0), Stream::new(Frame(0), vec![0; 800]), Cursor::new(Frame(0)));
        net.links.pose_as(2..=2, capabilities);
        let link = dial(&mut net, 1);
        // Each frame fills a packet, and a burst is 32 packets.
        (1..=80).for_each(|byte| feed.push(&[byte; 800], &[]));
        [(); 4].map(|()| {
            let mut tray = Tray::default();
            cursor.send(Sender::new(&mut net, &mut tray, link).unwrap(), &feed, feed.end());
            tray.0[0][500] - 1
        })
    };
    assert_eq!((firsts(Capabilities::EARLY_FEED), firsts(Capabilities::NONE)), ([0, 32, 64, 16], [0; 4]));
}
