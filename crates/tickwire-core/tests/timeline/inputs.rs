use tickwire_core::link::LinkSimulation;

use crate::game::*;

/// Loses all that the client sends from now on.
pub fn cut_uplink(game: &mut Harness, link: &str) {
    let down: LinkSimulation = link.parse().unwrap();
    game.set_link(LinkSimulation::asymmetric(down.clone().with_loss_percent(100.0), down)).unwrap();
}

/// How many ticks a pawn walks on after its last input.
fn ticks_walked_on(server: ServerBuilder) -> f32 {
    let (mut game, pawn) = start_with_pawn(server, "rtt=100ms");
    play(&mut game, WALK, 30);
    let last = game.clients[0].predicted::<Place>(pawn).unwrap();
    let now = game.now();
    game.clients[0].send(now);
    game.pause(0, Duration::from_secs(5));
    let age = |game: &mut Harness| {
        game.server.simulate(|world: &mut Step<Keys>| world.input_age(pawn)).unwrap()
    };
    assert_eq!(age(&mut game), Some(0));
    let lead = game.clients[0].predicted_tick().unwrap().0 - game.server.tick().0;
    play(&mut game, WALK, 240);
    assert_eq!(age(&mut game), Some(240 - lead));
    let walked = game.server.get::<Place>(pawn).unwrap().0 - last.0;
    play(&mut game, WALK, 120);
    assert_eq!(age(&mut game), Some(0));
    (walked / SPEED).round()
}

#[test]
fn a_silent_player_stops_after_half_a_second() {
    assert_eq!(ticks_walked_on(server()), 30.0);
    assert_eq!(ticks_walked_on(server().input_timeout(Duration::from_secs(2))), 120.0);
    assert!(ticks_walked_on(server().input_timeout(Duration::MAX)) > 220.0);
}

#[test]
fn a_player_whose_inputs_all_come_late_is_not_taken_for_silent() {
    let (mut game, pawn) = start_with_pawn(server(), "rtt=20ms");
    set_link(&mut game, "rtt=400ms");
    play(&mut game, WALK, 30);
    for _ in 0..120 {
        let before = game.server.get::<Place>(pawn).unwrap().0;
        play(&mut game, WALK, 1);
        assert!(game.server.get::<Place>(pawn).unwrap().0 > before);
    }
}

#[test]
fn a_press_survives_any_outage_of_up_to_twelve_ticks() {
    for link in ["rtt=10ms", "rtt=100ms,jitter=20ms", "rtt=400ms"] {
        let (mut game, pawn) = start_with_pawn(server(), link);
        let cases = (1..=12).flat_map(|it| [(it, 0), (it, it / 2), (it, it - 1)]);
        for (presses, (outage, pressed_on)) in (1..).zip(cases) {
            // Both ways, so that the server cannot ask for it.
            for tick in 0..outage {
                play(&mut game, if tick == pressed_on { FIRE } else { WALK }, 1);
                set_link(&mut game, &format!("{link},loss=100%"));
            }
            play(&mut game, WALK, 1);
            set_link(&mut game, link);
            // Long enough for the client to take the link for clean again.
            play(&mut game, WALK, 600);
            assert_eq!(game.server.get(pawn), Some(Pawn { presses }), "{link}: {outage} ticks");
        }
    }
}

#[test]
fn presses_add_little_to_what_a_clean_link_carries() {
    /// The same bits as `Keys`, but nothing in it counts as a press.
    #[derive(Replicate, Clone, Default)]
    #[replicate(rename = "Keys")]
    struct Held {
        walk: bool,
        fire: bool,
        aim: u16,
    }
    impl Input for Held {}

    fn sent_bytes<I: Input>(input: impl Fn(bool, u16) -> I, aims: bool) -> f64 {
        let (mut game, _) = start(server(), "rtt=100ms", 1);
        game.add_client(Client::builder(Schema::builder().message::<I>().build().unwrap()))
            .unwrap();
        spawn(&mut game.server, Cart);
        for tick in 0..1200u16 {
            game.server.simulate(step).unwrap();
            let aim = tick.wrapping_mul(tick) % 97 * u16::from(aims);
            game.clients[1].predict(&input(tick % 6 == 0, aim), |_| {}).unwrap();
            game.step();
        }
        game.clients[1].link_stats().unwrap().sent_bytes as f64
    }
    for aims in [false, true] {
        let with = sent_bytes(|fire, aim| Keys { fire, aim, ..WALK }, aims);
        let without = sent_bytes(|fire, aim| Held { walk: true, fire, aim }, aims);
        println!("{aims}: {}", with / without);
        assert!((1.001..1.07).contains(&(with / without)), "{with} against {without}");
    }
}
