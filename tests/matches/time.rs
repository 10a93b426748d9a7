//! Pacing, clocks and the figures of a link.

use tickback::math::Rng;
use tickback::{End, Event, Frame, Phase, Reason, Time};

use crate::rig::*;

#[test]
fn the_offset_closes_when_one_machine_manages_only_55_frames_a_second() {
    let mut table = Table::of(2, link(100, 0.0), |_| ());
    table.run(ms(1000), busy);
    table.peers[1].alive = false;
    let (mut due, mut depths) = (table.now, Vec::new());
    for second in 0..14 {
        for _ in 0..1000 {
            table.pass(ms(1));
            if table.peers[0].net.next_update() <= table.now {
                table.peers[0].net.update_with(table.now, busy);
            }
            if due <= table.now {
                let speed = table.peers[1].net.tick(table.now, busy).speed;
                due += if second < 10 { ms(1000) / 55 } else { FRAME.div_f32(speed) };
            }
        }
        let lead = table.peers[0].net.frame().since(table.peers[1].net.frame());
        assert!(second < 2 || lead <= 4, "{lead} frames ahead after {second} s");
        depths.push(
            [0, 1]
                .map(|at| table.peers[at].net.stats())
                .map(|it| (it.mean_depth() * it.rollbacks() as f64, it.rollbacks() as f64)),
        );
    }
    let last_second = |at: usize| (depths[13][at].0 - depths[12][at].0) / (depths[13][at].1 - depths[12][at].1);
    assert!((last_second(0) - last_second(1)).abs() <= 1.0, "{} and {}", last_second(0), last_second(1));
    assert!(table.peers[0].net.peers()[1].advantage.abs() < 0.6);
}

#[test]
fn a_fixed_step_host_that_follows_the_advice_keeps_pace_with_a_faster_clock() {
    let mut table = Table::of(2, link(60, 0.0), |_| ());
    let (start, mut ticks) = (table.now, 1);
    for step in 1..=3600 {
        table.pass(FRAME);
        table.peers[0].net.update_with(start + (FRAME * step).mul_f64(1.008), busy);
        let net = &mut table.peers[1].net;
        net.poll(table.now);
        ticks = (0..ticks).fold(1, |_, _| net.tick(table.now, busy).ticks);
    }
    let [fast, fixed] = [0, 1].map(|at| &table.peers[at].net);
    assert!(
        fast.frame().0.abs_diff(fixed.frame().0) <= 2 && fixed.frame() > Frame(3590),
        "{} {}",
        fast.frame(),
        fixed.frame()
    );
    assert_eq!(fast.peers()[1].stalls.count, 0);
}

#[test]
fn isolated_spikes_leave_the_speed_within_one_percent() {
    let mut table = Table::of(2, link(60, 0.0), |_| ());
    table.run(ms(3000), busy);
    let (mut speeds, mut ticks, before) = (Vec::new(), [1; 2], table.peers[1].net.frame());
    for frame in 0..1800 {
        // One way only, which is what looks like an offset.
        table.network.set_link(0, 1, link(if frame % 120 < 4 { 160 } else { 60 }, 0.0)).unwrap();
        table.pass(FRAME);
        for (at, (peer, ticks)) in table.peers.iter_mut().zip(&mut ticks).enumerate() {
            peer.net.poll(table.now);
            let advice = (0..*ticks).map(|_| peer.net.tick(table.now, busy)).reduce(|_, last| last);
            *ticks = advice.map_or(1, |advice| advice.ticks);
            speeds.extend(advice.filter(|_| at == 1).map(|advice| advice.speed - 1.0));
        }
    }
    let [first, second] = [0, 1].map(|at| table.peers[at].net.frame());
    assert!(second.since(before).abs_diff(1800) <= 3 && first.0.abs_diff(second.0) <= 1, "{first} and {second}");
    assert!(speeds.iter().all(|bend| bend.abs() <= 0.01));
    speeds.retain(|bend| bend.abs() > 0.002);
    assert!(speeds.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count() <= 1, "the speed swings: {speeds:?}");
}

#[test]
fn a_display_at_about_the_tick_rate_runs_one_frame_each_update() {
    for (hz, seed) in [(60.0, 1), (60.0, 2), (59.94, 3), (59.94, 4)] {
        let (mut table, mut rng) = (Table::of(2, link(60, 0.0), |_| ()), Rng::new(seed));
        let (period, mut odd, mut late) = (ms(1000).div_f64(hz), Vec::new(), ms(0));
        for update in 0..3600 {
            // The timestamps of a real display wobble by a millisecond or two.
            let (before, wobble) = (table.peers[1].net.frame(), ms(2) * rng.below(1000) / 1000);
            table.step(period + wobble - std::mem::replace(&mut late, wobble), busy);
            let ran = table.peers[1].net.frame().since(before);
            odd.extend((update > 300 && ran != 1).then_some(ran));
        }
        // 59.94 Hz must make up one frame in a thousand.
        assert!(odd.len() <= 4 && !odd.contains(&0), "{hz} Hz ran {odd:?}");
    }
}

