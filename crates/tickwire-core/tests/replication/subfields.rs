//! The ledger's rows for what is inside lists, maps and enums.

use std::collections::BTreeMap;

use tickwire_core::harness::Harness;
use tickwire_core::ledger::{Ledger, Row};
use tickwire_core::replication::ReplicationOptions;
use tickwire_core::schema::Access;
use tickwire_core::{Channel, LedgerDetail, Recipients, Replicate, Schema, Server};

use crate::game::{Position, start};
use crate::ledger::assert_adds_up;

#[derive(Replicate, Clone, Copy)]
enum Pose {
    Idle,
    Walk {
        #[replicate(step = 0.1, tolerance = 0.5)]
        speed: f32,
    },
    Cast(u8),
}

#[derive(Replicate, Clone)]
enum Charm {
    Plain,
    Runes(Vec<u8>),
    Gems { sizes: Vec<u16> },
}

#[derive(Replicate, Clone)]
struct Item {
    kind: u8,
    count: u16,
    charm: Charm,
}

#[derive(Replicate, Clone)]
struct Inventory(Vec<Item>);

#[derive(Replicate, Clone)]
struct Scores {
    round: u8,
    points: BTreeMap<u8, u16>,
    lanes: [Option<u8>; 6],
}

#[derive(Replicate)]
struct Secret(Option<u8>);

#[derive(Replicate)]
struct Loot {
    chest: u8,
    items: Vec<Item>,
}

fn game(link: &str, clients: usize, sends_apart: bool) -> Harness {
    let schema = Schema::builder()
        .component_with::<Secret>(Access::ServerOnly)
        .component::<Position>()
        .component::<Inventory>()
        .component::<Pose>()
        .component::<Scores>()
        .message::<Pose>()
        .message::<Loot>();
    let schema = schema.build().unwrap();
    let apart = schema.component_id::<Inventory>().filter(|_| sends_apart);
    let options = apart.into_iter().fold(ReplicationOptions::default(), |it, id| it.send_apart(id));
    let server = Server::builder(schema).ledger(LedgerDetail::WithEntities);
    start(server.replication(options), link, clients)
}

#[track_caller]
fn assert_rows<'a>(rows: impl Iterator<Item = Row<'a>>, expected: &[(&str, u64, u64)]) {
    let rows: Vec<_> = rows.collect();
    assert_eq!(rows.iter().map(|it| (&*it.name, it.bits, it.count)).collect::<Vec<_>>(), expected);
}

fn bits_under<'a>(rows: impl Iterator<Item = Row<'a>>, prefix: &str) -> u64 {
    rows.filter(|row| row.name.starts_with(prefix)).map(|row| row.bits).sum()
}

fn item(kind: u8) -> Item {
    Item { kind, count: 1, charm: Charm::Plain }
}

fn random_items(rng: &mut fastrand::Rng, most: usize) -> Vec<Item> {
    let item = |rng: &mut fastrand::Rng| {
        let charm = match rng.u8(..3) {
            0 => Charm::Plain,
            1 => Charm::Runes(vec![rng.u8(..); rng.usize(..12)]),
            _ => Charm::Gems { sizes: vec![rng.u16(..); rng.usize(..4)] },
        };
        Item { kind: rng.u8(..4), count: rng.u16(..3), charm }
    };
    (0..rng.usize(..most)).map(|_| item(rng)).collect()
}

fn random_pose(rng: &mut fastrand::Rng) -> Pose {
    [Pose::Idle, Pose::Walk { speed: rng.f32() * 9.0 }, Pose::Cast(rng.u8(..))][rng.usize(..3)]
}

