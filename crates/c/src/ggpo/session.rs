//! What stands behind a `GGPOSession`: the kind of session, and the rules for a game that calls back in.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use super::abi::{Code, Handle, Outcome};
use super::client::Client;
use super::log::Log;
use super::options::Options;
use crate::error::catch;

/// Who is added to a session. An address that cannot be read is an error only where it is needed.
pub(super) enum Newcomer {
    Local(c_int),
    Remote(c_int, Outcome<SocketAddr>),
    Spectator(Outcome<SocketAddr>),
}

/// A call that can wait, if it comes from inside a callback.
#[derive(Clone, Copy)]
pub(super) enum Order {
    Delay(Handle, usize),
    Disconnect(Handle),
    /// With zero there is none.
    Timeout(Duration),
    NotifyStart(Duration),
}

/// A kind of session. The defaults are what GGPO does where a call has no meaning.
pub(super) trait Backend {
    fn add_player(&mut self, _: Newcomer) -> Outcome<Handle> {
        Err(Code::Unsupported.because("this kind of session has no players to add"))
    }

    /// Does what is due. Returns whether the game is running, and has nothing more to wait for here.
    fn idle(&mut self) -> Outcome<bool>;

    fn add_local_input(&mut self, _: Handle, _: &[u8]) -> Outcome {
        Ok(())
    }

    /// [Shows](Client::show) the next frame's inputs.
    fn synchronize(&mut self) -> Outcome;

    fn advance(&mut self) -> Outcome;

    fn obey(&mut self, order: Order) -> Outcome {
        match order {
            Order::Disconnect(_) => Ok(()),
            _ => Err(Code::Unsupported.because("only a session of peers has that setting")),
        }
    }

    /// Brings [`Client::stats`] up to date.
    fn measure(&mut self) {}

    /// The settings that GGPO lacks, while they can be changed.
    fn options(&mut self) -> Outcome<&mut Options> {
        Err(Code::Unsupported.because("this kind of session has no network"))
    }

    /// The code of its room, once it has one.
    fn room_code(&self) -> Outcome<&str> {
        Err(Code::Unsupported.because("only a session of peers can be in a room"))
    }

    /// Completes what it has to write.
    fn finish(&mut self) -> Outcome {
        Ok(())
    }
}

/// What differs between the kinds of session in a call that never reaches the backend.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Peers,
    Other,
}

/// `ggpo_log` knows where its first field is.
#[repr(C)]
pub(super) struct Session {
    _log: *const Log,
    pub client: Rc<Client>,
    pub kind: Kind,
    /// It is borrowed while the engine runs, and so during every callback but the events.
    backend: RefCell<Box<dyn Backend>>,
    orders: RefCell<Vec<Order>>,
    /// The game's calls that are under way.
    depth: Cell<u32>,
    broken: Cell<bool>,
}

impl Session {
    pub fn new(client: Rc<Client>, kind: Kind, backend: Box<dyn Backend>) -> Session {
        let (orders, depth, broken) = Default::default();
        Session { _log: &client.log, client, kind, backend: backend.into(), orders, depth, broken }
    }

    /// Runs one of the game's calls. A session that was closed is freed as the outermost returns.
    #[inline]
    pub unsafe fn enter(this: *mut Session, work: impl FnOnce(&Session) -> Outcome) -> Code {
        let Some(session) = unsafe { this.as_ref() }.filter(|session| !session.client.closed.get()) else {
            return Code::InvalidSession.because("the session is null or closed");
        };
        session.depth.update(|depth| depth + 1);
        let mut outcome =
            catch(|| work(session)).inspect_err(|_| session.broken.set(true)).map_err(Code::from).flatten();
        session.depth.update(|depth| depth - 1);
        if session.client.closed.get() && session.depth.get() == 0 {
            let session = unsafe { Box::from_raw(this) };
            let finish = move || if session.broken.get() { Ok(()) } else { session.backend.borrow_mut().finish() };
            outcome = outcome.and(catch(finish).map_err(Code::from).flatten());
        }
        outcome.err().unwrap_or(Code::Ok)
    }

    /// Calls the backend. If that is itself calling the game, the result is `busy` instead.
    #[inline]
    pub fn call<T>(&self, busy: Outcome<T>, work: impl FnOnce(&mut dyn Backend) -> Outcome<T>) -> Outcome<T> {
        if self.broken.get() {
            return Err(Code::GeneralFailure);
        }
        let Ok(mut backend) = self.backend.try_borrow_mut() else { return busy };
        let outcome = work(&mut **backend);
        while !self.orders.borrow().is_empty() {
            let order = self.orders.borrow_mut().remove(0);
            // The game has been told that it worked.
            let _ = backend.obey(order);
        }
        outcome
    }

    /// The same for a call in which GGPO gives events. None comes inside another callback.
    #[inline]
    pub fn call_and_tell<T>(&self, busy: Outcome<T>, work: impl FnOnce(&mut dyn Backend) -> Outcome<T>) -> Outcome<T> {
        let outcome = self.call(busy, work);
        if self.depth.get() == 1 {
            self.client.deliver();
        }
        outcome
    }

    pub fn order(&self, order: Order) -> Outcome {
        if self.backend.try_borrow_mut().is_err() {
            self.orders.borrow_mut().push(order);
        }
        match order {
            Order::Disconnect(_) => self.call_and_tell(Ok(()), |backend| backend.obey(order)),
            _ => self.call(Ok(()), |backend| backend.obey(order)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::abi::Callbacks;
    use super::super::{ggpo_advance_frame, ggpo_close_session, ggpo_idle};
    use super::*;

    struct Faulty;

    impl Backend for Faulty {
        fn idle(&mut self) -> Outcome<bool> {
            panic!("a bug in the engine")
        }

        fn synchronize(&mut self) -> Outcome {
            Ok(())
        }

        fn advance(&mut self) -> Outcome {
            Ok(())
        }
    }

    #[test]
    fn a_panic_is_a_general_failure_and_the_session_can_then_only_be_closed() {
        let client = Rc::new(Client::new(unsafe { std::mem::zeroed::<Callbacks>() }, 2, 1));
        let session = Box::into_raw(Box::new(Session::new(Rc::clone(&client), Kind::Other, Box::new(Faulty))));
        let codes = unsafe { [ggpo_advance_frame(session), ggpo_idle(session, 0), ggpo_advance_frame(session)] };
        assert_eq!(codes, [Code::Ok, Code::GeneralFailure, Code::GeneralFailure]);
        assert_eq!(unsafe { std::ffi::CStr::from_ptr(crate::error::tb_error_message()) }, c"a bug in the engine");
        assert_eq!((unsafe { ggpo_close_session(session) }, Rc::strong_count(&client)), (Code::Ok, 1));
    }
}
