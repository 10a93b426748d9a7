//! Every packet and message as a type, with its encoding and its limits. `SPEC.md` gives the bytes.

pub(crate) mod delta;
pub(crate) mod history;
pub(crate) mod message;
pub(crate) mod packet;
pub(crate) mod record;
mod rules;

pub(crate) use rules::Rules;
pub use rules::{Absence, Backend, OnDesync};
