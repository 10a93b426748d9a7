//! Dropping a room waits for its goodbye to go out. A game must not wait, so a thread does, and so does the exit.

use std::ffi::c_int;
use std::ops::{Deref, DerefMut};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

/// It is no lock, since Windows ends the other threads wherever they are before a DLL's exit handlers run.
static LEAVING: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn atexit(handler: extern "C" fn()) -> c_int;
}

extern "C" fn wait_for_goodbyes() {
    const MOST_MILLISECONDS: usize = 250;
    let waits = (0..MOST_MILLISECONDS).take_while(|_| LEAVING.load(Ordering::Acquire) > 0);
    waits.for_each(|_| thread::sleep(Duration::from_millis(1)));
}

/// Counts as leaving until its value has been dropped.
struct Leaving<T>(Option<T>);

impl<T> Drop for Leaving<T> {
    fn drop(&mut self) {
        self.0 = None;
        LEAVING.fetch_sub(1, Ordering::Release);
    }
}

/// A value that is dropped on another thread.
pub(super) struct Lingering<T: Send + 'static>(Option<T>);

const HELD: &str = "only what consumes it takes the value";

impl<T: Send> Lingering<T> {
    pub fn new(value: T) -> Lingering<T> {
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| _ = unsafe { atexit(wait_for_goodbyes) });
        Lingering(Some(value))
    }

    pub fn into_inner(mut self) -> T {
        self.0.take().expect(HELD)
    }
}

impl<T: Send> Deref for Lingering<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect(HELD)
    }
}

impl<T: Send> DerefMut for Lingering<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect(HELD)
    }
}

impl<T: Send> Drop for Lingering<T> {
    fn drop(&mut self) {
        if self.0.is_some() {
            LEAVING.fetch_add(1, Ordering::Relaxed);
            let leaving = Leaving(self.0.take());
            // If there is no thread to be had, this drops the value here.
            let _ = thread::Builder::new().name("tickback goodbye".into()).spawn(move || drop(leaving));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, Sender, channel};

    use super::*;

    struct Slow(Receiver<()>, Sender<()>);

    impl Drop for Slow {
        fn drop(&mut self) {
            self.0.recv_timeout(Duration::from_secs(60)).unwrap();
            self.1.send(()).unwrap();
        }
    }

    #[test]
    fn a_drop_returns_before_the_goodbye_is_over() {
        let ((allow, allowed), (finish, finished)) = (channel(), channel());
        drop(Lingering::new(Slow(allowed, finish)));
        assert_eq!(LEAVING.load(Ordering::Acquire), 1);
        allow.send(()).unwrap();
        finished.recv().unwrap();
    }
}
