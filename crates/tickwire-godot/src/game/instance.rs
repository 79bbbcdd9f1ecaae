//! A node that stands for an entity, and the copying between the two.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use tickwire_engine::{Entity, PlayerId, Timeline};

use super::{Game, TICK_FUNCTION};
use crate::kinds::{Component, Kind};
use crate::nodes::{Settings, TickwireSynchronizer};
use crate::{character, named};

pub(super) struct Instance {
    pub(super) entity: Cell<Entity>,
    pub(super) kind: Rc<Kind>,
    pub(super) root: Gd<Node>,
    pub(super) synchronizer: Gd<TickwireSynchronizer>,
    /// For an error about it once it has been freed.
    pub(super) name: String,
    /// It is part of a scene that both ends load, and was not spawned.
    pub(super) is_placed: bool,
    pub(super) has_tick: bool,
    is_character: bool,
    /// On a server, what the world was last told.
    pub(super) settings: Cell<Option<Settings>>,
    /// On a client, the parent that the node was put under.
    pub(super) parent: Cell<Option<Entity>>,
}

impl Instance {
    pub(super) fn is_valid(&self) -> bool {
        self.root.is_instance_valid() && self.synchronizer.is_instance_valid()
    }

    pub(super) fn is_alive(&self) -> bool {
        self.is_valid() && self.root.is_inside_tree() && !self.root.is_queued_for_deletion()
    }

    /// Takes it out of the match, and frees it if it was spawned.
    pub(super) fn release(&self) {
        if self.synchronizer.is_instance_valid() {
            self.synchronizer.clone().bind_mut().entity = None;
        }
        if !self.is_placed && self.root.is_instance_valid() {
            self.root.clone().queue_free();
        }
    }
}

impl Game {
    pub(super) fn instance(&self, entity: Entity) -> Option<Rc<Instance>> {
        self.instances.borrow().get(&entity).cloned()
    }

    pub(super) fn all_instances(&self) -> Vec<Rc<Instance>> {
        self.instances.borrow().values().cloned().collect()
    }

    /// The root of an entity, or with `None` of the game.
    pub(crate) fn root_of(&self, entity: Option<Entity>) -> Option<Gd<Node>> {
        let root =
            entity.map_or(Some(self.root.clone()), |it| Some(self.instance(it)?.root.clone()));
        root.filter(Gd::is_instance_valid)
    }

    /// The nearest entity whose root is at or above a node.
    pub(crate) fn entity_around(&self, node: Option<Gd<Node>>) -> Option<Entity> {
        std::iter::successors(node, |node| node.get_parent()).find_map(|node| {
            let entity = TickwireSynchronizer::under(&node)?.bind().entity?;
            self.instance(entity).filter(|it| it.root == node).map(|_| entity)
        })
    }

    /// Follows a peer's path from an entity's root, and never out of it.
    pub(crate) fn resolve(&self, from: Option<Entity>, path: &str) -> Option<Gd<Node>> {
        let root = self.root_of(from)?;
        root.get_node_or_null(path).filter(|node| *node == root || root.is_ancestor_of(node))
    }

    pub(super) fn register(
        &self,
        entity: Entity,
        kind: &Rc<Kind>,
        root: Gd<Node>,
        is_placed: bool,
    ) -> Result<Rc<Instance>, String> {
        let mut synchronizer =
            TickwireSynchronizer::under(&root).ok_or("it has no TickwireSynchronizer")?;
        synchronizer.bind_mut().entity = Some(entity);
        let has_tick = root.has_method(TICK_FUNCTION);
        let instance = Rc::new(Instance {
            entity: entity.into(),
            kind: kind.clone(),
            name: named(&root),
            is_character: has_tick && character::is_character(&root),
            settings: None.into(),
            parent: None.into(),
            root,
            synchronizer,
            is_placed,
            has_tick,
        });
        self.instances.borrow_mut().insert(entity, instance.clone());
        Ok(instance)
    }

    pub(super) fn announce(&self, instance: &Instance, signal: &str) {
        let spawner =
            instance.kind.spawning.as_ref().map(|it| it.0.clone()).filter(Gd::is_instance_valid);
        if let Some(mut spawner) = spawner.filter(|_| !instance.is_placed && instance.is_valid()) {
            spawner.emit_signal(signal, vslice![instance.root]);
        }
    }

