use rail::railway::*;
use tickwire::mirror::ObjectId;

use crate::game::Game;

fn paused() -> Game {
    let mut game = Game::new();
    game.edit(Edit::SetSpeed(0)).unwrap();
    game
}

fn middle(game: &Game, track: ObjectId) -> Point {
    let [from, to] = game.world.get::<Track>(track).unwrap().ends(&game.world).unwrap();
    Point { x_m: (from.x_m + to.x_m) / 2, y_m: (from.y_m + to.y_m) / 2 }
}

fn north_of_central(game: &Game, metres: i32) -> Edit {
    let central = game.station("Central");
    let at = position(&game.world, central).unwrap();
    Edit::LayTrack(End::Node(central), End::Point(Point { y_m: at.y_m + metres, ..at }))
}

fn change(track: Way, was: &Signal, signal: &Signal) -> Edit {
    Edit::ChangeSignal { track, was: was.clone(), signal: signal.clone() }
}

fn barring(tag: &str) -> Signal {
    Signal::NoWay { having: vec![tag.into()], lacking: vec![] }
}

#[test]
fn what_is_built_is_booked_to_the_cent() {
    let mut game = paused();
    let (funds_cents, track) = (game.funds_cents(), Way::Id(game.track("Central", "Museum")));
    game.edit(north_of_central(&game, 3279)).unwrap();
    game.edit(change(track, &Signal::Block, &Signal::None)).unwrap();
    game.edit(change(track, &Signal::None, &Signal::Block)).unwrap();
    let [spent] = game.world.global::<Building>().unwrap().periods[..] else { panic!() };
    assert_eq!((spent.track_cents, spent.signal_cents), (131_160_000, 500_000));
    assert_eq!(funds_cents - game.funds_cents(), 131_660_000);
}

#[test]
fn a_refusal_quotes_the_whole_price_and_the_true_balance() {
    let mut game = paused();
    game.world.global_mut::<Treasury>().unwrap().funds_cents = 100_000_099;
    let refusal = game.edit(north_of_central(&game, 3279)).unwrap_err();
    assert_eq!(refusal.reason(), "it costs $1,311,600, and the treasury has $1,000,000");
    assert_eq!(game.funds_cents(), 100_000_099);
}

#[test]
fn track_that_ends_on_a_track_carries_trains_onto_it() {
    let mut game = Game::new();
    let (gap, back) = (game.track("Old Mill", "Westfield"), game.track("Westfield", "Old Mill"));
    let on = middle(&game, back);
    game.edit(Edit::RemoveTrack(gap)).unwrap();
    game.run(700, |_| {});
    let stranded = game.world.iter::<Train>().find(|(_, train)| train.status == Status::NoPath);
    let stranded = stranded.unwrap().0;
    let beside = End::Point(Point { y_m: on.y_m + 10, ..on });
    game.edit(Edit::LayTrack(End::Node(game.station("Gardens")), beside)).unwrap();
    game.run(1500, |_| {});
    let train = game.world.get::<Train>(stranded).unwrap();
    assert_eq!((train.status, train.node), (Status::Finished, game.station("Westfield")));
}

#[test]
fn a_track_can_be_joined_under_a_moving_train() {
    for seconds_in in [1, 20] {
        let mut game = Game::new();
        let track = game.track("Westfield", "Old Mill");
        while game.world.get::<Track>(track).unwrap().train.is_none() {
            game.run(1, |_| {});
        }
        game.run(seconds_in, |_| {});
        let train = game.world.get::<Track>(track).unwrap().train.unwrap();
        let on = End::Point(middle(&game, track));
        game.edit(Edit::LayTrack(on, End::Node(game.station("Airport")))).unwrap();
        game.run(900, |world| {
            let held = world.iter::<Track>().filter(|(_, track)| track.train == Some(train));
            let held: Vec<_> = held.map(|(id, _)| id).collect();
            assert_eq!(held, Vec::from_iter(world.get::<Train>(train).unwrap().track));
        });
        assert_eq!(game.world.get::<Train>(train).unwrap().node, game.station("Lighthouse"));
    }
}

#[test]
fn track_is_not_laid_over_track() {
    let mut game = paused();
    let [mill, westfield] = ["Old Mill", "Westfield"].map(|name| End::Node(game.station(name)));
    let refusal = game.edit(Edit::LayTrack(mill, westfield)).unwrap_err();
    assert_eq!(refusal.reason(), "there is a track there already");
    game.edit(Edit::RemoveTrack(game.track("Old Mill", "Westfield"))).unwrap();
    let quote = Quote::new(&game.world, mill, westfield).unwrap();
    assert_eq!(quote.cents, quote.length_m as i64 * TRACK_CENTS_PER_M, "one direction");
}

#[test]
fn an_edit_stands_only_on_what_its_player_saw() {
    let mut game = Game::new();
    let track = Way::Id(game.track("Central", "Museum"));
    game.edit(change(track, &Signal::Block, &barring(" Red"))).unwrap();
    let refusal = game.edit(change(track, &Signal::Block, &barring("Blue"))).unwrap_err();
    assert_eq!(refusal.reason(), "another player has just changed it");
    game.edit(change(track, &barring(" Red"), &barring("Ring"))).unwrap();
    assert_eq!(track.find(&game.world).unwrap().1.signal, barring("Ring"));

    let (train, was) =
        game.world.iter::<Train>().map(|(id, it)| (id, it.tags.clone())).next().unwrap();
    let tag = |tag: &str| Edit::ChangeTags { train, was: was.clone(), tags: vec![tag.into()] };
    game.edit(tag("first")).unwrap();
    assert_eq!(game.edit(tag("second")), Err(refusal));
}

#[test]
fn a_track_is_found_by_its_ends_before_its_id_is_known() {
    let mut game = paused();
    let from = position(&game.world, game.station("Central")).unwrap();
    let track = Way::Between(from, Point { y_m: from.y_m + 3279, ..from });
    game.edit(north_of_central(&game, 3279)).unwrap();
    game.edit(change(track, &Signal::Block, &barring("Red"))).unwrap();
    assert_eq!(track.find(&game.world).unwrap().1.signal, barring("Red"));
}
