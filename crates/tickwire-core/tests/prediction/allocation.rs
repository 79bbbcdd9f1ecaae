use crate::game::{IDLE, Match, Pad};
use crate::yard::{self, Stick, Yard};

#[test]
fn a_steady_predicted_tick_allocates_nothing() {
    let mut game = Match::on("off");
    let mut pace = |ticks: i32| {
        for tick in 0..ticks {
            game.play(1, Pad { walk: (tick % 3 - 1) as i8, jump: tick % 5 == 0, ..IDLE });
            assert!(game.drawn_x(game.avatar).abs() < 1.0);
        }
    };
    pace(900);
    assert_eq!(allocation_counter::measure(|| pace(120)).count_total, 0);
}

#[test]
fn nor_does_one_with_relayed_inputs_and_a_neighbour() {
    let mut yard = Yard::new(yard::relaying(), yard::client(), "off", &[0.0, 5.0]);
    yard.play(900, |_| Stick::walking(0));
    let play = || yard.play(120, |_| Stick::walking(0));
    assert_eq!(allocation_counter::measure(play).count_total, 0);
}
