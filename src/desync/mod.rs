//! Finds out that states differ, where they came apart, and whose is right.

mod checks;
mod dispute;
mod evidence;
mod votes;

pub(crate) use checks::Checks;
pub(crate) use dispute::{Deadline, Dispute, Note, Open, Repairs};
pub(crate) use evidence::Evidence;
pub(crate) use votes::{Tally, Votes, vote};
