//! The server's side, where the nodes are the truth.

use std::rc::Rc;

use godot::global::bytes_to_var;
use godot::prelude::*;
use tickwire_engine::{Entity, Timeline, View, Visibility};

use super::Game;
use super::instance::Instance;
use crate::kinds::Kind;
use crate::named;
use crate::nodes::{Prediction, TickwireSynchronizer, player_id};

impl Game {
    pub(crate) fn note_entered(&self, synchronizer: Gd<TickwireSynchronizer>) {
        self.entered.borrow_mut().extend(self.is_server.then_some(synchronizer));
    }

    /// Gives new nodes their entities, and moved ones their parents.
    pub(crate) fn adopt_entered(&self) {
        let mut entered = self.entered.take();
        entered.retain(|it| it.is_instance_valid() && it.is_inside_tree());
        entered.sort_by_cached_key(|it| it.get_path().get_name_count());
        for synchronizer in entered {
            if let Some(root) =
                synchronizer.is_instance_valid().then(|| synchronizer.get_parent()).flatten()
            {
                let name = named(&root);
                self.adopt(&synchronizer, root).unwrap_or_else(|cause| self.report(&name, &cause));
            }
        }
    }

    fn adopt(&self, synchronizer: &Gd<TickwireSynchronizer>, root: Gd<Node>) -> Result<(), String> {
        let (name, known) = (synchronizer.bind().kind_name(), synchronizer.bind().entity);
        let kind = self.kinds.iter().find(|kind| kind.name == name);
        let kind = kind.ok_or(
            "its scene is in no TickwireSpawner, and was not in the tree when the session started",
        )?;
        let parent = self.entity_around(root.get_parent());
        let around = self.root_of(parent).ok_or("its parent has been freed")?;
        let is_placed = kind.spawning.is_none() || (root.get_owner().is_some() && known.is_none());
        if !is_placed
            && root.get_parent()
                != Some(if parent.is_some() { around.clone() } else { container(kind)? })
        {
            return Err(
                "it must be right under its spawner's `spawn_path`, or under a synchronized node"
                    .into(),
            );
        }
        let entity = known.map_or_else(|| self.world(|world| world.spawn(None, None)), Ok)?;
        self.world(|world| world.set_parent(entity, parent))?;
        if known.is_none() {
            if is_placed {
                let path: VarDictionary =
                    vdict! { "path" => around.get_path_to(&root).to_string() };
                let path = self.placed.encode(&path)?;
                self.world(|world| world.set(self.placed.index, [entity], &path, path.len()))?;
            }
            self.announce(&*self.register(entity, kind, root, is_placed)?, "spawned");
        }
        Ok(())
    }

    pub(super) fn kind_of(&self, scene: &Gd<PackedScene>) -> Result<&Rc<Kind>, String> {
        let kind =
            self.kinds.iter().find(|kind| kind.spawning.as_ref().is_some_and(|it| it.1 == *scene));
        kind.ok_or_else(|| {
            format!("{} was in no TickwireSpawner when the session started", scene.get_path())
        })
    }

    pub(crate) fn spawn(&self, scene: &Gd<PackedScene>, player: i64) -> Result<Gd<Node>, String> {
        if !self.is_server {
            return Err(
                "only the server can spawn; in `_network_tick`, use the synchronizer's `spawn`"
                    .into(),
            );
        }
        let kind = self.kind_of(scene)?;
        let (mut container, root) = (container(kind)?, instantiate(kind, player)?);
        container.add_child_ex(&root).force_readable_name(true).done();
        Ok(root)
    }

    pub(crate) fn spawn_from(
        &self,
        source: Entity,
        scene: &Gd<PackedScene>,
    ) -> Result<Gd<Node>, String> {
        let (kind, owner) = (self.kind_of(scene)?, self.world(|world| Ok(world.owner(source)))?);
        let mut container = container(kind)?;
        let (entity, exists) = self.world(|world| {
            let entity = world.spawn(owner, Some(source))?;
            Ok((entity, world.contains(entity)))
        })?;
        // After a rollback the same spawn comes again.
        if let Some(instance) =
            self.instance(entity).filter(|it| it.is_alive() && Rc::ptr_eq(&it.kind, kind))
        {
            for property in kind.components.iter().flat_map(|it| &it.properties) {
                let saved = bytes_to_var(&property.saved);
                property
                    .holder(&instance.root)
                    .into_iter()
                    .for_each(|mut it| it.set_indexed(&property.name, &saved));
            }
            self.spawned.borrow_mut().push(instance.clone());
            return Ok(instance.root.clone());
        }
        let mut root = instantiate(kind, player_id(owner))?;
        if !exists {
            // Another player's spawn comes from the server.
            root.queue_free();
            return Ok(root);
        }
        self.forget(entity);
        let instance = self.register(entity, kind, root.clone(), false)?;
        // Its source says who sees it, until the game says otherwise.
        instance.settings.set(Some(instance.synchronizer.bind().settings()));
        self.spawned.borrow_mut().extend((!self.is_server).then(|| instance.clone()));
        container.add_child_ex(&root).force_readable_name(true).done();
        self.announce(&instance, "spawned");
        Ok(root)
    }