#[test]
fn a_list_is_broken_down_by_its_elements_fields_and_keeps_its_own_row() {
    let mut harness = game("off", 2, false);
    let entity = harness.server.spawn();
    let gems = Item { charm: Charm::Gems { sizes: vec![5, 6] }, ..item(2) };
    harness.server.set(entity, &Inventory(vec![item(1), gems])).unwrap();
    harness.step();

    let ledger = harness.server.ledger().unwrap();
    // A length of two takes four bits, and there are two recipients.
    assert_rows(
        ledger.subfields(),
        &[
            ("Inventory.value (edits)", 2 * 4, 2),
            ("Inventory.value[].kind", 4 * 8, 4),
            ("Inventory.value[].count", 4 * 16, 4),
            ("Inventory.value[].charm::Plain", 2 * 2, 2),
            ("Inventory.value[].charm::Gems", 2 * 2, 2),
            ("Inventory.value[].charm::Gems.sizes (edits)", 2 * 4, 2),
            ("Inventory.value[].charm::Gems.sizes[]", 4 * 16, 4),
        ],
    );
    assert_rows(ledger.fields().take(1), &[("Inventory.value", 184, 2)]);
}

#[test]
fn a_change_is_charged_to_the_subfield_that_changed() {
    let mut harness = game("off", 1, false);
    let entity = harness.server.spawn();
    let mut play = |ticks: std::ops::Range<u16>| {
        for tick in ticks {
            let server = &mut harness.server;
            let items = vec![item(1), Item { count: tick.wrapping_mul(7919), ..item(2) }];
            server.set(entity, &Inventory(items)).unwrap();
            let points = BTreeMap::from([(1, 5), (2, tick.wrapping_mul(7919))]);
            server.set(entity, &Scores { round: 1, points, lanes: [None; 6] }).unwrap();
            server.set(entity, &Pose::Cast(tick as u8)).unwrap();
            harness.step();
        }
        let rows = harness.server.ledger().unwrap().subfields();
        rows.map(|row| (row.name.into_owned(), row.count)).collect::<BTreeMap<_, _>>()
    };
    let (before, after) = (play(0..10), play(10..110));
    let gains = after.iter().map(|(name, count)| (&**name, count - before[name]));
    assert_eq!(
        gains.filter(|&(_, count)| count > 0).collect::<Vec<_>>(),
        [
            ("Inventory.value (edits)", 100),
            ("Inventory.value[].count", 100),
            ("Pose.value::Cast.0", 100),
            ("Scores.points (edits)", 100),
            ("Scores.points[].value", 100),
        ]
    );
    assert!(after.keys().all(|name| !name.starts_with("Scores.round")));
}

#[test]
fn a_tag_is_charged_to_the_variant_that_it_names() {
    let mut harness = game("off", 1, false);
    let entity = harness.server.spawn();
    for pose in [Pose::Idle, Pose::Cast(1), Pose::Idle, Pose::Cast(2), Pose::Idle] {
        harness.server.set(entity, &pose).unwrap();
        harness.run(10);
    }
    let ledger = harness.server.ledger().unwrap();
    let count = |name: &str| ledger.subfields().find(|row| row.name == name).map(|row| row.count);
    assert!(count("Pose.value::Idle") > count("Pose.value::Cast"));
    assert!(count("Pose.value::Cast") >= Some(2));
    assert_eq!(count("Pose.value::Walk"), None);
}

#[test]
fn a_message_is_broken_down_by_field_and_variant() {
    let mut harness = game("off", 3, false);
    let server = &mut harness.server;
    let loot = Loot { chest: 9, items: vec![item(1), item(2)] };
    server.send_message(Recipients::All, Channel::ReliableOrdered, &loot).unwrap();
    server.send_message(Recipients::All, Channel::Unreliable, &Pose::Cast(3)).unwrap();
    assert_eq!(server.ledger().unwrap().call_fields().count(), 0, "nothing is sent yet");
    harness.step();

    let ledger = harness.server.ledger().unwrap();
    assert_rows(
        ledger.call_fields().filter(|row| !row.name.ends_with("(envelope)")),
        &[
            ("Pose.value::Cast", 3 * 2, 3),
            ("Pose.value::Cast.0", 3 * 8, 3),
            ("Loot.chest", 3 * 8, 3),
            ("Loot.items (edits)", 3 * 4, 3),
            ("Loot.items[].kind", 6 * 8, 6),
            ("Loot.items[].count", 6 * 16, 6),
            ("Loot.items[].charm::Plain", 6 * 2, 6),
        ],
    );
    assert_calls_add_up(ledger);
}

