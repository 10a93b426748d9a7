//! A large state for tickback whose snapshots copy only the pages that were written.
//!
//! [`Watched`] is a region of memory, such as an emulator's RAM or an allocator's arena. The operating system notes
//! which of its pages are written, by any code in any language. [`WithFields`] puts a few small fields beside one.
//!
//! ```
//! use tickback::state::{Snapshot, State};
//! use tickback_watched::Watched;
//!
//! let mut ram = Watched::zeroed(32 << 20)?;
//! let mut before = Snapshot::default();
//! ram.snapshot(&mut before)?;
//!
//! ram.view_mut::<u32>()[1_000_000] = 7;
//! ram.restore(&before)?; // Copies one page.
//! assert_eq!(ram.view::<u32>()[1_000_000], 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fields;
mod ledger;
mod memory;
mod pace;
#[allow(unsafe_code)]
mod system;
mod tracker;

pub use fields::WithFields;
pub use memory::Watched;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/watched.md")]
struct Manual;
