//! Finds non-determinism at a desk, before a player does.

use super::save::{self, Restored};
use super::{MirrorError, MirrorOptions, Simulation, Stored, World};
use crate::Tick;

/// How many times the third run is saved and loaded.
const RELOADS: u64 = 4;

/// Runs a simulation three times over, tick by tick: twice straight through, and once with saves
/// and loads along the way, each into a new simulation with empty caches.
///
/// `start` makes the simulation and its world, and `edits` gives the edits for a tick. The error
/// names the first tick, object and field that differed.
pub fn check_determinism<S: Simulation>(
    ticks: u64,
    mut start: impl FnMut() -> Result<(S, World), MirrorError>,
    mut edits: impl FnMut(Tick, &World) -> Vec<S::Edit>,
) -> Result<(), MirrorError> {
    let mut runs = [start()?, start()?, start()?];
    runs.iter_mut().for_each(|run| run.1.settle(0));
    compare(&runs)?;
    for count in 0..ticks {
        if count % ticks.div_ceil(RELOADS) == 0 {
            let stored = Stored::new(save::checkpoint(&runs[2].1, &Default::default(), 0), vec![]);
            let mut simulation = start()?.0;
            let Restored { world, .. } =
                save::restore(&mut simulation, &stored, &MirrorOptions::default())?;
            runs[2] = (simulation, world);
        }
        let edits = edits(runs[0].1.tick() + 1, &runs[0].1);
        for (simulation, world) in &mut runs {
            world.run_tick(simulation, &edits);
        }
        compare(&runs)?;
    }
    Ok(())
}

fn compare<S>([first, second, reloaded]: &[(S, World); 3]) -> Result<(), MirrorError> {
    let difference = |other: &World| {
        let differs = first.1.digest() != other.digest();
        differs.then(|| first.1.first_new_difference(other)).flatten().map(Box::new)
    };
    let on_rerun = difference(&second.1).map(MirrorError::DiffersOnRerun);
    on_rerun
        .or_else(|| difference(&reloaded.1).map(MirrorError::DiffersAfterLoad))
        .map_or(Ok(()), Err)
}
