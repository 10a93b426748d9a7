//! Reads what arrives, and hands it to the role.

use super::message::{Farewell, Message, Parcel};
use super::packet::{self, Section, Source};
use super::refereed::REFEREE;
use super::shared::Notice;
use super::visitor::Offer;
use super::{End, Offence, Reason, Refusal, Role, Session};
use crate::codec::{self, Malformed};
use crate::limits;
use crate::link::{Lane, LinkEvent, LinkId, Payload, VERSION, Wire};

/// Datagrams that one update reads, so that a flood cannot hold up the game.
const DATAGRAMS: usize = 4096;
/// Errors that one update reads past.
const ERRORS: usize = 256;

pub(super) struct Inbox {
    /// One byte longer than any datagram, to show one that was cut to fit.
    datagram: [u8; limits::DATAGRAM + 1],
    body: [u8; limits::DATAGRAM],
}

impl Inbox {
    pub fn new() -> Box<Inbox> {
        Box::new(Inbox { datagram: [0; _], body: [0; _] })
    }
}

impl Session {
    pub(super) fn read_all(&mut self, wire: &mut dyn Wire) {
        let Some(mut inbox) = self.inbox.take() else { return };
        let mut errors = 0;
        self.handle_events();
        for _ in 0..DATAGRAMS {
            let (from, length) = match wire.receive(self.shared.links.now.time, &mut inbox.datagram) {
                Ok(Some(arrival)) => arrival,
                Err(error) if errors < ERRORS => {
                    tracing::debug!(%error, "a datagram was not received");
                    errors += 1;
                    continue;
                }
                _ => break,
            };
            if self.shared.end.is_some() {
                continue;
            }
            let payload = self.shared.links.receive(wire, from, &inbox.datagram[..length], &mut inbox.body);
            if !self.shared.links.events.is_empty() {
                self.handle_events();
            }
            if let Some(payload) = payload {
                let link = payload.link;
                if let Err(offence) = self.read_payload(payload) {
                    self.punish(link, offence);
                }
            }
        }
        self.inbox = Some(inbox);
    }

