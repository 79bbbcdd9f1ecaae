//! Brings a viewer's list of what not everyone sees up to date.

use super::viewer::Viewer;
use super::worker::{Scene, Worker};

/// With more changes than this to one list, starting over costs less than making each.
const MAX_TOGGLES: usize = 16;

impl Worker {
    pub(super) fn refresh(&mut self, scene: &Scene<'_>, viewer: &mut Viewer) {
        let Scene { world, interest, .. } = *scene;
        if viewer.connection.first_frame == 0 && viewer.room.is_none() {
            viewer.is_stale = true;
            return;
        }
        // Only these can change what is seen without anyone saying so.
        let drifts = viewer.sight.view.is_some() || interest.filter.is_some();
        let is_stale = std::mem::take(&mut viewer.is_stale)
            || drifts && (scene.frame + viewer.player.0).is_multiple_of(scene.refresh_frames);
        if is_stale || !self.follow_reshaped(scene, viewer) {
            let (who, entries) = ((viewer.player, &viewer.sight), &mut viewer.connection.entries);
            let was_listed = |index| entries.is_listed(index);
            interest.collect(world, who, was_listed, &mut self.near, &mut self.listed);
            entries.relist(world, &mut self.listed);
        }
    }

    /// Takes in spawns, despawns and new rules. `false` if they are too many, and it has not.
    fn follow_reshaped(&mut self, scene: &Scene<'_>, viewer: &mut Viewer) -> bool {
        let Scene { world, interest, reshaped, .. } = *scene;
        let (who, entries) = ((viewer.player, &viewer.sight), &mut viewer.connection.entries);
        if reshaped.is_empty() {
            return true;
        } else if reshaped.cost() > MAX_TOGGLES + entries.len() {
            return false;
        }
        let toggles = &mut self.listed;
        toggles.clear();
        entries.for_each_listed(|index| {
            if reshaped.contains(index) && !interest.lists(world, who, index, true) {
                toggles.push(index);
            }
        });
        reshaped.arrivals((world, interest), who).for_each(|index| {
            toggles.extend((!entries.is_listed(index)).then_some(index));
        });
        if toggles.len() > MAX_TOGGLES {
            return false;
        }
        toggles.sort_unstable();
        toggles.dedup();
        toggles.iter().for_each(|&index| entries.toggle(world, index));
        true
    }
}
