use std::io;

use tickwire_core::link::Direction::{Inbound, Outbound};
use tickwire_core::link::{LinkSimulation, SimulatedLink};

use crate::probe::{delays_ms, probe};

fn parse(spec: &str, files: &[(&str, &[u8])]) -> Result<LinkSimulation, String> {
    let read = |name: &str| {
        let file = files.iter().find(|(file, _)| *file == name);
        file.map(|(_, bytes)| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
    };
    LinkSimulation::parse_with(spec, read).map_err(|error| error.to_string())
}

fn link(spec: &str, files: &[(&str, &[u8])]) -> SimulatedLink {
    let mut link = SimulatedLink::new(1);
    link.set(parse(spec, files).unwrap()).unwrap();
    link
}

const PINGS: &str = "seq,send_ms,rtt_ms,lost\n1,0,41.5,0\n2,100,,1\n3,200,60,0\n";

#[test]
fn a_ping_log_sets_delay_and_loss_from_its_first_packet_and_repeats() {
    let mut link = link("trace=a.csv", &[("a.csv", PINGS.as_bytes())]);
    let arrivals = probe(&mut link, Outbound, 8, [7000, 7150, 7250, 7300]);
    assert_eq!(delays_ms(&arrivals), [20.75, 30.0, 20.75]);
}

#[test]
fn both_directions_play_a_trace_from_the_same_start() {
    let mut link = link("trace=a.csv", &[("a.csv", PINGS.as_bytes())]);
    assert_eq!(delays_ms(&probe(&mut link, Outbound, 8, [7000])), [20.75]);
    assert_eq!(delays_ms(&probe(&mut link, Inbound, 8, [7250])), [30.0]);
}

#[test]
fn a_stall_in_a_ping_log_holds_packets_for_its_whole_length_and_in_order() {
    let rtt_ms = |ms: u64| if (1000..4000).contains(&ms) { 4020 - ms } else { 20 };
    let rows: String = (0..100).map(|n| format!("{},{}\n", n * 50, rtt_ms(n * 50))).collect();
    let text = format!("send_ms,rtt_ms\n{rows}");
    for direction in [Outbound, Inbound] {
        let mut link = link("trace=a.csv", &[("a.csv", text.as_bytes())]);
        let arrivals = probe(&mut link, direction, 8, (0..450).map(|n| n * 10));
        assert!(arrivals.len() == 450 && arrivals.is_sorted_by_key(|arrival| arrival.number));
        let is_in_stall = |ms: f64| (1001.0..4000.0).contains(&ms);
        assert!(
            !arrivals.iter().any(|arrival| is_in_stall(arrival.sent_ms as f64 + arrival.delay_ms))
        );
        assert_eq!(arrivals[449].delay_ms, 10.0);
    }
}

#[test]
fn a_ping_log_reads_the_same_however_it_was_saved() {
    let clean = parse("trace=a.csv", &[("a.csv", PINGS.as_bytes())]).unwrap();
    let utf16 = format!("\u{feff}{}", PINGS.replace(',', "\t"));
    let saved = [
        format!("\u{feff}{}", PINGS.replace('\n', "\r\n")),
        PINGS.replace('\n', "\r"),
        PINGS.replace(',', ";").replace('.', ","),
        format!("Drive, day 2\n,,,\n{}\n\n", PINGS.to_uppercase().replace('_', " ")),
        PINGS
            .replace("send_ms", "\"send\n(ms)\"")
            .replace("\n2,", "\n# a \"tunnel, a, b, c, d\n2,"),
        "\"RTT (ms)\", Send (ms)\n\"41.5\", 5000\n,5100\n60,5200".into(),
    ];
    let utf16 = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(parse("trace=a.csv", &[("a.csv", &bytes)]).as_ref(), Ok(&clean));
    }
}

#[test]
fn a_mahimahi_pair_gives_each_direction_its_own_slots_and_repeats() {
    let files: &[(&str, &[u8])] = &[("car.down", b"10\n10\n40\n"), ("car.up", b"25\r\n")];
    for spec in ["trace=car.down", "trace=car.up"] {
        // Two of these fill a slot.
        let arrivals = probe(&mut link(spec, files), Inbound, 722, [0, 0, 0, 0, 0, 0, 0, 81]);
        assert_eq!(delays_ms(&arrivals), [10.0, 10.0, 10.0, 10.0, 40.0, 40.0, 50.0, 9.0]);
        assert_eq!(
            delays_ms(&probe(&mut link(spec, files), Outbound, 722, [0, 25, 26])),
            [25.0, 0.0, 24.0]
        );
    }
    let arrivals =
        probe(&mut link("down.trace=car.down,queue=20ms", &files[..1]), Inbound, 722, [0; 7]);
    assert_eq!(arrivals.len(), 4);
}

#[test]
fn a_bad_trace_names_the_file_the_line_and_the_cause() {
    for (name, text, expected) in [
        (
            "a.csv",
            "send_ms,rtt_ms\n0,5\n9,n/a",
            "a.csv, line 3: column `rtt_ms` holds \"n/a\", which is not a",
        ),
        (
            "a.csv",
            "send_ms,rtt_ms\n0,-5",
            "line 2: column `rtt_ms` holds \"-5\", which is negative",
        ),
        ("a.csv", "send_ms,rtt_ms\n9,5\n3,5", "line 3: `send_ms` falls from 9 to 3"),
        ("a.csv", "send_ms,rtt_ms\n0,5,5", "line 2: the row has 3 cells"),
        ("a.csv", "send_ms,rtt_ms\n0,5\n1e300,5", "a week at most"),
        ("a.csv", "send_ms,rtt_ms\n", "no rows under the header"),
        ("a.csv", "send_ms,rtt_ms\n0,\n5,", "no row has a value for `rtt_ms`"),
        ("a.csv", "send_ms,rtt_ms\n#DIV/0!,5", "line 2: column `send_ms` holds \"#DIV/0!\""),
        ("a.csv", "time,ping\n0,5", "no header row names the columns"),
        ("a.down", "5\nsoon", "a.down, line 2: \"soon\" is neither"),
        ("a.down", "5\n3", "line 2: 3 comes after 5"),
        ("a.down", "0\n0", "needs a time above 0 ms"),
        ("a.down", "5", "a.up: entity not found; it is the other half of a pair"),
    ] {
        let error = parse(&format!("trace={name}"), &[(name, text.as_bytes())]).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_damaged_trace_is_refused_or_plays_and_never_panics() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut played = 0;
    for _ in 0..2000 {
        let mut bytes = rng.choice([PINGS, "0\n7\n7\n604800000\n"]).unwrap().as_bytes().to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = *rng.choice(b"0199e-.,;\"\n\xff").unwrap();
        }
        if parse("trace=a", &[("a", &bytes)]).is_ok() {
            let times_ms = [0, 1, 500, 1 << 40];
            played += probe(&mut link("trace=a", &[("a", &bytes)]), Inbound, 2000, times_ms).len();
        }
    }
    assert!(played > 100, "{played}");
}
