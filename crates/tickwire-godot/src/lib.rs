//! Tickwire's add-on for Godot. The comments on its classes are the editor's class reference.
//!
//! A property's setter, a node's `_ready` and a signal can all run a script, which can call back into
//! the add-on. So nothing is borrowed while Godot is called.

#![allow(unsafe_code, missing_docs, reason = "the `godot` crate's macros need both")]

mod character;
mod game;
mod kinds;
mod nodes;
mod record;
mod rpc;

use godot::classes::Engine;
use godot::prelude::*;

struct Tickwire;

#[gdextension]
unsafe impl ExtensionLibrary for Tickwire {}

/// How an error names a node.
fn named(node: &Gd<Node>) -> String {
    if !node.is_instance_valid() {
        return "a freed node".into();
    }
    match node.get_scene_file_path() {
        _ if Engine::singleton().is_editor_hint() => node.get_name().to_string(),
        _ if node.is_inside_tree() => node.get_path().to_string(),
        file if file.is_empty() => node.get_name().to_string(),
        file => format!("{} in {file}", node.get_name()),
    }
}

/// Every node of a class at or under `root`, parents first.
fn find_all<T: Inherits<Node>>(root: &Gd<Node>) -> Vec<Gd<T>> {
    let (mut found, mut next) = (Vec::new(), std::collections::VecDeque::from([root.clone()]));
    while let Some(node) = next.pop_front() {
        next.extend(node.get_children().iter_shared());
        found.extend(node.try_cast::<T>().ok());
    }
    found
}
