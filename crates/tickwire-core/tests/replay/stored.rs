//! Version 1 of the format. The file is never changed.

use tickwire_core::replay::MarkKind;
use tickwire_core::{PlayerId, Tick};

use crate::game::*;

const VERSION_1: &[u8] = include_bytes!("version_1.replay");

fn digest(earlier: u64, world: &World) -> u64 {
    let mut text = String::new();
    for (entity, (owner, parent, components)) in world {
        let [entity, parent] = [entity, parent].map(|it| it.map(|it| it.to_bits()));
        text += &format!("{entity:?} {:?} {parent:?}", owner.map(|it| it.0));
        for (name, values) in components {
            text.extend(values.iter().map(|value| format!(" {name}={value}")));
        }
    }
    text.bytes().fold(earlier, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
}

#[test]
fn it_has_the_worlds_that_its_server_had() {
    let (mut client, mut sum) = (play(VERSION_1.to_vec()), 0);
    each_snapshot(&mut client, |client, _| sum = digest(sum, &of_client(client)));
    assert_eq!(sum, 0x46d0_ffb9_6a0d_c8fd);
    assert_eq!(client.level(), Some("docks"));
}

#[test]
fn it_has_its_marks_and_each_players_messages() {
    let marks = open(VERSION_1.to_vec()).survey().unwrap().marks;
    let marks = Vec::from_iter(marks.into_iter().map(|mark| (mark.tick.0, mark.kind)));
    let joins = [1, 2, 3].map(|player| (9, MarkKind::Joined(PlayerId(player))));
    let rest = [
        (109, MarkKind::Bookmark("first blood".into())),
        (109, MarkKind::Level("docks".into())),
        (409, MarkKind::Left(PlayerId(3))),
    ];
    assert_eq!(marks, [joins, rest].concat());
    for (player, said) in [(1, "team all near"), (3, "all others")] {
        let (mut client, mut heard) = (play(VERSION_1.to_vec()), Vec::new());
        client.playback().unwrap().watch_as(Some(PlayerId(player)));
        each_snapshot(&mut client, |client, _| heard.extend(chat(client)));
        assert_eq!(heard.join(" "), said);
    }
}

#[test]
fn it_has_the_inputs_that_its_step_needs() {
    let check = |last| {
        let verdict = open(VERSION_1.to_vec()).check_step(&schema(), |world| {
            if world.tick() <= last {
                step(world)
            }
        });
        verdict.unwrap().map(|found| found.tick)
    };
    assert_eq!((check(Tick(500)), check(Tick(400))), (None, Some(Tick(401))));
}
