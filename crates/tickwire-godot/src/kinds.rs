//! The schema that a game's scenes make.

use std::rc::Rc;

use godot::classes::Engine;
use godot::global::var_to_bytes;
use godot::prelude::*;
use tickwire_engine::{Access, Role, TypeSpec};

use crate::nodes::{TickwireSpawner, TickwireSynchronizer};
use crate::record::{Slot, empty_struct};
use crate::{find_all, named};

/// One synchronized property of a kind.
pub(crate) struct Property {
    /// As the game wrote it.
    pub(crate) path: GString,
    /// From the root. `None` for the root itself.
    pub(crate) node: Option<NodePath>,
    pub(crate) name: NodePath,
    pub(crate) slot: Slot,
    /// What the scene was saved with, as bytes, so that no node shares an array with it.
    pub(crate) saved: PackedByteArray,
}

impl Property {
    /// `None` if it, or the root, has been freed.
    pub(crate) fn holder(&self, root: &Gd<Node>) -> Option<Gd<Node>> {
        node_at(root.is_instance_valid().then_some(root)?, self.node.as_ref())
    }
}

fn node_at(root: &Gd<Node>, path: Option<&NodePath>) -> Option<Gd<Node>> {
    path.map_or_else(|| Some(root.clone()), |path| root.get_node_or_null(path))
}

pub(crate) struct Component {
    /// Its place among the types.
    pub(crate) index: usize,
    pub(crate) size_bytes: usize,
    pub(crate) properties: Vec<Property>,
}

/// What the nodes with one synchronizer's name have in common.
pub(crate) struct Kind {
    pub(crate) name: String,
    /// The first has the kind's name, and tells a client what an entity is.
    pub(crate) components: Vec<Component>,
    pub(crate) spawning: Option<(Gd<TickwireSpawner>, Gd<PackedScene>)>,
}

impl Kind {
    /// Adds the kind's components to `types`, or shares those that are there.
    pub(crate) fn read(
        synchronizer: &Gd<TickwireSynchronizer>,
        types: &mut Vec<TypeSpec>,
    ) -> Result<Self, String> {
        let root = synchronizer.get_parent().ok_or("a TickwireSynchronizer needs a parent")?;
        let (name, listed) =
            (synchronizer.bind().kind_name(), synchronizer.bind().properties.clone());
        let mut drafts = vec![(empty_struct(&name, Role::Component(Access::Everyone)), Vec::new())];
        for resource in listed.iter_shared().flatten() {
            let resource = resource.bind();
            let mistake =
                |cause: &str| format!("{}: property `{}` {cause}", named(&root), resource.path);
            let ((node, property), (component, field)) =
                (resource.target(), resource.wire_names(&name));
            let holder = node_at(&root, node.as_ref())
                .ok_or_else(|| mistake("is of a node that does not exist"))?;
            let saved = holder.get_indexed(&property);
            let kind = declared_in_editor(&holder, &property).unwrap_or(saved.get_type());
            let role = Role::Component(resource.sent_to.access());
            let at = drafts.iter().position(|it| it.0.name == component).unwrap_or_else(|| {
                drafts.push((empty_struct(&component, role), Vec::new()));
                drafts.len() - 1
            });
            let (spec, properties) = &mut drafts[at];
            if spec.role != role {
                return Err(mistake(&format!(
                    "is sent to other players than the rest of `{component}`"
                )));
            }
            let slot =
                Slot::add(spec, &field, kind, resource.precision()).map_err(|it| mistake(&it))?;
            properties.push(Property {
                path: resource.path.clone(),
                node,
                name: property,
                slot,
                saved: var_to_bytes(&saved),
            });
        }
        let share = |(spec, properties): (TypeSpec, _)| {
            let (size_bytes, index) =
                (spec.size_bytes, types.iter().position(|it| it.name == spec.name));
            if index.is_some_and(|index| types[index] != spec) {
                let way_out = "give its synchronizer another `component_name`";
                return Err(format!(
                    "{}: `{}` has other properties elsewhere; {way_out}",
                    named(&root),
                    spec.name
                ));
            }
            types.extend(index.is_none().then_some(spec));
            Ok(Component { index: index.unwrap_or(types.len() - 1), size_bytes, properties })
        };
        Ok(Self {
            components: drafts.into_iter().map(share).collect::<Result<_, _>>()?,
            name,
            spawning: None,
        })
    }
}

/// The editor runs no script, so there a script's variable has no value to tell its type by.
fn declared_in_editor(holder: &Gd<Node>, property: &NodePath) -> Option<VariantType> {
    let script = holder.get_script().filter(|_| Engine::singleton().is_editor_hint())?;
    let name = property.get_concatenated_subnames().to_string().split(':').next()?.to_variant();
    let declared =
        script.get_script_property_list().iter_shared().find(|it| it.get_or_nil("name") == name)?;
    let kind = VariantType::from_ord(declared.get_or_nil("type").try_to().ok()?);
    Some(if kind == VariantType::NIL { VariantType::INT } else { kind })
}

/// The kinds in the spawners' scenes, and of the nodes that are under `root` already.
pub(crate) fn read_kinds(
    root: &Gd<Node>,
    types: &mut Vec<TypeSpec>,
) -> Result<Vec<Rc<Kind>>, String> {
    let (mut spawned, mut placed) = (Vec::<Kind>::new(), Vec::new());
    for spawner in find_all::<TickwireSpawner>(root) {
        let scenes = spawner.bind().scenes.clone();
        for scene in scenes.iter_shared().flatten() {
            let mistake = |cause| {
                format!("{}: scene {} {cause}", named(&spawner.clone().upcast()), scene.get_path())
            };
            let sample = scene.instantiate().ok_or_else(|| mistake("cannot be instantiated"))?;
            let read = |it: Gd<TickwireSynchronizer>| {
                Ok((it.get_parent() == Some(sample.clone()), Kind::read(&it, types)?))
            };
            let kinds: Result<Vec<_>, String> = find_all(&sample).into_iter().map(read).collect();
            sample.free();
            let (own, inner): (Vec<_>, Vec<_>) = kinds?.into_iter().partition(|it| it.0);
            let Ok([(_, kind)]) = <[_; 1]>::try_from(own) else {
                return Err(mistake("needs one TickwireSynchronizer under its root"));
            };
            if spawned.iter().any(|other| other.name == kind.name) {
                return Err(mistake(
                    "is listed twice, or its synchronizer needs a `component_name` of its own",
                ));
            }
            spawned.push(Kind { spawning: Some((spawner.clone(), scene.clone())), ..kind });
            placed.extend(inner.into_iter().map(|it| it.1));
        }
    }
    for synchronizer in find_all(root) {
        placed.push(Kind::read(&synchronizer, types)?);
    }
    for kind in placed {
        if spawned.iter().all(|other| other.name != kind.name) {
            spawned.push(kind);
        }
    }
    Ok(spawned.into_iter().map(Rc::new).collect())
}
