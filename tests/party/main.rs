//! Parties, through their public API and in virtual time.

mod costs;
mod lobby;
mod matches;
mod referees;
mod room;
mod succession;
