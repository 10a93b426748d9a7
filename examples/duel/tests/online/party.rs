//! A party in a room, with one member in Chromium.

use serde_json::{Value, json};

use crate::LOBBY;
use crate::page::Stage;

#[test]
#[ignore = "needs root and the real parts"]
fn five_play_ten_matches_while_the_host_leaves_a_player_is_killed_and_one_comes_late() {
    let mut stage = Stage::new();
    let rules = "--rotation winner-stays --frames 120 --spectate";
    let mut host = stage.world.duel(1, &format!("--lobby {LOBBY} --create {rules} --name red --matches 3"));
    let link = host.expect("the room's link is ");
    let tab = stage.browser.open(&link.replace('#', "?bots&name=tab&matches=10#"));
    host.expect("tab is here");
    let guest = |name| format!("--room {link} --name {name} --matches 10 --seat-file {name}");
    let mut green = stage.world.duel(1, &guest("green"));
    host.expect("green is here");
    let blue = stage.world.duel(0, &guest("blue"));
    let (host, _) = host.finished();

    stage.browser.hears("tab is the host");
    green.expect("match 4 is");
    // The tab wins every draw, so the two others take turns, and this is green's match.
    green.expect("the match is on");
    drop(green);
    let mut green = stage.world.duel(1, &guest("green"));
    green.expect("match 6 is");
    let late = stage.world.duel(0, &guest("pink"));

    let page = stage.browser.until(&tab, "window.page?.result");
    let matches = page["matches"].as_array().unwrap();
    [green, blue, late].into_iter().for_each(|process| assert_eq!(process.finished().0["matches"], page["matches"]));
    assert_eq!((matches.len(), &host["matches"].as_array().unwrap()[..]), (10, &matches[..3]));
    assert!(matches.iter().any(|it| it["seats"] == json!(["tab", "pink"])), "{page}");
}

#[test]
#[ignore = "needs root and the real parts"]
fn a_referee_heads_a_room_in_which_a_page_chats_and_plays() {
    let mut stage = Stage::new();
    let mut referee = stage.world.duel(1, &format!("--lobby {LOBBY} --create --referee --frames 240 --matches 1"));
    let link = referee.expect("the room's link is ");
    let tab = stage.browser.open(&link.replace('#', "?name=%3Cb%3Etab&matches=1#"));
    referee.expect("<b>tab is the host");
    let native = stage.world.duel(1, &format!("--room {link} --name green --matches 1"));
    stage.browser.reads(&tab, "green is here");
    ["KeyT", "KeyG", "KeyG", "Enter"].iter().for_each(|key| stage.browser.press(&tab, key));
    referee.expect("\"<b>tab\" says \"gg\"");
    stage.browser.screenshot(&tab, "party");
    stage.browser.press(&tab, "Enter");
    let page: Value = stage.browser.until(&tab, "window.page?.result");
    assert_eq!(page["matches"][0]["seats"], json!(["<b>tab", "green"]));
    [referee, native].into_iter().for_each(|process| assert_eq!(process.finished().0["matches"], page["matches"]));
}