    pub(super) fn serve_tick(&self, delta: f32) {
        self.adopt_entered();
        for instance in self.all_instances().iter().filter(|it| it.has_tick) {
            self.run_tick_function(instance, delta);
        }
        self.adopt_entered();
        let mut bytes = Vec::new();
        for instance in self.all_instances() {
            let entity = instance.entity.get();
            if !instance.is_alive() {
                if instance.root.is_instance_valid() && !instance.synchronizer.is_instance_valid() {
                    self.report(
                        &instance.name,
                        "its TickwireSynchronizer has been freed, so it has left the match",
                    );
                }
                _ = self.world(|world| world.despawn(entity));
                self.instances.borrow_mut().remove(&entity);
                instance
                    .synchronizer
                    .is_instance_valid()
                    .then(|| instance.synchronizer.clone().bind_mut().entity = None);
                continue;
            }
            let is_predicted = self.store_settings(&instance);
            self.store(&instance, &mut bytes);
            // Both ends must start each tick from the same rounded values.
            if instance.has_tick && is_predicted {
                self.load((&instance.root, &instance.kind), entity, Timeline::Now);
            }
        }
    }

    /// Gives whether a client predicts it.
    fn store_settings(&self, instance: &Instance) -> bool {
        let (settings, predicted_by) =
            (instance.synchronizer.bind().settings(), instance.synchronizer.bind().predicted_by);
        let (entity, old) = (instance.entity.get(), instance.settings.replace(Some(settings)));
        let has_place = settings.visibility != Visibility::EVERYONE || settings.view_radius > 0.0;
        let position = has_place.then(|| position_of(&instance.root)).flatten();
        if old != Some(settings) || position.is_some() {
            let stored = self.world(|world| {
                position.map_or(Ok(()), |position| world.set_position(entity, position))?;
                if old.map(|old| old.visibility) != Some(settings.visibility) {
                    world.set_visibility(entity, settings.visibility)?;
                }
                if let Some(owner) =
                    settings.owner.filter(|_| old != Some(settings) && settings.view_radius > 0.0)
                {
                    world.set_view(owner, Some(View::around(entity, settings.view_radius)))?;
                }
                world.set_owner(entity, settings.owner)
            });
            self.check(instance, stored);
        }
        predicted_by == Prediction::Everyone
            || (predicted_by == Prediction::Owner && settings.owner.is_some())
    }

    /// Has the world know of a node that the game has just added, and of who sees it.
    pub(crate) fn settle(&self, node: &Gd<Node>) -> Option<Entity> {
        self.adopt_entered();
        let entity = self.entity_around(Some(node.clone()))?;
        self.instance(entity)
            .filter(|it| self.is_server && it.is_valid())
            .map(|it| self.store_settings(&it));
        Some(entity)
    }
}

fn position_of(root: &Gd<Node>) -> Option<[f32; 3]> {
    match root.clone().try_cast::<Node3D>() {
        Ok(node) => Some(node.get_global_position().to_array()),
        Err(node) => node
            .try_cast::<Node2D>()
            .ok()
            .map(|it| it.get_global_position())
            .map(|it| [it.x, it.y, 0.0]),
    }
}

pub(super) fn container(kind: &Kind) -> Result<Gd<Node>, String> {
    let spawner = kind.spawning.as_ref().map(|it| &it.0).filter(|it| it.is_instance_valid());
    spawner
        .ok_or_else(|| format!("the scene of `{}` is in no TickwireSpawner", kind.name))?
        .bind()
        .container()
}

pub(super) fn instantiate(kind: &Kind, player: i64) -> Result<Gd<Node>, String> {
    let root = kind.spawning.as_ref().and_then(|it| it.1.instantiate());
    let root =
        root.ok_or_else(|| format!("the scene of `{}` cannot be instantiated", kind.name))?;
    TickwireSynchronizer::under(&root).into_iter().for_each(|mut it| it.bind_mut().player = player);
    Ok(root)
}