#[test]
fn a_clock_that_steps_backwards_leaves_a_plausible_round_trip() {
    let mut table = Table::of(2, link(100, 0.0), limit(400));
    table.peers[1].alive = false;
    for frame in 0..420u32 {
        table.step(FRAME, busy);
        let hour = ms(3_600_000);
        table.peers[1].net.update_with(Time::ZERO + hour * (9 - frame / 50) + FRAME * frame, busy);
        let round_trip = table.peers[1].net.peers().first().map(|host| host.round_trip);
        assert!(frame < 30 || (ms(80)..ms(140)).contains(&round_trip.unwrap()), "{round_trip:?}");
    }
    assert!(table.peers[1].net.confirmed_frame() > Frame(380));
}

#[test]
fn catching_up_after_a_hitch_is_bounded_and_the_pause_is_not_the_others_silence() {
    let mut table = Table::of(2, link(20, 0.0), |_| ());
    table.run(ms(1000), busy);
    let before = table.peers[0].net.frame();
    table.step(ms(60_000), busy);
    assert!((2..=7).contains(&table.peers[0].net.frame().since(before)));
    table.run(ms(1000), busy);
    assert!(table.peers.iter().all(|peer| peer.events == [Event::Started]));
}

#[test]
fn a_loading_screen_keeps_its_seat_until_the_stall_timeout() {
    let mut table = Table::of(2, link(40, 0.0), |it| it.stall_timeout = ms(12_000));
    table.run(ms(1000), busy);
    let load = |table: &mut Table, frames| {
        table.peers[1].alive = false;
        for _ in 0..frames {
            table.step(FRAME, busy);
            table.peers[1].net.poll(table.now);
        }
        table.peers[1].alive = true;
    };
    load(&mut table, 600);
    table.run(ms(1000), busy);
    assert_eq!(table.peers[0].events, [Event::Started]);
    assert!(table.peers[0].net.peers()[1].stalls.late > ms(9500));
    load(&mut table, 780);
    assert_eq!(table.peers[1].net.phase(), Phase::Ended(End::Removed(Reason::Stalled)));
}

#[test]
fn a_flaky_link_does_not_excuse_a_peer_that_has_stopped_playing() {
    let mut table = Table::of(2, link(40, 0.0), |it| it.stall_timeout = ms(5000));
    table.run(ms(1000), busy);
    table.peers[1].alive = false;
    for frame in 0..600 {
        table.cut(0, 1, frame % 180 < 45);
        table.step(FRAME, busy);
        table.peers[1].net.poll(table.now);
    }
    assert!(table.peers[0].events.iter().any(|event| matches!(event, Event::Dropped(_, _, Reason::Stalled))));
}

#[test]
fn a_links_figures_are_near_the_truth() {
    let mut conditions = link(120, 0.1);
    conditions.jitter = ms(10);
    let mut table = Table::of(2, conditions, |_| ());
    (0..20_000).for_each(|_| table.step(ms(1), busy));
    table.cut(0, 1, true);
    table.run(ms(1500), busy);
    let (net, other) = (&table.peers[0].net, &table.peers[0].net.peers()[1]);
    assert!((ms(110)..ms(135)).contains(&other.round_trip) && (ms(2)..ms(15)).contains(&other.jitter), "{other:?}");
    assert!((0.06..0.14).contains(&other.loss) && other.stalls.interrupted > ms(800), "{other:?}");
    assert_eq!((&other.depths, net.stats().rollbacks() > 300), (&net.stats().depths, true));
}

#[test]
fn an_automatic_delay_follows_the_link_only_when_it_is_allowed_to() {
    let mut table = Table::of(2, link(60, 0.0), |it| it.auto_delay = true);
    let delays = |table: &mut Table, seconds: u32| {
        let mut seen: Vec<_> =
            (0..seconds * 60).map(|_| (table.step(FRAME, busy), table.peers[0].net.stats().delay).1).collect();
        seen.dedup();
        seen
    };
    assert_eq!(delays(&mut table, 5), [0]);
    table.peers[0].net.allow_delay_change(false);
    table.network.set_conditions(link(380, 0.0)).unwrap();
    assert_eq!(delays(&mut table, 10), [0]);
    table.peers[0].net.allow_delay_change(true);
    let raised = delays(&mut table, 30);
    assert!(matches!(raised[..], [0, 4 | 5] | [4 | 5]), "{raised:?}");
    table.network.set_conditions(link(60, 0.0)).unwrap();
    assert_eq!(delays(&mut table, 12).last(), Some(&0));
}
