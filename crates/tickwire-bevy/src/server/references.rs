//! Finds the components to write again when an entity that they name gets or loses its id.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use bevy_app::App;
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;

use crate::ids::NetId;

/// Which entities each `C` named when it was last written. A holder is an entity with a `C`.
#[derive(Resource)]
pub(super) struct References<C: Component> {
    targets: EntityHashMap<Vec<Entity>>,
    holders: EntityHashMap<EntityHashSet>,
    outdated: BTreeSet<Entity>,
    component: PhantomData<C>,
}

impl<C: Component> References<C> {
    pub(super) fn set(&mut self, holder: Entity, targets: Vec<Entity>) {
        if self.targets.get(&holder) == Some(&targets) {
            return;
        }
        self.forget(holder);
        for &target in &targets {
            self.holders.entry(target).or_default().insert(holder);
        }
        self.targets.insert(holder, targets);
    }

    fn forget(&mut self, holder: Entity) {
        for target in self.targets.remove(&holder).into_iter().flatten() {
            let Some(holders) = self.holders.get_mut(&target) else { continue };
            holders.remove(&holder);
            if holders.is_empty() {
                self.holders.remove(&target);
            }
        }
    }

    pub(super) fn take_outdated(&mut self) -> BTreeSet<Entity> {
        std::mem::take(&mut self.outdated)
    }
}

pub(super) fn follow<C: Component>(app: &mut App) {
    let (targets, holders, outdated, component) = Default::default();
    app.insert_resource(References::<C> { targets, holders, outdated, component });
    app.add_observer(outdate::<Add, C>).add_observer(outdate::<Remove, C>);
    app.add_observer(|removal: On<Remove, (C, NetId)>, mut references: ResMut<References<C>>| {
        references.forget(removal.entity);
    });
}

fn outdate<E: EntityEvent, C: Component>(event: On<E, NetId>, references: ResMut<References<C>>) {
    let References { holders, outdated, .. } = references.into_inner();
    outdated.extend(holders.get(&event.event_target()).into_iter().flatten());
}
