//! Lends a step's world to code that is called without it, as a script or a C callback is.

use scoped_tls_hkt::scoped_thread_local;

use crate::World;

/// Hides a world's lifetimes.
trait Visit {
    fn visit(&mut self, visitor: &mut dyn FnMut(&mut World<'_, '_>));
}

impl Visit for World<'_, '_> {
    fn visit(&mut self, visitor: &mut dyn FnMut(&mut World<'_, '_>)) {
        visitor(self);
    }
}

scoped_thread_local!(static mut STEP: for<'a> &'a mut (dyn Visit + 'a));

/// Lets [`with_step`] reach `world` on this thread while `work` runs.
pub fn lend_step<R>(world: &mut World<'_, '_>, work: impl FnOnce() -> R) -> R {
    STEP.set(world, work)
}

/// `None` outside [`lend_step`], and inside another `with_step`.
pub fn with_step<R>(work: impl FnOnce(&mut World<'_, '_>) -> R) -> Option<R> {
    let (mut work, mut result) = (Some(work), None);
    if STEP.is_set() {
        STEP.with(|step| step.visit(&mut |world| result = work.take().map(|work| work(world))));
    }
    result
}
