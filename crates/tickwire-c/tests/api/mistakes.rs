use std::ptr::{from_ref, null, null_mut};

use tickwire_c::*;

use crate::game::*;

#[track_caller]
fn refused(status: tw_status, expected: tw_status, words: &str) {
    assert_eq!(status, expected, "{}", error());
    assert!(error().contains(words), "{}", error());
}

fn open(options: &tw_options) -> tw_status {
    unsafe { tw_open(options, &mut null_mut()) }
}

#[test]
fn null_pointers_are_refused_by_name() {
    let world = World::open(&options(TW_SERVE));
    let entity = world.spawn(0, 0);
    unsafe {
        refused(tw_open(null(), &mut null_mut()), TW_BAD_ARGUMENT, "`options` is null");
        refused(tw_open(&options(TW_SERVE), null_mut()), TW_BAD_ARGUMENT, "`world` is null");
        refused(open(&options(TW_JOIN)), TW_BAD_ARGUMENT, "`address` is null");
        refused(tw_close(null_mut()), TW_BAD_ARGUMENT, "`world` is null");
        refused(tw_set(world.0, X, entity, null(), 4), TW_BAD_ARGUMENT, "`values` is null");
        refused(
            tw_get(world.0, TW_NOW, X, entity, null_mut(), 4),
            TW_BAD_ARGUMENT,
            "`value` is null",
        );
        refused(tw_poll(world.0, null_mut()), TW_BAD_ARGUMENT, "`event` is null");
        refused(
            tw_update(world.0, 0.0, null(), 2, None, null_mut()),
            TW_BAD_ARGUMENT,
            "`input` is null",
        );
        refused(
            tw_update(world.0, f64::NAN, null(), 0, None, null_mut()),
            TW_BAD_ARGUMENT,
            "the time is NaN",
        );
    }
}

#[test]
fn a_closed_world_and_an_ended_step_are_stale() {
    let (world, mut kept) = (World::open(&options(TW_SERVE)), null_mut());
    world.update(0, Keys::default(), &mut |step| kept = step.0);
    refused(tw_despawn(kept, 1), TW_STALE_HANDLE, "ended");
    ok(tw_close(world.0));
    let _later = World::open(&options(TW_SERVE));
    refused(tw_close(world.0), TW_STALE_HANDLE, "closed");
    refused(tw_despawn(world.0, 1), TW_STALE_HANDLE, "closed");
}

#[test]
fn a_step_cannot_reach_outside_itself() {
    let (world, mut statuses) = (World::open(&options(TW_SERVE)), Vec::new());
    world.update(0, Keys::default(), &mut |step| {
        let update = unsafe { tw_update(step.0, 1.0, null(), 0, None, null_mut()) };
        statuses = vec![
            update,
            tw_close(step.0),
            tw_close(world.0),
            tw_despawn(world.0, 1),
            open(&options(TW_SERVE)),
        ];
    });
    assert_eq!(statuses, [TW_IN_CALLBACK; 5]);
    refused(tw_once(world.0, 0, 0), TW_WRONG_END, "step");
}

#[test]
fn wrong_types_sizes_entities_and_ends_are_told_apart() {
    let game = Match::new(&options(TW_SERVE), 2, c"off");
    let (server, runner) = (game.server, game.runners[0]);
    refused(server.try_set(X, runner, 1.0_f64), TW_WRONG_SIZE, "`X` was described as 4 bytes");
    refused(
        server.try_set(KEYS, runner, Keys::default()),
        TW_BAD_ARGUMENT,
        "`Keys` is not a component",
    );
    refused(server.try_set(5, runner, 0), TW_BAD_ARGUMENT, "no type 5");
    refused(server.try_set(X, 0, 0), TW_BAD_ARGUMENT, "names none");
    refused(game.clients[0].try_set(X, runner, 0), TW_WRONG_END, "server");
    refused(server.send(TW_TO_SERVER, 0, 0, 1), TW_WRONG_END, "client");
    refused(server.send(99, 0, 0, 1), TW_BAD_ARGUMENT, "`to` is 99");
    refused(tw_seek(server.0, 0), TW_WRONG_END, "replay");
    refused(tw_set_parent(server.0, runner, runner), TW_BAD_ARGUMENT, "child of itself");
    refused(unsafe { tw_simulate_link(server.0, c"lag".as_ptr()) }, TW_BAD_ARGUMENT, "lag");

    let (entities, mut count) = ([77, runner], 0);
    let set = |count| unsafe {
        tw_set_many(server.0, X, entities.as_ptr(), [1.0_f32, 2.0].as_ptr().cast(), 4, count)
    };
    refused(set(2), TW_NO_ENTITY, "77v0");
    assert_eq!(server.get(TW_NOW, X, runner), Some(2.0));
    refused(set(usize::MAX), TW_WRONG_SIZE, "that large");
    refused(
        unsafe { tw_list(server.0, TW_NOW, X, &mut 0, null_mut(), 4, 1, &mut count) },
        TW_WRONG_SIZE,
        "room for 1",
    );
    assert_eq!(count, 2);
}

#[test]
fn options_from_a_later_header_open_unless_they_set_what_is_new() {
    #[repr(C)]
    struct Later(tw_options, u64);
    let later = |added| Later(tw_options { size: size_of::<Later>(), ..options(TW_SERVE) }, added);
    let open_later = |it: Later| unsafe { tw_open(from_ref(&it).cast(), &mut null_mut()) };
    assert_eq!(open_later(later(0)), TW_OK);
    refused(open_later(later(1)), TW_WRONG_SIZE, "older library");
    refused(
        open(&tw_options { size: 0, ..options(TW_SERVE) }),
        TW_WRONG_SIZE,
        "`size` of `options` is 0",
    );
}

/// Programs that are built today pass these sizes for good. A struct that grows must go on taking them.
#[test]
#[cfg(target_pointer_width = "64")]
fn the_first_sizes_of_the_structs_are_kept() {
    let sizes = [
        size_of::<tw_field>(),
        size_of::<tw_type>(),
        size_of::<tw_options>(),
        size_of::<tw_info>(),
        size_of::<tw_event>(),
    ];
    assert_eq!(sizes, [88, 48, 120, 88, 64]);
}

#[test]
fn a_struct_that_is_described_wrongly_is_refused_with_its_field() {
    let float = field(c"x", TW_F32, 0, 4);
    for (fields, words) in [
        (vec![field(c"x", TW_F64, 0, 4)], "takes 4 bytes, and one F64 takes 8"),
        (vec![field(c"x", TW_F32, 6, 4)], "ends past"),
        (vec![field(c"x", TW_F32, usize::MAX, 4)], "ends past"),
        (vec![field(c"x", TW_TEXT, 0, 0)], "no room"),
        (vec![field(c"x", 0, 0, 4)], "kind"),
        (vec![field(c"y", TW_F32, 0, 4), field(c"x", TW_F32, 2, 4)], "overlaps `y`"),
        (vec![float, field(c"x", TW_F32, 4, 4)], "twice"),
        (vec![tw_field { step: -1.0, ..float }], "step"),
        (vec![tw_field { step: 0.1, kind: TW_I32, ..float }], "no use for `step`"),
        (vec![tw_field { flags: TW_PRESS, ..float }], "only an input"),
        (vec![tw_field { flags: TW_POSITION, kind: TW_I32, ..float }], "three floats"),
    ] {
        refused(
            open(&options_of(TW_SERVE, &[described::<u64>(c"Body", TW_COMPONENT, &fields)])),
            TW_BAD_ARGUMENT,
            words,
        );
        assert!(error().contains("Body.x"), "{}", error());
    }
}
