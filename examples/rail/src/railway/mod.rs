//! The simulation that the server and every client run.

mod build;
mod edits;
mod laying;
mod money;
mod objects;
mod passengers;
mod paths;
mod schedule;
mod trains;

use tickwire::PlayerId;
use tickwire::mirror::{Changed, Classes, Conflict, EditRefusal, Simulation, World};

pub use edits::{Edit, Way};
pub use laying::{End, Quote};
pub use money::{Building, SIGNAL_CENTS, Spending, TRACK_CENTS_PER_M, afford};
pub use objects::*;
use paths::Paths;
pub use paths::route;
pub use schedule::DAY_S;
use schedule::Schedule;
pub use trains::STUCK_AFTER_S;

/// The railway's rules. Its fields are caches of what the world holds.
#[derive(Debug, Default)]
pub struct Railway {
    schedule: Option<Schedule>,
    paths: Paths,
}

impl Simulation for Railway {
    type Edit = Edit;

    const VERSION: u32 = 2;

    fn classes(classes: Classes) -> Classes {
        let map = classes.class::<Station>().class::<Junction>().class::<Track>();
        let timetable = map.class::<Epoch>().class::<Line>().class::<Pattern>();
        timetable.class::<Treasury>().class::<Building>().class::<Train>().class::<Passenger>()
    }

    fn step(&mut self, world: &mut World) {
        let now_s = now_s(world);
        let schedule = self.schedule.get_or_insert_with(|| Schedule::new(world));
        for pattern in schedule.starting(now_s) {
            trains::place(world, pattern, now_s, now_s);
        }
        passengers::appear(world, schedule, now_s);
        passengers::give_up(world, now_s);
        trains::advance(world, &mut self.paths, now_s);
    }

    fn apply(
        &mut self,
        world: &mut World,
        edit: &Edit,
        _: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        if edit.changes_the_map() {
            self.paths = Paths::default();
        }
        edit.apply(world)
    }

    /// A player who lifts a track has not seen the signal that another has just set on it, so the
    /// first stands. Paying from the same purse is no conflict.
    fn resolve(&mut self, edit: &Edit, conflict: &Conflict) -> Result<(), EditRefusal> {
        if edit.subject() == Some(conflict.object) {
            return Err(edits::CHANGED_MEANWHILE.into());
        }
        Ok(())
    }

    fn drop_caches(&mut self, changed: &Changed) {
        if changed.includes::<Track>() {
            self.paths = Paths::default();
        }
        if changed.includes::<Pattern>() {
            self.schedule = None;
        }
    }
}
