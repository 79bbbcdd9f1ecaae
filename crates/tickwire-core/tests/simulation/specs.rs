use tickwire_core::link::LinkSimulation;

fn words(spec: &str) -> String {
    spec.parse::<LinkSimulation>().map_or_else(|error| error.to_string(), |link| link.to_string())
}

#[test]
fn a_simulation_reads_as_words() {
    for (spec, expected) in [
        ("", "off"),
        ("wifi,off", "off"),
        ("burst=3,queue=10ms", "off"),
        ("rtt=100ms,jitter=20ms,loss=2%", "100 ms round trip, 20 ms jitter, 2% loss"),
        (" RTT = 0.1 s , Loss=0.5 ,", "100 ms round trip, 0 ms jitter, 0.5% loss"),
        ("wifi,rtt=10", "10 ms round trip, 20 ms jitter, 1% loss in bursts of 2"),
        ("rate=1.5Mbit/s,queue=1s,dup=1%", "1% duplicated, 1500 kbit/s, 1000 ms queue"),
        ("up.loss=5%", "up: 0 ms delay, 0 ms jitter, 5% loss; down: off"),
    ] {
        assert_eq!(words(spec), expected);
        assert_eq!(spec.parse::<LinkSimulation>().unwrap().is_active(), expected != "off");
    }
}

#[test]
fn negative_and_nan_count_as_zero_and_large_values_are_capped() {
    for value in [-1.0, -0.0, f64::NAN, f64::NEG_INFINITY] {
        let link = LinkSimulation::OFF
            .with_latency_ms(value)
            .with_jitter_ms(value)
            .with_loss_percent(value);
        assert_eq!(
            link.with_rate_kbps(value).with_duplicate_percent(value),
            LinkSimulation::default()
        );
    }
    assert_eq!(words("rtt=-5ms,jitter=NaN,loss=-1%"), "off");
    assert_eq!(
        words("rtt=1e9s,jitter=inf,loss=250%"),
        "5000 ms round trip, 5000 ms jitter, 100% loss"
    );
    assert_eq!(LinkSimulation::MAX_DELAY_MS, 5000.0);
}

#[test]
fn every_preset_changes_something() {
    for (name, spec) in LinkSimulation::PRESETS {
        assert_eq!(words(name), words(spec));
        assert!(name.parse::<LinkSimulation>().unwrap().is_active());
    }
}

#[test]
fn a_bad_spec_names_the_part_and_the_way_out() {
    for (spec, expected) in [
        ("rtt=fast", "at `rtt=fast`: expected a value such as `20ms`"),
        ("rtt=1ms,lose=2%", "at `lose=2%`: there is no setting `lose` (there are rtt,"),
        ("loss=2ms", "such as `20%`"),
        ("rate=500", "such as `20kbit`"),
        ("loss=0,5%", "at `5%`: expected a setting such as `rtt=100ms`, or one of off, lan,"),
        ("up.rtt=5ms", "use `up.delay`"),
        ("left.loss=1%", "use `up` or `down`"),
        ("trace=", "needs a file's name"),
        ("trace=a.csv", "a.csv: files are not read here"),
    ] {
        assert!(words(spec).contains(expected), "{}", words(spec));
    }
}
