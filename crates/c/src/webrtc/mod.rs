//! `tickback::online` in C's terms. `absent.rs` takes this module's place in a build without it.

mod farewell;

use std::io;

use tickback::online::{self, ClientId, Gathering, Ice, PublicRoom, Refusal, Request, Status, WebRtc, Wish};
use tickback::party::Party;
use tickback::transport::{Address, Transport};
use tickback::{Config, Game, Match, Time};

use self::farewell::Lingering;
use crate::error::{Failure, Fallible, TbResult};
use crate::event::TbCause::{self, *};
use crate::listing::TbPublicRoom;
use crate::raw::{self, Texts};
use crate::room::TbRoomPhase::*;
use crate::room::*;
use crate::transport::TbAddress;

impl From<online::Error> for Failure {
    fn from(error: online::Error) -> Failure {
        match error {
            online::Error::Match(error) => error.into(),
            error => Failure(TbResult::TB_ERROR_IO, error.to_string()),
        }
    }
}

fn cause(error: &online::Error) -> TbCause {
    match error {
        online::Error::Refused(Refusal::Missing | Refusal::Finished | Refusal::Expired) => TB_CAUSE_NO_ROOM,
        online::Error::Refused(Refusal::Full) => TB_CAUSE_FULL,
        online::Error::Refused(Refusal::Started) => TB_CAUSE_STARTED,
        online::Error::Refused(Refusal::Incompatible(_) | Refusal::Protocol(_)) => TB_CAUSE_INCOMPATIBLE,
        online::Error::Refused(Refusal::Busy | Refusal::Quota | Refusal::TooFast) => TB_CAUSE_BUSY,
        online::Error::Unreachable(_) => TB_CAUSE_TIMED_OUT,
        _ => TB_CAUSE_OTHER,
    }
}

unsafe fn read_request(given: &TbRequest) -> Fallible<Request> {
    const MOST_SERVERS: usize = 8;
    let text = |name, text| unsafe { raw::text(name, text) };
    let or_empty = |name, text| unsafe { raw::optional_text(name, text) }.map(|it| it.unwrap_or_default().to_owned());
    let wish = match given.wish {
        TB_WISH_MATCHMAKING => Wish::Matchmaking,
        TB_WISH_PRIVATE => Wish::Private,
        TB_WISH_PUBLIC => Wish::Public(text("name", given.name)?.into()),
        TB_WISH_JOIN => Wish::Join(text("code", given.code)?.parse()?),
        TB_WISH_WATCH => Wish::Watch(text("code", given.code)?.parse()?),
        other => return Err(Failure::argument("wish", format!("{other} is none of `TB_WISH_`"))),
    };
    if !given.code.is_null() && !matches!(wish, Wish::Join(_) | Wish::Watch(_)) {
        return Err(Failure::argument("code", "it needs `TB_WISH_JOIN` or `TB_WISH_WATCH`"));
    }
    let mut request = Request::new(text("lobby", given.lobby)?, wish);
    request.gathering = match given.gathering {
        TB_GATHERING_MATCH => Gathering::Match,
        TB_GATHERING_PARTY => Gathering::Party,
        TB_GATHERING_REFEREED_PARTY => Gathering::RefereedParty,
        other => return Err(Failure::argument("gathering", format!("{other} is none of `TB_GATHERING_`"))),
    };
    request.mode = or_empty("mode", given.mode)?;
    request.former_room =
        unsafe { raw::optional_text("former_code", given.former_code) }?.map(str::parse).transpose()?;
    let mut ice = Ice::default();
    for &url in unsafe { raw::items("ice_urls", given.ice_urls, given.ice_count, MOST_SERVERS) }? {
        ice.urls.push(text("ice_urls", url)?.into());
    }
    ice.username = or_empty("ice_username", given.ice_username)?;
    ice.password = or_empty("ice_password", given.ice_password)?;
    request.ice = Some(ice).filter(|ice| !ice.urls.is_empty());
    Ok(request)
}

pub(crate) struct Room {
    room: Lingering<online::Room>,
    /// A failure is final, even if the lobby should answer after all.
    failure: Option<online::Error>,
}

