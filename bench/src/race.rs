//! Runs contenders in turns, so that a change in the machine's load reaches them all alike.

use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;

/// Long enough that only the first tick of a turn finds the others' data in the caches.
const TURN_TICKS: usize = 20;

/// A server and its clients, all joined and holding the world.
pub trait Contender {
    /// Moves the world on, and runs one tick of the server and of each client.
    fn tick(&mut self) -> Result<Sample>;

    /// Lets the last state arrive, and compares what each client has with the world.
    fn check(&mut self) -> Result<()>;
}

/// What one tick cost.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub server: Duration,
    /// The part of `server` that quantized and stored the game's values.
    pub writing: Duration,
    /// The mean over the clients, as are the sizes.
    pub client: Duration,
    pub bytes: f64,
    pub snapshot_bits: Option<f64>,
}

/// What a tick of one contender costs. Times are medians unless named otherwise; sizes are means.
#[derive(Clone, Copy)]
pub struct Figures {
    pub server_ms: f64,
    pub mean_server_ms: f64,
    pub p99_server_ms: f64,
    pub longest_server_ms: f64,
    pub writing_ms: f64,
    pub client_ms: f64,
    pub bytes: f64,
    pub snapshot_bits: Option<f64>,
}

impl Figures {
    pub fn of(samples: &[Sample]) -> Self {
        let median_ms = |part: fn(&Sample) -> Duration| quantile_ms(samples.iter().map(part), 0.5);
        let count = samples.len() as f64;
        let bits = samples.iter().map(|it| it.snapshot_bits).sum::<Option<f64>>();
        Self {
            server_ms: median_ms(|it| it.server),
            mean_server_ms: samples.iter().map(|it| millis(it.server)).sum::<f64>() / count,
            p99_server_ms: quantile_ms(samples.iter().map(|it| it.server), 0.99),
            longest_server_ms: quantile_ms(samples.iter().map(|it| it.server), 1.0),
            writing_ms: median_ms(|it| it.writing),
            client_ms: median_ms(|it| it.client),
            bytes: samples.iter().map(|it| it.bytes).sum::<f64>() / count,
            snapshot_bits: bits.map(|bits| bits / count),
        }
    }
}

/// Measures `ticks` of each contender, after `warm_up_ticks` that do not count.
pub fn race(
    mut contenders: Vec<Box<dyn Contender>>,
    warm_up_ticks: usize,
    ticks: usize,
) -> Result<Vec<Figures>> {
    let mut samples = vec![Vec::new(); contenders.len()];
    let total = warm_up_ticks + ticks;
    for first in (0..total).step_by(TURN_TICKS) {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            for _ in first..total.min(first + TURN_TICKS) {
                samples.push(contender.tick()?);
            }
        }
    }
    contenders.iter_mut().try_for_each(|contender| contender.check())?;
    Ok(samples.iter().map(|samples| Figures::of(&samples[warm_up_ticks..])).collect())
}

/// Does the work, and says how much of this thread's processor time it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = ThreadTime::now();
    let result = work();
    (start.elapsed(), result)
}

/// The time that `share` of the times are at or below. There must be at least one.
fn quantile_ms(times: impl Iterator<Item = Duration>, share: f64) -> f64 {
    let mut times: Vec<Duration> = times.collect();
    times.sort();
    millis(times[((times.len() - 1) as f64 * share).round() as usize])
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
