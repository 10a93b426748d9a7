//! The ggrs back end. The inputs go through ggrs alone. The members' own streams carry on with blank ones, for the
//! sake of the pacing and the checksums, and never get ahead of what ggrs has.

#[cfg(feature = "ggrs")]
mod adapter;
#[cfg(feature = "ggrs")]
mod channel;
#[cfg(feature = "ggrs")]
mod socket;
#[cfg(all(test, feature = "ggrs"))]
mod tests;

use super::foreign::Foreign;
use super::local::Local;
use crate::{Backend, Seats};

/// The back end that `local` chose, unless it is the native one, for member `me` of those with these seats.
#[cfg_attr(not(feature = "ggrs"), expect(unused_variables))]
pub(super) fn open(local: &Local, members: &[Seats], me: usize, window: u32) -> Option<Box<dyn Foreign>> {
    match local.build.backend {
        Backend::Native => None,
        #[cfg(feature = "ggrs")]
        Backend::Ggrs => Some(Box::new(adapter::Ggrs::new(members, me, window, local.delay, &local.neutral))),
        #[cfg(not(feature = "ggrs"))]
        Backend::Ggrs => unreachable!("the configuration was refused"),
    }
}
