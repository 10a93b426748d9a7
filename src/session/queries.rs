//! What the driver asks a session. [`Role`] says what most of it means.

use super::frames::Frames;
use super::info::{PeerInfo, Progress};
use super::local::Local;
use super::machine::{Session, UPKEEP};
use super::outbox::Notice;
use super::role::{POLL, Role, Stage, Writer};
use super::state::{State, with_role};
use crate::input::InputLog;
use crate::link::{LinkId, Standing};
use crate::net::Net;
use crate::{End, Frame, PeerId, Seats, Time, limits};

impl Session {
    #[inline]
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.out.notices.pop_front()
    }

    /// When the next update has work, on the session's own clock.
    pub fn next_due(&self, net: &Net) -> Time {
        let now = net.links.now.time;
        let own = now + if self.end().is_some() { UPKEEP } else { self.state.role().until_due() };
        net.links.next_due().map_or(own, |links| own.min(links.max(now + POLL)))
    }

    #[inline]
    pub fn end(&self) -> Option<&End> {
        if let State::Ended(end, _) = &self.state { Some(end) } else { None }
    }

    pub fn match_id(&self) -> Option<u64> {
        self.entered
    }

    pub fn local(&self) -> &Local {
        &self.local
    }

    pub fn stage(&self, net: &Net) -> Stage {
        self.state.role().stage(net.awake())
    }

    pub fn loading(&self) -> Seats {
        if self.end().is_some() { Seats::NONE } else { self.state.role().loading() }
    }

    pub fn peers(&self, net: &Net) -> Vec<PeerInfo> {
        self.state.role().peers(net)
    }

    #[inline]
    pub fn frames(&self) -> Option<&Frames> {
        with_role!(&self.state, role => role.frames(), _ => self.state.role().frames())
    }

    pub fn log(&self) -> Option<&InputLog> {
        self.frames().map(|frames| &frames.log)
    }

    /// The frames that the timeline is to run. After the end, the last of them may hold the result.
    #[inline]
    pub fn frames_mut(&mut self) -> Option<&mut Frames> {
        with_role!(
            &mut self.state,
            role => role.frames_mut(),
            State::Ended(_, last) => last.as_mut()?.active()?.frames_mut()
        )
    }

    pub fn progress(&self) -> Option<Progress> {
        if let State::Joining(joiner) = &self.state { joiner.progress() } else { None }
    }

    pub fn id(&self) -> Option<PeerId> {
        self.state.role().id()
    }

    pub fn host(&self) -> Option<PeerId> {
        self.state.role().host()
    }

    /// The links on which this peer's frames come.
    pub fn sources(&self, net: &Net) -> Vec<LinkId> {
        let (role, in_mesh) = (self.state.role(), matches!(self.state, State::Mesh(_)));
        let links =
            net.links.iter().filter(|it| role.depends_on(net, it.id) || (in_mesh && it.standing == Standing::Member));
        links.map(|link| link.id).collect()
    }

    #[inline]
    pub fn writer(&self) -> Option<Writer> {
        with_role!(&self.state, role => role.writer(), _ => self.state.role().writer())
    }

    #[inline]
    pub fn is_referee(&self) -> bool {
        matches!(self.state, State::Referee(_))
    }

    /// Whether this peer holds a lobby, or is a referee.
    pub fn is_hosting(&self) -> bool {
        matches!(self.state, State::Lobby(_) | State::Referee(_))
    }

    pub fn is_client(&self) -> bool {
        matches!(self.state, State::Client(_))
    }

    pub fn delay(&self) -> u32 {
        self.state.role().delay(&self.local)
    }

    pub fn has_room_for_command(&self) -> bool {
        self.state.role().queued_commands().is_some_and(|queued| queued < limits::QUEUED_COMMANDS)
    }

    pub fn has_shared(&self, net: &Net, frame: Frame, compared: bool) -> bool {
        self.state.role().has_shared(net, frame, compared)
    }

    /// Whether the follower on `link` has its state, and has asked for frames.
    pub fn feeds(&self, link: LinkId) -> bool {
        self.state.role().feed().is_some_and(|feed| feed.feeds(link))
    }

    /// When any follower that lacks a frame before `frame` last got further.
    pub fn progress_towards(&self, frame: Frame) -> Option<Time> {
        self.state.role().feed()?.progress_towards(frame)
    }

    #[inline]
    pub fn wants_state(&self, net: &Net) -> bool {
        with_role!(&self.state, role => role.feed(), _ => None).is_some_and(|feed| feed.wants_state(net.awake()))
    }

    pub fn has_member(&self, peer: PeerId) -> bool {
        self.state.role().has_member(peer)
    }

    pub fn link_to(&self, peer: PeerId) -> Option<LinkId> {
        self.state.role().link_to(peer)
    }

    pub fn member_links(&self, net: &Net) -> impl Iterator<Item = (LinkId, Seats)> + use<> {
        self.state.role().member_links(net).into_iter()
    }

    /// For the lab: the incarnations of the members that this one has not closed. False if it is no member.
    pub fn list_members(&self, net: &Net, members: &mut Vec<u64>) -> bool {
        members.clear();
        let last = if let State::Ended(_, Some(last)) = &self.state { last } else { &self.state };
        match last {
            State::Mesh(mesh) => members.extend(mesh.members().map(|member| member.identity.incarnation)),
            State::Referee(_) => members.push(net.me().incarnation),
            _ => {}
        }
        !members.is_empty()
    }

    /// For the lab: the longest queue of steady play, and the longest that grows while a state is sent, in frames.
    pub fn backlog(&self) -> (u64, u64) {
        let role = self.state.role();
        let log = role.frames().map_or(0, |frames| frames.log.confirmed().since(frames.log.first()));
        (role.backlog(), log.max(role.feed().map_or(0, |feed| feed.backlog())))
    }
}
