//! What `move_and_slide` remembers from one tick to the next.

use godot::prelude::*;

pub(crate) fn is_character(node: &Gd<Node>) -> bool {
    node.is_class("CharacterBody2D") || node.is_class("CharacterBody3D")
}

pub(crate) fn is_on_floor(body: &mut Gd<Node>) -> bool {
    body.call("is_on_floor", &[]).booleanize()
}

/// Godot has no setter for it, so the body is made to find or leave the floor, and then put back.
pub(crate) fn set_on_floor(body: &mut Gd<Node>, is_on: bool) {
    if is_on_floor(body) == is_on {
        return;
    }
    let kept = ["position", "velocity"].map(|name| (name, body.get(name)));
    if is_on {
        body.call("apply_floor_snap", &[]);
    } else {
        let up = body.get("up_direction");
        body.set("velocity", &up);
        body.call("move_and_slide", &[]);
    }
    kept.iter().for_each(|(name, value)| body.set(*name, value));
}
