//! One member as this peer sees it.

use crate::link::LinkId;
use crate::session::message::{Member, Status};
use crate::session::pacing::Offset;
use crate::session::stream::Stream;
use crate::session::{Reason, Stalls};
use crate::{Frame, PeerId, Time};

pub(in crate::session) struct Peer {
    pub member: Member,
    /// Set for good once nothing more is read from it.
    pub closed: Option<Reason>,
    /// Where its stream ends, once the survivors have agreed.
    pub end: Option<Frame>,
    pub stream: Stream,
    /// Whether some of its stream came by way of another peer, so that a conflict is not its own doing.
    pub second_hand: bool,
    /// The frames that it has confirmed at the least.
    pub floor: Frame,
    pub status: Option<Status>,

    pub link: Option<LinkId>,
    /// Whether it has said on that link that it counts this peer as a member.
    pub greeted: bool,
    /// Whether that link works both ways.
    pub direct: bool,
    /// The neighbour through which it is reached. It is itself if the link works.
    pub via: Option<PeerId>,
    /// When it was last known to be within reach.
    pub reached: Time,
    pub interrupted: bool,
    /// The versions of the statuses that went out on its link.
    pub told: Vec<(PeerId, u64)>,

    /// The first frame of this peer's stream that it lacks.
    pub acknowledged: Frame,
    /// Others' streams that it has asked for: from which frame, and when it last asked.
    pub wants: Vec<(PeerId, Frame, Time)>,
    /// Others' streams that it has been asked for.
    pub asked_for: Vec<PeerId>,

    pub offset: Offset,
    pub stalls: Stalls,
    /// Until when the clock stays stopped for it.
    pub awaited_until: Option<Time>,
    /// Whether the absence policy has dealt with its leaving.
    pub mourned: bool,
}

impl Peer {
    /// A member of whose stream this peer holds `stream`, and which has confirmed `floor` frames.
    pub fn new(member: Member, stream: Stream, floor: Frame, now: Time) -> Peer {
        Peer {
            member,
            closed: None,
            end: None,
            stream,
            second_hand: false,
            floor,
            status: None,
            link: None,
            greeted: false,
            direct: false,
            via: None,
            reached: now,
            interrupted: false,
            told: Vec::new(),
            acknowledged: floor,
            wants: Vec::new(),
            asked_for: Vec::new(),
            offset: Offset::default(),
            stalls: Stalls::default(),
            awaited_until: None,
            mourned: false,
        }
    }

    /// Whether it is closed and its cut is still to be made.
    pub fn is_pending(&self) -> bool {
        self.closed.is_some() && self.end.is_none()
    }

    /// Whether all of its stream that there will ever be is held.
    pub fn is_complete(&self) -> bool {
        self.end.is_some_and(|end| self.stream.end() >= end)
    }

    /// The frame that its clock has reached at the least. A row's first byte is how far ahead it was written.
    pub fn clock(&self) -> Option<Frame> {
        (self.stream.end() > self.member.start).then(|| self.stream.end() - 1 - self.stream.row()[0].into())
    }
}