    pub(super) fn check(&self, instance: &Instance, result: Result<(), String>) {
        result.unwrap_or_else(|cause| self.report(&instance.name, &cause));
    }

    fn encode(
        &self,
        root: &Gd<Node>,
        component: &Component,
        bytes: &mut Vec<u8>,
    ) -> Result<(), String> {
        bytes.resize(component.size_bytes, 0);
        component.properties.iter().try_for_each(|property| {
            let holder = property.holder(root);
            let holder = holder.ok_or_else(|| "is of a node that has been freed".to_owned());
            let encoded =
                holder.and_then(|it| property.slot.encode(&it.get_indexed(&property.name), bytes));
            encoded.map_err(|cause| format!("property `{}` {cause}", property.path))
        })
    }

    /// Copies a node into the world. A client leaves what it did not change unpredicted.
    pub(super) fn store(&self, instance: &Instance, bytes: &mut Vec<u8>) {
        let entity = instance.entity.get();
        let set = |index, bytes: &[u8]| {
            self.world(|world| {
                let mut known = if self.is_server { Vec::new() } else { vec![0; bytes.len()] };
                match !self.is_server
                    && world.get(Timeline::Now, index, entity, &mut known)?
                    && known == bytes
                {
                    true => Ok(()),
                    false => world.set(index, [entity], bytes, bytes.len()),
                }
            })
        };
        for component in &instance.kind.components {
            self.check(
                instance,
                self.encode(&instance.root, component, bytes)
                    .and_then(|()| set(component.index, bytes)),
            );
        }
        if instance.is_character && instance.is_valid() {
            self.check(
                instance,
                set(self.floor.index, &[character::is_on_floor(&mut instance.root.clone()).into()]),
            );
        }
    }

    /// Copies an entity into a node. A property that has the value already is not set.
    pub(super) fn load(
        &self,
        (root, kind): (&Gd<Node>, &Kind),
        entity: Entity,
        timeline: Timeline,
    ) {
        for component in &kind.components {
            let mut bytes = vec![0; component.size_bytes];
            if self.world(|world| world.get(timeline, component.index, entity, &mut bytes))
                != Ok(true)
            {
                continue;
            }
            for property in &component.properties {
                let holder = property.holder(root);
                if let Some((mut holder, value)) = holder.zip(property.slot.decode(&bytes))
                    && holder.get_indexed(&property.name) != value
                {
                    holder.set_indexed(&property.name, &value);
                }
            }
        }
    }

    pub(super) fn load_floor(&self, instance: &Instance) {
        let (entity, mut is_on) = (instance.entity.get(), [0]);
        if instance.is_character
            && instance.is_alive()
            && self.world(|it| it.get(Timeline::Now, self.floor.index, entity, &mut is_on))
                == Ok(true)
        {
            character::set_on_floor(&mut instance.root.clone(), is_on[0] != 0);
        }
    }

    pub(super) fn run_tick_function(&self, instance: &Instance, delta: f32) {
        if instance.has_tick && instance.is_alive() {
            let mut bytes = vec![0; self.input.size_bytes];
            _ = self.world(|world| world.input(instance.entity.get(), &mut bytes));
            let input =
                self.input.decode(&bytes).or_else(|| self.input.decode(&vec![0; bytes.len()]));
            let called = instance
                .root
                .clone()
                .try_call(TICK_FUNCTION, vslice![delta, input.unwrap_or_default()]);
            self.check(
                instance,
                called
                    .map(drop)
                    .map_err(|_| format!("`{TICK_FUNCTION}` must take `delta` and `input`")),
            );
        }
    }

    pub(crate) fn seen_by(
        &self,
        player: Option<PlayerId>,
        entity: Entity,
        path: &GString,
    ) -> Result<Variant, String> {
        let instance = self.instance(entity).ok_or("the node is not in the match")?;
        let mut all = instance
            .kind
            .components
            .iter()
            .flat_map(|it| it.properties.iter().map(move |property| (it, property)));
        let (component, property) = all
            .find(|it| it.1.path == *path)
            .ok_or_else(|| format!("`{path}` is not among its properties"))?;
        let (player, mut bytes) =
            (player.ok_or("`seen_by` needs a player")?, vec![0; component.size_bytes]);
        let is_seen =
            self.world(|world| world.seen_by(player, component.index, entity, &mut bytes))?;
        Ok(property.slot.decode(&bytes).filter(|_| is_seen).unwrap_or_default())
    }
}
