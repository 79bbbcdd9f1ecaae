//! The worlds that C holds.
//!
//! A handle is a number that is never used twice, and is never dereferenced. So a stale one is known.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use tickwire_engine::{Session, World, lend_step, with_step};

use crate::arguments::CText;
use crate::{Failure, Success, TW_IN_CALLBACK, TW_INTERNAL, TW_STALE_HANDLE, guard, tw_status};

/// One end of a match, from `tw_open`, or one tick of it, which a step is given. Any thread may use
/// the first kind, and calls on it take turns.
pub struct tw_world {
    _opaque: [u8; 0],
}

pub(crate) struct Open {
    pub(crate) session: Session,
    pub(crate) event_text: CText,
    pub(crate) event_value: Vec<u64>,
    pub(crate) join_string: CText,
    pub(crate) panel_url: CText,
}

static WORLDS: RwLock<BTreeMap<usize, Arc<Mutex<Option<Open>>>>> = RwLock::new(BTreeMap::new());

thread_local! {
    /// The handle of the step that this thread is in, or zero.
    static STEP: Cell<usize> = const { Cell::new(0) };
}

fn new_handle() -> *mut tw_world {
    static LAST: AtomicUsize = AtomicUsize::new(0);
    std::ptr::without_provenance_mut(LAST.fetch_add(1, Ordering::Relaxed) + 1)
}

/// Gives C a session, which a Rust program may have built over transports of its own.
pub fn adopt(session: Session) -> *mut tw_world {
    let [event_text, mut join_string, mut panel_url] = [CText::EMPTY; 3];
    join_string.set(session.join_string().unwrap_or_default());
    panel_url.set(&session.panel_url().unwrap_or_default());
    let (handle, open) = (
        new_handle(),
        Open { session, event_text, event_value: Vec::new(), join_string, panel_url },
    );
    let mut worlds = WORLDS.write().unwrap_or_else(PoisonError::into_inner);
    worlds.insert(handle.addr(), Arc::new(Mutex::new(Some(open))));
    handle
}

/// Lets a Rust program look at the session behind a handle.
pub fn peek<R>(world: *mut tw_world, look: impl FnOnce(&Session) -> R) -> Option<R> {
    lock(world, |open| Ok(look(&open.session))).ok()
}

pub(crate) fn check_outside_step() -> Result<(), Failure> {
    match STEP.get() {
        0 => Ok(()),
        _ => Err(Failure(
            TW_IN_CALLBACK,
            "a step can use only the world that it is given, and only for its entities and messages".into(),
        )),
    }
}

fn stale() -> Failure {
    Failure(TW_STALE_HANDLE, "the world has been closed, or is a step's that has ended".into())
}

fn find(world: *mut tw_world) -> Result<Arc<Mutex<Option<Open>>>, Failure> {
    if world.is_null() {
        return Err(Failure::argument("`world` is null"));
    }
    check_outside_step()?;
    WORLDS
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(&world.addr())
        .cloned()
        .ok_or_else(stale)
}

pub(crate) fn lock<R>(
    world: *mut tw_world,
    work: impl FnOnce(&mut Open) -> Result<R, Failure>,
) -> Result<R, Failure> {
    let broken =
        |_| Failure(TW_INTERNAL, "an earlier call met a bug in Tickwire; close this world".into());
    work(find(world)?.lock().map_err(broken)?.as_mut().ok_or_else(stale)?)
}

pub(crate) fn take(world: *mut tw_world) -> Result<Session, Failure> {
    let found = find(world)?;
    WORLDS.write().unwrap_or_else(PoisonError::into_inner).remove(&world.addr());
    let open = found.lock().unwrap_or_else(PoisonError::into_inner).take();
    open.map(|open| open.session).ok_or_else(stale)
}

/// The body of a call that a step cannot make.
pub(crate) fn on_session<S: Success>(
    world: *mut tw_world,
    work: impl FnOnce(&mut Session) -> Result<S, Failure>,
) -> tw_status {
    guard(|| lock(world, |open| work(&mut open.session)))
}

pub(crate) fn is_step(world: *mut tw_world) -> bool {
    !world.is_null() && world.addr() == STEP.get()
}

/// The body of a call that takes either kind of world.
pub(crate) fn on_world<S: Success>(
    world: *mut tw_world,
    work: impl FnOnce(&mut World<'_, '_>) -> Result<S, Failure>,
) -> tw_status {
    match is_step(world) {
        true => guard(|| with_step(work).ok_or_else(stale)?),
        false => on_session(world, |session| work(&mut session.world())),
    }
}

/// Runs a step's callback, with a handle that lasts as long.
pub(crate) fn run_step(world: &mut World<'_, '_>, callback: impl FnOnce(*mut tw_world)) {
    let handle = new_handle();
    STEP.set(handle.addr());
    lend_step(world, || callback(handle));
    STEP.set(0);
}
