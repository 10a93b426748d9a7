//! What a peer makes of a head or a member that is not honest.

use std::time::Duration;

use super::changes::Changes;
use super::info::{Event, MemberId};
use super::message::Step;
use super::own::Own;
use super::pick::Pick;
use super::proceedings::{self, Proceedings, Ruling};
use super::settings::Settings;
use super::view::{Entry, Line, Stage, Terms, View};
use crate::driver::{Verdict, draft};
use crate::link::{Entropy, Identity};
use crate::math::Rng;
use crate::protocol::message::Build;
use crate::state::Checksum;
use crate::{Backend, Config, Frame, Seat, Time};

/// Now and then changes a byte, mostly to a small number, so that the message still decodes.
pub(super) fn meddle(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if rng.below(25) == 0 {
        let at = rng.below(bytes.len() as u32) as usize;
        bytes[at] = [0, 1, 2, 15, 16, 17, 127, 255][rng.below(8) as usize];
    }
    bytes
}

/// A party whose two members are seated and ready, and what each has chosen.
fn duel(blind_picks: bool) -> (View, [Own; 2]) {
    let (config, mut entropy) = (Config::default(), Entropy::new([0; 32]));
    let settings = Settings { blind_picks, ..Settings::new(&config) };
    let mut view =
        View::new(Terms { settings, draft: draft(&config, &mut entropy), check_every: None, refereed: false });
    view.lineup.reset(2);
    let mut owns = [0, 1].map(|seat: u8| {
        let build = Build { game: String::new(), version: 0, input_size: 1, backend: Backend::Native };
        let identity = Identity { key: [seat; 32], incarnation: 0 };
        let mut own = Own::new(identity.key, Entropy::new(identity.key), build, String::new(), vec![seat]);
        own.say_ready(&view);
        let pick = own.wish(Some(&view), Default::default()).pick;
        view.members.push(Entry {
            identity,
            address: None,
            name: String::new(),
            pick,
            ready: true,
            away: false,
            moved: 0,
        });
        view.lineup.seat(own.id(), Seat(seat));
        own
    });
    owns.iter_mut().for_each(|own| own.follow(&view));
    (view, owns)
}

fn start(view: &mut View, owns: &[Own; 2]) -> Proceedings {
    let wishes = owns.each_ref().map(|own| own.wish(Some(view), Default::default()));
    let fixture = proceedings::fixture(view, |id| wishes.get(usize::from(id != owns[0].id()))).unwrap();
    Proceedings::start(view, fixture, Time::ZERO)
}

fn win(seat: u8) -> Verdict {
    Verdict { winners: Seat(seat).into(), frames: Frame(9), checksum: Checksum(1) }
}

#[test]
fn one_players_word_wins_a_duel_only_if_the_other_has_given_up() {
    let rule = |claim, other| {
        let (mut view, owns) = duel(false);
        let mut proceedings = start(&mut view, &owns);
        proceedings.note(owns[0].id(), Step::Finished(win(claim)));
        proceedings.note(owns[1].id(), other);
        proceedings
            .rule(&view, None, Time::ZERO, [Duration::from_secs(60); 2])
            .map(|it| matches!(it, Ruling::Finished(_)))
    };
    let others =
        [Step::Loading, Step::Running, Step::Failed, Step::Finished(win(1)), Step::Finished(win(0)), Step::Withdrew];
    assert_eq!(others.map(|other| rule(0, other)), [None, None, Some(false), Some(false), Some(true), Some(true)]);
    assert_eq!(rule(2, Step::Withdrew), Some(false));
}

#[test]
fn a_head_that_has_seen_a_pick_cannot_play_another_against_it() {
    let (mut view, mut owns) = duel(true);
    start(&mut view, &owns);
    let Stage::Playing(mut fixture) = std::mem::take(&mut view.stage) else { unreachable!() };
    assert!(owns[1].accepts(&fixture));
    (fixture.rules.setup.loadouts[0], view.terms.settings.blind_picks) = (vec![7], false);
    owns[1].follow(&view);
    let wish = owns[1].wish(Some(&view), Default::default());
    assert!(!owns[1].accepts(&fixture) && wish.ready.is_none() && matches!(wish.pick, Pick::Sealed(_)));
}

#[test]
fn a_line_with_a_matchs_id_hides_no_result() {
    let ((mut view, owns), mut changes, mut events) = (duel(false), Changes::default(), Vec::new());
    (view.summary.established, view.summary.match_id) = (true, 5);
    start(&mut view, &owns);
    let old = view.clone();
    view.chat.push(Line { id: 5, from: MemberId(0), name: String::new(), text: "hello".into() });
    proceedings::conclude(&mut view, Ruling::Finished(win(0)));
    changes.report(Some(&old), &view, MemberId(0), &mut events);
    assert!(matches!(events[..], [Event::Chat { .. }, Event::MatchFinished(_), ..]), "{events:?}");
}
