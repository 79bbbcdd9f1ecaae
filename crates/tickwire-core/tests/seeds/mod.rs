//! The seeds that a seeded test plays.

use std::ops::Range;

/// `TICKWIRE_SEEDS` is one seed, or a range such as `0..500`. Without it, the `usual` first ones.
pub fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var("TICKWIRE_SEEDS") else { return 0..usual };
    let number = |part: &str| -> u64 {
        let parsed = part.trim().parse();
        parsed.unwrap_or_else(|_| {
            panic!("TICKWIRE_SEEDS is `{text}`; give a seed or a range like 0..500")
        })
    };
    let seeds = match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(&text)..number(&text).saturating_add(1),
    };
    assert!(!seeds.is_empty(), "TICKWIRE_SEEDS is `{text}`, which holds no seed");
    seeds
}
