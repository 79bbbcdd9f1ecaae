use tickwire_core::PlayerId;
use tickwire_core::mirror::{
    Classes, EditRefusal, MirrorError, Simulation, World, check_determinism,
};

use crate::town::{Edit, Town, Weather, town};

#[test]
fn a_sound_simulation_passes() {
    check_determinism(100, || Ok((Town::default(), town(5, 5))), |_, _| vec![Edit::Build(30)])
        .unwrap();
}

#[test]
fn a_difference_between_runs_is_named() {
    let mut runs = 0;
    let start = || {
        runs += 1;
        Ok((Town { warming: runs, ..Town::default() }, town(5, 5)))
    };
    let Err(MirrorError::DiffersOnRerun(first)) = check_determinism(10, start, |_, _| vec![])
    else {
        panic!("it passed")
    };
    assert_eq!((first.tick.0, &*first.object.class, &*first.field), (1, "Weather", "degrees"));
}

/// Keeps a count where no save reaches it.
struct Forgetful(u64);

impl Simulation for Forgetful {
    type Edit = Edit;

    fn classes(classes: Classes) -> Classes {
        classes.class::<Weather>()
    }

    fn step(&mut self, world: &mut World) {
        self.0 += 1;
        world.set_global(Weather { degrees: self.0 });
    }

    fn apply(&mut self, _: &mut World, _: &Edit, _: Option<PlayerId>) -> Result<(), EditRefusal> {
        Ok(())
    }
}

#[test]
fn state_kept_outside_the_world_is_found_by_saving_and_loading() {
    let start = || Ok((Forgetful(0), World::new::<Forgetful>(0)?));
    let Err(MirrorError::DiffersAfterLoad(first)) = check_determinism(40, start, |_, _| vec![])
    else {
        panic!("it passed")
    };
    assert_eq!((first.tick.0, &*first.expected, &*first.found), (11, "11", "1"));
}
