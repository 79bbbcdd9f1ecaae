use tickwire_core::mirror::{MirrorError, MirrorEvent, World};

use crate::rig::{LOSSY, Rig};
use crate::town::{COINS, Edit, Purse, Rock, Shop, first};

pub fn coins(world: &World) -> u32 {
    world.global::<Purse>().unwrap().coins
}

/// Waits for a client's verdicts: `None` for an acceptance, or the reason.
pub fn verdicts(rig: &mut Rig, client: usize) -> Vec<Option<String>> {
    rig.run_until(|rig| rig.clients[client].pending().count() == 0);
    let verdicts = rig.events(client).into_iter().filter_map(|event| match event {
        MirrorEvent::Accepted(..) => Some(None),
        MirrorEvent::Refused(_, refusal) => Some(Some(refusal.to_string())),
        _ => None,
    });
    verdicts.collect()
}

#[test]
fn an_author_sees_an_edit_at_once_and_on_every_frame_after() {
    let mut rig = Rig::new(LOSSY);
    rig.join();
    rig.clients[0].submit(&Edit::Build(2000)).unwrap();
    rig.clients[0].submit(&Edit::Build(3)).unwrap();
    assert_eq!(coins(rig.clients[0].world().unwrap()), COINS);
    for _ in 0..90 {
        let seen = rig.clients[0].preview(|world| (coins(world), world.count::<Rock>()));
        assert_eq!(seen, Some((COINS - 3, 53)));
        rig.step();
    }
    assert_eq!(verdicts(&mut rig, 0), [Some("too dear".into()), None]);
    assert_eq!(coins(rig.clients[1].world().unwrap()), COINS - 3);
    rig.assert_equal();
    assert_eq!(rig.stats().desyncs, 0);
    assert!(rig.ledger_bytes("edits") >= rig.stats().edit_bytes && rig.stats().edit_bytes > 0);
}

fn paint_at_once(first_writer_wins: bool) -> (Vec<Option<String>>, u32) {
    let mut rig = Rig::new("rtt=100ms");
    rig.join();
    rig.server.simulation_mut().first_writer_wins = first_writer_wins;
    let shop = first::<Shop>(rig.server.world());
    rig.clients[0].submit(&Edit::Paint(shop, 1)).unwrap();
    rig.run(2);
    rig.clients[1].submit(&Edit::Paint(shop, 2)).unwrap();
    let mut later = verdicts(&mut rig, 1);
    let sign = rig.server.world().get::<Shop>(shop).unwrap().sign;
    rig.run(60);
    rig.clients[1].submit(&Edit::Paint(shop, 3)).unwrap();
    later.extend(verdicts(&mut rig, 1));
    rig.assert_equal();
    (later, sign)
}

#[test]
fn the_later_of_two_conflicting_edits_stands() {
    assert_eq!(paint_at_once(false), (vec![None, None], 2));
}

#[test]
fn a_game_can_refuse_an_edit_made_without_sight_of_another() {
    assert_eq!(paint_at_once(true), (vec![Some("taken".into()), None], 1));
}

#[test]
fn the_server_alone_decides_who_may_edit() {
    let mut rig = Rig::new(LOSSY);
    rig.server.simulation_mut().banned = rig.harness.clients[0].player();
    rig.clients[0].submit(&Edit::Build(1)).unwrap();
    assert_eq!(verdicts(&mut rig, 0), [Some("banned".into())]);
}

#[test]
fn edits_take_effect_during_a_pause() {
    let mut rig = Rig::new(LOSSY);
    rig.clients[0].submit(&Edit::Speed(0)).unwrap();
    verdicts(&mut rig, 0);
    let steps = rig.server.world().steps();
    rig.clients[0].submit(&Edit::Build(1)).unwrap();
    assert_eq!(verdicts(&mut rig, 0), [None]);
    assert_eq!((rig.replica().steps(), coins(rig.replica())), (steps, COINS - 1));
}

#[test]
fn an_edit_sent_again_after_a_reconnect_applies_once() {
    let mut rig = Rig::new("rtt=200ms");
    rig.clients[0].submit(&Edit::Build(5)).unwrap();
    rig.run(3);
    rig.harness.set_link("loss=100%".parse().unwrap()).unwrap();

    rig.run_until(|rig| !rig.harness.clients[0].is_connected());
    assert_eq!((rig.stats().edits_accepted, rig.clients[0].pending().count()), (1, 1));
    rig.harness.set_link("rtt=200ms".parse().unwrap()).unwrap();
    assert_eq!(verdicts(&mut rig, 0), [None]);
    assert_eq!(coins(rig.server.world()), COINS - 5);
    rig.assert_equal();
}

#[test]
fn a_flood_of_edits_is_pushed_back_and_none_is_lost() {
    let mut rig = Rig::new("rtt=100ms,loss=20%");
    let results: Vec<_> = (0..257).map(|_| rig.clients[0].submit(&Edit::Build(1))).collect();
    assert!(matches!(results[256], Err(MirrorError::TooManyEdits)));
    assert_eq!(verdicts(&mut rig, 0), vec![None; 256]);
    assert_eq!(coins(rig.server.world()), COINS - 256);
}
