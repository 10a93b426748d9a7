//! A lobby's public rooms.

use std::ffi::c_char;

use crate::error::TbResult;
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque, opaque};
use crate::raw::{self, Out, SizedOut, Texts};
use crate::webrtc::Listing;

/// A list of public rooms on its way from a lobby.
pub struct TbListing(Handle<(Listing, Texts)>);

opaque!(TbListing, (Listing, Texts), "listing");

/// A public room. Its texts last until the next `tb_listing_room`.
#[repr(C)]
pub struct TbPublicRoom {
    pub size: usize,
    /// The code to join or watch it by.
    pub code: *const c_char,
    /// What its creator typed: escape it before showing it.
    pub name: *const c_char,
    pub mode: *const c_char,
    pub version: u32,
    pub taken: u32,
    pub seats: u32,
    /// Whether its match has started, so that it can only be watched.
    pub playing: bool,
}

/// Asks `lobby` for up to 100 of this game's public rooms, those that wait first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_listing_open(
    game: *const TbGame,
    lobby: *const c_char,
    out: *mut *mut TbListing,
) -> TbResult {
    unsafe {
        TbListing::create(out, || {
            let listing = Listing::open(&CGame::read(game)?, raw::text("lobby", lobby)?)?;
            Ok(TbListing(Handle::new((listing, Texts::default()))))
        })
    }
}

/// Says whether the list has arrived. `TB_ERROR_IO` says why it has not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_listing_poll(listing: *mut TbListing, arrived: *mut bool) -> TbResult {
    unsafe {
        TbListing::with(listing, |(listing, _)| {
            Out::new("arrived", arrived)?.put(listing.poll()?);
            Ok(())
        })
    }
}

/// Describes the `index`th room of a list that has arrived, or returns `TB_DONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_listing_room(listing: *mut TbListing, index: usize, room: *mut TbPublicRoom) -> TbResult {
    unsafe {
        TbListing::with(listing, |(listing, texts)| {
            SizedOut::new("room", room).map(|out| listing.room(index, texts.clear()).map(|it| out.put(it)).is_some())
        })
    }
}

/// Frees the listing. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_listing_free(listing: *mut TbListing) -> TbResult {
    unsafe { TbListing::free(listing) }
}
