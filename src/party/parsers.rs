//! The way in for a fuzzer that feeds a party's parsers directly.

use super::changes::Changes;
use super::detour;
use super::edition::Assembly;
use super::info::MemberId;
use super::message::{Message, Parting};
use crate::codec::Reader;

/// Gives `bytes` to every parser of a party, and as a head's messages to a member.
pub(crate) fn parse_all(bytes: &[u8]) {
    let _ = (Message::read(bytes), Parting::read(bytes), detour::parse(bytes));
    let (mut messages, mut assembly, mut changes, mut last) =
        (Reader(bytes), Assembly::default(), Changes::default(), None);
    while let Ok(message) = messages.blob(1 << 16) {
        if let Ok(Some(Message::Part(part))) = Message::read(message)
            && let Ok(Some(view)) = assembly.add(part)
        {
            changes.report(last.as_ref(), &view, MemberId(0), &mut Vec::new());
            last = Some(view);
        }
    }
}
