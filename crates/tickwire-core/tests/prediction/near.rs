use tickwire_core::{Client, Server};

use crate::yard::{self, STRIDE, Stick, Yard};

fn yard(places: &[f32]) -> Yard {
    let client = Client::builder(yard::schema()).predict_near(["Place"], 10.0);
    Yard::new(yard::relaying(), client, "rtt=150ms", places)
}

fn predicts_the_second(yard: &Yard) -> bool {
    yard.harness.clients[0].predicted_entities().any(|entity| entity == yard.walkers[1])
}

#[test]
fn an_entity_is_predicted_while_it_is_near_and_changes_over_without_a_jump() {
    let (mut yard, mut changes) = (yard(&[0.0, 15.0]), Vec::new());
    let other = yard.walkers[1];
    for walk in [-1, 1] {
        let stick = |index| Stick::walking(if index == 1 { walk } else { 0 });
        yard.play(40, stick);
        for _ in 0..160 {
            let (was_predicted, before) =
                (predicts_the_second(&yard), yard.drawn(0, other).unwrap());
            yard.play(1, stick);
            let moved = (yard.drawn(0, other).unwrap() - before) * f32::from(walk);
            assert!((-0.001..2.6 * STRIDE).contains(&moved), "it moved by {moved}");
            if predicts_the_second(&yard) != was_predicted {
                changes.push(yard.harness.clients[0].get::<yard::Place>(other).unwrap().0);
            }
        }
    }
    assert_eq!(changes, [10.0, 11.05]);
}

#[test]
fn a_child_is_as_near_as_its_parent() {
    for (parent_place, child_place, is_near) in [(50.0, 0.0, false), (5.0, 50.0, true)] {
        let mut yard = yard(&[0.0, parent_place]);
        let child = yard.harness.server.spawn();
        yard.harness.server.set(child, &yard::Place(child_place)).unwrap();
        yard.harness.server.set_parent(child, Some(yard.walkers[1])).unwrap();
        yard.rest(20);
        assert_eq!(yard.harness.clients[0].predicted_entities().any(|it| it == child), is_near);
    }
}

#[test]
fn the_games_own_choice_overrules_the_distance() {
    for (place, choice) in [(5.0, false), (50.0, true)] {
        let mut yard = yard(&[0.0, place]);
        assert_eq!(predicts_the_second(&yard), !choice);
        yard.harness.clients[0].set_predicted(yard.walkers[1], choice);
        yard.rest(2);
        assert_eq!(predicts_the_second(&yard), choice);
    }
}

#[test]
fn a_position_that_is_not_one_is_refused() {
    let mut server = Server::builder(yard::schema()).build().unwrap();
    let mut refusal = |position: &[&str], radius| {
        let client = Client::builder(yard::schema()).predict_near(position.to_vec(), radius);
        server.connect_local(client).unwrap_err().to_string()
    };
    for position in [&[][..], &["Place", "Plaice"], &["Riding"], &["Place"; 4]] {
        assert!(refusal(position, 1.0).contains("one to three numbers"), "{position:?}");
    }
    assert_eq!(
        refusal(&["Place"], -1.0),
        r#"`predict_near` is -1 by ["Place"]; it must be a radius of zero or more"#
    );
}