#[track_caller]
fn assert_calls_add_up(ledger: &Ledger) {
    for call in ledger.calls() {
        assert_eq!(bits_under(ledger.call_fields(), &call.name), call.bits, "{}", call.name);
    }
}

#[test]
fn subfields_add_up_on_every_tick_of_a_lossy_match() {
    for (seed, sends_apart) in [(1, false), (2, true)] {
        let mut harness = game("rtt=100ms,loss=10%", 2, sends_apart);
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut entities: Vec<_> = (0..6).map(|_| harness.server.spawn()).collect();
        let mut had_message_under_way = false;
        for tick in 0..500 {
            let (server, entity) = (&mut harness.server, entities[rng.usize(..6)]);
            // Now and then a value or a message takes several packets.
            let most = if tick % 60 == 7 { 2000 } else { 6 };
            server.set(entity, &Inventory(random_items(&mut rng, most))).unwrap();
            let points = (0..rng.u8(..5)).map(|_| (rng.u8(..6), rng.u16(..3))).collect();
            let lanes = [(); 6].map(|()| rng.bool().then_some(1));
            server.set(entity, &Scores { round: rng.u8(..2), points, lanes }).unwrap();
            server.set(entity, &Secret(Some(1))).unwrap();
            server.set(entity, &Position { x: rng.f32(), y: 0.0 }).unwrap();
            entities.iter().for_each(|&it| server.set(it, &random_pose(&mut rng)).unwrap());
            if tick % 50 == 0 {
                server.despawn(std::mem::replace(&mut entities[0], entity));
                entities[0] = server.spawn();
            }
            let loot = Loot { chest: 1, items: random_items(&mut rng, most) };
            server.send_message(Recipients::All, Channel::ReliableOrdered, &loot).unwrap();
            let pose = random_pose(&mut rng);
            server.send_message(Recipients::All, Channel::Unreliable, &pose).unwrap();
            harness.step();

            let ledger = harness.server.ledger().unwrap();
            for field in ["Inventory.value", "Pose.value", "Scores.points", "Scores.lanes"] {
                let total = bits_under(ledger.fields(), field);
                assert_eq!(bits_under(ledger.subfields(), field), total, "{field} at {tick}");
            }
            assert_eq!(bits_under(ledger.call_fields(), ""), bits_under(ledger.calls(), ""));
            had_message_under_way |= bits_under(ledger.call_fields(), Row::REST) > 0;
        }
        harness.set_link("off".parse().unwrap()).unwrap();
        harness.run(1200);
        let ledger = harness.server.ledger().unwrap();
        assert!(had_message_under_way && bits_under(ledger.subfields(), "Inventory") > 0);
        assert_calls_add_up(ledger);
        assert_adds_up(ledger);
    }
}

#[test]
fn messages_that_are_sent_or_dropped_leave_nothing_behind() {
    let mut harness = game("off", 1, false);
    let mut play = || {
        for _ in 0..2000 {
            let server = &mut harness.server;
            let nobody = Recipients::AllExcept(server.players().next().unwrap());
            server.send_message(nobody, Channel::Unreliable, &Pose::Idle).unwrap();
            server.send_message(Recipients::All, Channel::Unreliable, &Pose::Cast(1)).unwrap();
            harness.step();
            while harness.clients[0].poll_message::<Pose>().is_some() {}
        }
    };
    play();
    assert_eq!(allocation_counter::measure(play).count_total, 0);
}
