//! Decides how much earlier or later a client should send its inputs.

/// The weight of one tick in the mean of the inputs in hand.
const MEAN_WEIGHT: f32 = 1.0 / 8.0;

/// The weight of one tick in the measures of unevenness, which should outlast a quiet moment.
const SLOW_WEIGHT: f32 = 1.0 / 128.0;

/// What is kept in hand on a clean link, and what loss and jitter may add to it. With the whole
/// ticks that arrive, that is between 2 and 4.
const CLEAN_TARGET_TICKS: f32 = 2.5;
const ROUGH_EXTRA_TICKS: f32 = 1.1;

/// No link is helped by more, and a rewind's limit depends on it.
const MAX_TARGET_TICKS: f32 = 16.0;

/// After this many ticks with no new input the link is out, which no lead can mend.
const OUTAGE_TICKS: u32 = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Steering {
    mean_ticks: Option<f32>,
    previous_ticks: f32,
    /// The mean change in hand from tick to tick. Loss and jitter both raise it.
    roughness_ticks: f32,
    /// The mean number of new inputs in a packet, which is above one for a slow client.
    batch_ticks: f32,
    quiet_ticks: u32,
}

impl Steering {
    pub(super) fn packet_arrived(&mut self, new_ticks: u64) {
        let new_ticks = new_ticks.min(OUTAGE_TICKS.into()) as f32;
        self.batch_ticks += (new_ticks - self.batch_ticks) * MEAN_WEIGHT;
        self.quiet_ticks = 0;
    }

    /// `in_hand_ticks` is negative when the newest input is for a tick already played.
    pub(super) fn tick_played(&mut self, in_hand_ticks: f32) {
        self.quiet_ticks = self.quiet_ticks.saturating_add(1);
        if self.quiet_ticks > OUTAGE_TICKS {
            self.mean_ticks = None;
            return;
        }
        let in_hand_ticks = in_hand_ticks.max(-MAX_TARGET_TICKS);
        if let Some(mean) = &mut self.mean_ticks {
            *mean += (in_hand_ticks - *mean) * MEAN_WEIGHT;
            let change = (in_hand_ticks - self.previous_ticks).abs().min(4.0);
            self.roughness_ticks += (change - self.roughness_ticks) * SLOW_WEIGHT;
        } else {
            self.mean_ticks = Some(in_hand_ticks);
        }
        self.previous_ticks = in_hand_ticks;
    }

    pub(super) fn mean_ticks(&self) -> Option<f32> {
        self.mean_ticks
    }

    pub(super) fn target_ticks(&self) -> f32 {
        let rough = (self.roughness_ticks * 6.0).min(ROUGH_EXTRA_TICKS);
        // Inputs that come in batches run down between them, so the mean sits half a batch higher.
        let batched = (self.batch_ticks - 3.0).max(0.0) / 2.0;
        (CLEAN_TARGET_TICKS + rough + batched).min(MAX_TARGET_TICKS)
    }

    /// How many more ticks the client should lead by.
    pub(super) fn shortfall_ticks(&self) -> f32 {
        let Some(mean) = self.mean_ticks else { return 0.0 };
        let shortfall = self.target_ticks() - mean;
        // On an even link the count is a whole number, and chasing a fraction would never settle.
        let is_settled = self.roughness_ticks < 0.1 && shortfall.abs() < 0.75;
        if is_settled { 0.0 } else { shortfall }
    }
}