    #[inline]
    fn read_payload(&mut self, payload: Payload<'_>) -> Result<(), Offence> {
        if let Some((mesh, mut cx)) = self.member() {
            return mesh.read_payload(&mut cx, payload);
        }
        let (visitor, play) = match self.in_play() {
            Some((Role::Referee(referee), mut cx)) => return referee.read_payload(&mut cx, payload),
            Some((Role::Client(client), mut cx)) => return client.read_payload(&mut cx, payload),
            _ => match (&mut self.role, &mut self.play) {
                (Role::Visitor(visitor), Some(play)) => (visitor, play),
                _ => return Ok(()),
            },
        };
        let Payload { link, mut kinds, mut reader } = payload;
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            match (&section, visitor.following.as_mut().filter(|following| following.sponsor == link)) {
                (&Section::Want(Source::Feed, low), _) => self.audience.read_want(link, low),
                (Section::Block(Source::Feed) | Section::Piece(Source::Feed), Some(following)) => {
                    following.read(&self.shared, play, &section, &mut reader)?;
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn handle_events(&mut self) {
        while let Some(event) = self.shared.links.events.pop_front() {
            self.shared.stirred = true;
            match event {
                LinkEvent::Opened(link) => {
                    self.shared.contacts.retain(|contact| self.shared.links.get(contact.link).is_some());
                    self.shared.add_contact(link);
                    match self.in_play() {
                        Some((Role::Member(mesh), mut cx)) => mesh.bind_links(&mut cx),
                        Some((Role::Referee(referee), cx)) => referee.bind_links(cx.shared),
                        Some((Role::Client(client), cx)) => client.bind_link(cx.shared),
                        _ => {}
                    }
                }
                LinkEvent::Message(link, lane, bytes) => {
                    let result = match lane {
                        _ if self.shared.links.get(link).is_none() => Ok(()),
                        Lane::Control => self.read_message(link, &bytes),
                        Lane::Bulk => self.read_parcel(link, &bytes),
                    };
                    if let Err(offence) = result {
                        self.punish(link, offence);
                    }
                }
                LinkEvent::Closed(link, reason) => self.read_farewell(link, &reason),
                LinkEvent::Malformed(link) => self.punish(link, Offence::Malformed),
                LinkEvent::Flooded(link) => self.punish(link, Offence::Flood),
                LinkEvent::Rejected { place, version } => {
                    if let (Role::Visitor(visitor), None) = (&self.role, &self.play) {
                        visitor.on_rejected(&mut self.shared, place, version);
                    }
                }
                LinkEvent::TurnedAway { version } => {
                    let wrong_version = Refusal::ProtocolVersion { host: VERSION, guest: version };
                    let refusal = if version == VERSION { Refusal::Password } else { wrong_version };
                    self.shared.notices.push_back(Notice::Refused(refusal));
                }
            }
        }
    }

    fn read_message(&mut self, link: LinkId, bytes: &[u8]) -> Result<(), Offence> {
        match codec::decode(bytes)? {
            Message::Apply(application) if !application.is_valid() => return Err(Offence::Malformed),
            Message::Apply(application) => match self.shared.local.build.refuse(&application.build) {
                Some(refusal) => self.shared.refuse(link, refusal),
                None => self.shared.file(link, application),
            },
            Message::Claim(claim) => {
                if let Some(contact) = self.shared.contact(link) {
                    // Only a member claims, so it no longer wants what it applied for.
                    (contact.claim, contact.application) = (Some(claim), None);
                }
            }
            Message::Ready { delay } => self.audience.read_ready(link, delay),
            message => {
                if let Some((mesh, _)) = self.member() {
                    return mesh.on_message(link, message);
                } else if let Some((Role::Client(client), mut cx)) = self.in_play() {
                    return client.on_message(&mut cx, link, message);
                } else if let Role::Visitor(visitor) = &mut self.role {
                    return visitor.on_message(&mut self.shared, link, message);
                }
            }
        }
        Ok(())
    }

    fn read_parcel(&mut self, link: LinkId, bytes: &[u8]) -> Result<(), Offence> {
        let (parcel, packed) = postcard::take_from_bytes(bytes).map_err(|_| Malformed)?;
        match (parcel, &mut self.role, &self.play) {
            (Parcel::Welcome { charter, frame, row }, Role::Visitor(visitor), _) => {
                visitor.on_welcome(&mut self.shared, Offer::Welcome { link, charter, frame, row }, packed)?;
            }
            (Parcel::Inquiry, Role::Member(mesh), Some(play)) => {
                let unread = |peer| {
                    self.shared
                        .notices
                        .iter()
                        .filter(|it| matches!(it, Notice::Inquiry(from, _) if *from == peer))
                        .count()
                };
                // An honest member has at most a question and an answer on the way.
                if let Some(peer) =
                    mesh.at_link(link).map(|at| mesh.peers[at].member.id).filter(|&peer| unread(peer) < 2)
                {
                    self.shared.notices.push_back(Notice::Inquiry(peer, codec::unpack(packed, play.inquiry_limit())?));
                }
            }
            (Parcel::Inquiry, Role::Referee(referee), _) => referee.on_inquiry(&mut self.shared, link, packed)?,
            (Parcel::Inquiry, Role::Client(client), Some(play)) if client.following.sponsor == link => {
                // A client has one question open at most.
                let notices = &mut self.shared.notices;
                if !notices.iter().any(|it| matches!(it, Notice::Inquiry(..))) {
                    notices.push_back(Notice::Inquiry(REFEREE, codec::unpack(packed, play.inquiry_limit())?));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_farewell(&mut self, link: LinkId, reason: &[u8]) {
        let farewell = codec::decode(reason).unwrap_or(Farewell::Leaving(Reason::Offence(Offence::Malformed)));
        if let Role::Visitor(visitor) = &mut self.role {
            visitor.on_farewell(&mut self.shared, link, farewell);
        } else {
            match self.in_play() {
                Some((Role::Member(mesh), mut cx)) => mesh.on_farewell(&mut cx, link, farewell),
                Some((Role::Referee(referee), mut cx)) => referee.on_farewell(&mut cx, link, farewell),
                Some((Role::Client(client), mut cx)) => client.on_farewell(&mut cx, link, farewell),
                _ => {}
            }
        }
        self.shared.links.forget(link);
        self.shared.contacts.retain(|contact| contact.link != link);
    }

    #[cold]
    fn punish(&mut self, link: LinkId, offence: Offence) {
        if let Some((Role::Referee(referee), mut cx)) = self.in_play()
            && let Some(at) = referee.at_link(link)
        {
            return referee.punish(&mut cx, at, offence);
        }
        tracing::warn!(%offence, "a peer broke the protocol");
        let reason = Reason::Offence(offence);
        if let Some((mesh, mut cx)) = self.member()
            && let Some(at) = mesh.at_link(link)
        {
            mesh.close(&mut cx, at, reason);
        } else if matches!(&self.role, Role::Visitor(visitor) if visitor.depends_on(&self.shared, link))
            || matches!(&self.role, Role::Client(client) if client.following.sponsor == link)
        {
            self.shared.close(link, &Farewell::Dropped(reason));
            self.shared.finish(End::Abandoned(reason));
        } else if self.shared.links.get(link).is_some() {
            self.shared.refuse(link, Refusal::Offence(offence));
        }
    }
}
