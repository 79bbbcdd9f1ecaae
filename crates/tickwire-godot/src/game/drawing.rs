//! A client's side, where the nodes follow the world.

use std::collections::BTreeSet;
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use tickwire_engine::{Entity, Timeline};

use super::Game;
use super::instance::Instance;
use super::serving::{container, instantiate};
use crate::kinds::Kind;
use crate::nodes::{Prediction, player_id};

impl Game {
    /// The instance of each entity on a timeline, which is made if need be.
    fn instances_on(&self, timeline: Timeline) -> Vec<Rc<Instance>> {
        let mut waiting = Vec::new();
        for kind in &self.kinds {
            let marker = &kind.components[0];
            _ = self.world(|world| {
                world.list(timeline, marker.index, marker.size_bytes, |entity, _| {
                    waiting.push((entity, kind))
                })
            });
        }
        // A child waits for its parent's node.
        let (mut found, mut count) = (Vec::new(), usize::MAX);
        while waiting.len() < std::mem::replace(&mut count, waiting.len()) {
            waiting.retain(|&(entity, kind)| {
                let instance = self.instance_of(entity, kind, timeline);
                let instance = instance.map_err(|cause| self.report_own(Err(cause))).ok().flatten();
                instance.map(|instance| found.push(instance)).is_none()
            });
        }
        found
    }

    fn instance_of(
        &self,
        entity: Entity,
        kind: &Rc<Kind>,
        timeline: Timeline,
    ) -> Result<Option<Rc<Instance>>, String> {
        if let Some(instance) = self.instance(entity) {
            if instance.is_alive() {
                return Ok(Some(instance));
            }
            if instance.parent.get().is_none() {
                self.report(&instance.name, "it was freed on a client, outside `_network_tick`; only the server can do that");
            }
            self.forget(entity);
        }
        let mut path = vec![0; self.placed.size_bytes];
        let (is_placed, owner, parent) = self.world(|world| {
            Ok((
                world.get(timeline, self.placed.index, entity, &mut path)?,
                world.owner(entity),
                world.parent(entity),
            ))
        })?;
        let Some(around) = self.root_of(parent) else { return Ok(None) };
        let instance = if is_placed {
            let path = self.placed.decode(&path).unwrap_or_default().get_or_nil("path").to_string();
            let Some(root) = self.resolve(parent, &path) else { return Ok(None) };
            self.register(entity, kind, root, true)?
        } else {
            let mut container = if parent.is_some() { around } else { container(kind)? };
            let root = instantiate(kind, player_id(owner))?;
            self.load((&root, kind), entity, timeline);
            let instance = self.register(entity, kind, root, false)?;
            container.add_child_ex(&instance.root).force_readable_name(true).done();
            self.announce(&instance, "spawned");
            instance
        };
        instance.parent.set(parent);
        Ok(Some(instance).filter(|it| it.is_alive()))
    }

    pub(super) fn forget(&self, entity: Entity) {
        let Some(instance) = self.instances.borrow_mut().remove(&entity) else { return };
        self.announce(&instance, "despawned");
        instance.release();
    }

    pub(super) fn predict_tick(&self, delta: f32) {
        let rate = Engine::singleton().get_physics_ticks_per_second();
        if (delta * rate as f32 - 1.0).abs() > 1e-3 {
            self.report_own(Err(format!(
                "the server ticks {} times a second, and physics here {rate}",
                delta.recip().round()
            )));
        }
        self.follow_spawns();
        let ticking: Vec<_> =
            self.instances_on(Timeline::Simulated).into_iter().filter(|it| it.has_tick).collect();
        for instance in &ticking {
            self.load((&instance.root, &instance.kind), instance.entity.get(), Timeline::Now);
            self.load_floor(instance);
        }
        ticking.iter().for_each(|instance| self.run_tick_function(instance, delta));
        let mut bytes = Vec::new();
        for instance in ticking.into_iter().chain(self.spawned.take()) {
            if instance.is_alive() {
                self.store(&instance, &mut bytes);
            } else {
                _ = self.world(|world| world.despawn(instance.entity.get()));
                self.forget(instance.entity.get());
            }
        }
    }

    /// Shows the frame, and gives the entities that are no longer in it.
    pub(super) fn draw(&self) -> Vec<Entity> {
        let mut gone: BTreeSet<_> = self.instances.borrow().keys().copied().collect();
        for instance in self.instances_on(Timeline::Drawn).into_iter().filter(|it| it.is_alive()) {
            let entity = instance.entity.get();
            gone.remove(&entity);
            self.check(&instance, self.follow(&instance));
            self.load((&instance.root, &instance.kind), entity, Timeline::Drawn);
        }
        gone.into_iter().collect()
    }

    /// Keeps a node's player, prediction and parent in step with its entity's.
    fn follow(&self, instance: &Instance) -> Result<(), String> {
        let (entity, predicted_by) =
            (instance.entity.get(), instance.synchronizer.bind().predicted_by);
        let (exists, owner, parent) = self.world(|world| {
            if predicted_by != Prediction::Owner {
                world.set_predicted(entity, predicted_by == Prediction::Everyone)?;
            }
            Ok((world.contains(entity), world.owner(entity), world.parent(entity)))
        })?;
        if exists {
            instance.synchronizer.clone().bind_mut().player = player_id(owner);
        }
        if parent != instance.parent.get() && !instance.is_placed {
            let under = if parent.is_some() {
                self.root_of(parent)
            } else {
                Some(container(&instance.kind)?)
            };
            if let Some(under) = under.filter(|it| !instance.root.is_ancestor_of(it)) {
                instance.parent.set(parent);
                instance.root.clone().reparent_ex(&under).keep_global_transform(false).done();
            }
        }
        Ok(())
    }

    /// Has the nodes of predicted spawns stand for the server's entities.
    pub(super) fn follow_spawns(&self) {
        while let Ok(Some((provisional, entity))) =
            self.world(|world| Ok(world.poll_matched_spawn()))
        {
            self.rename(provisional, entity);
        }
    }

    fn rename(&self, provisional: Entity, entity: Entity) {
        let Some(instance) =
            self.instances.borrow_mut().remove(&provisional).filter(|it| it.is_valid())
        else {
            return;
        };
        self.forget(entity);
        instance.entity.set(entity);
        instance.synchronizer.clone().bind_mut().entity = Some(entity);
        self.instances.borrow_mut().insert(entity, instance);
    }
}