impl Room {
    pub unsafe fn open(game: &impl Game, config: &Config, request: &TbRequest) -> Fallible<Room> {
        let room = online::Room::open(game, config, unsafe { read_request(request) }?)?;
        Ok(Room { room: Lingering::new(room), failure: None })
    }

    pub fn poll(&mut self, texts: &mut Texts) -> TbRoomStatus {
        let mut status = TbRoomStatus {
            size: 0,
            phase: TB_ROOM_CONNECTING,
            cause: TB_CAUSE_NONE,
            taken: 0,
            seats: 0,
            code: c"".as_ptr(),
            link: c"".as_ptr(),
            text: c"".as_ptr(),
            party: false,
        };
        match self.failure.take().map_or_else(|| self.room.poll(), Err) {
            Ok(Status::Connecting(Some(trouble))) => status.text = texts.keep(&trouble),
            Ok(Status::Waiting { taken, size }) => {
                (status.phase, status.taken, status.seats) = (TB_ROOM_WAITING, taken as u32, size as u32);
            }
            Ok(Status::Ready) => status.phase = TB_ROOM_READY,
            Ok(_) => {}
            Err(error) => {
                (status.phase, status.cause) = (TB_ROOM_FAILED, cause(&error));
                status.text = texts.keep(&self.failure.insert(error).to_string());
            }
        }
        // These come last, so that a room which waits always has them.
        if let Some((code, link)) = self.room.code().zip(self.room.link()) {
            (status.code, status.link) = (texts.keep(&code.to_string()), texts.keep(&link));
        }
        TbRoomStatus { party: self.room.is_party(), ..status }
    }

    pub fn start<G: Game, T: Transport>(
        self,
        game: G,
        config: Config,
        wrap: impl FnOnce(RoomWire) -> T,
    ) -> Fallible<Match<G, T>> {
        Ok(self.room.into_inner().start_wrapped(game, config, |inner| wrap(RoomWire(Lingering::new(inner))))?)
    }

    pub fn start_party<G: Game, T: Transport>(
        self,
        game: G,
        config: Config,
        wrap: impl FnOnce(RoomWire) -> T,
    ) -> Fallible<Party<G, T>> {
        Ok(self.room.into_inner().start_party_wrapped(game, config, |inner| wrap(RoomWire(Lingering::new(inner))))?)
    }
}

pub(crate) struct RoomWire(Lingering<WebRtc>);

impl RoomWire {
    pub fn paths(&self) -> TbPaths {
        let paths = self.0.paths();
        TbPaths { size: 0, lobby: paths.lobby, direct: paths.direct as u32, relayed: paths.relayed as u32 }
    }
}

impl Transport for RoomWire {
    type Address = TbAddress;

    fn send(&mut self, now: Time, to: &TbAddress, datagram: &[u8]) -> io::Result<()> {
        self.0.send(now, &ClientId::from_bytes(&to.bytes).ok_or(io::ErrorKind::AddrNotAvailable)?, datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(TbAddress, usize)>> {
        Ok(self.0.receive(now, buffer)?.map(|(from, length)| (TbAddress { bytes: from.to_bytes() }, length)))
    }

    fn max_datagram(&self) -> usize {
        self.0.max_datagram()
    }

    fn is_secure(&self) -> bool {
        self.0.is_secure()
    }
}

pub(crate) struct Listing {
    listing: Lingering<online::Listing>,
    rooms: Option<Vec<PublicRoom>>,
}

impl Listing {
    pub fn open(game: &impl Game, lobby: &str) -> Fallible<Listing> {
        Ok(Listing { listing: Lingering::new(online::Listing::fetch(game, lobby)?), rooms: None })
    }

    /// Whether the rooms have arrived.
    pub fn poll(&mut self) -> Fallible<bool> {
        if self.rooms.is_none() {
            self.rooms = self.listing.poll()?;
        }
        Ok(self.rooms.is_some())
    }

    pub fn room(&self, index: usize, texts: &mut Texts) -> Option<TbPublicRoom> {
        self.rooms.as_ref()?.get(index).map(|it| TbPublicRoom {
            size: 0,
            code: texts.keep(&it.code.to_string()),
            name: texts.keep(&it.name),
            mode: texts.keep(&it.mode),
            version: it.version,
            taken: it.taken as u32,
            seats: it.size as u32,
            playing: it.playing,
        })
    }
}
