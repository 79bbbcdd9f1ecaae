//! Running the game's step on a server and on a client.

use super::step::{End, Step};
use crate::predictor::{History, Input, PredictionError, Restore};
use crate::{Client, Server};

/// # Running the step
impl Server {
    /// Runs the game's step for this tick, with one input for each player.
    ///
    /// Call it between [`receive`](Self::receive) and [`send`](Self::send). Further calls in the
    /// same tick see the same inputs. See [`prediction`](crate::prediction) for an example.
    pub fn simulate<I: Input, R>(
        &mut self,
        step: impl FnOnce(&mut Step<'_, I>) -> R,
    ) -> Result<R, PredictionError> {
        let time = (self.tick(), self.tick_rate_hz());
        let run = |server: &mut Self| Step::run(End::Server(server), time, step);
        match self.settle_inputs::<I>()? {
            Some(input) => self.capture_step(input, run),
            None => run(self),
        }
    }
}

/// # Running the step
impl Client {
    /// Sends this frame's input, and runs `step` for each tick that has come due: none or several,
    /// as the frame rate has it, and first again for any that the server has corrected.
    ///
    /// Call it once a frame, between [`receive`](Self::receive) and [`send`](Self::send). It does
    /// nothing until the client has the world. See [`prediction`](crate::prediction) for an
    /// example.
    ///
    /// An engine that must run each tick itself makes the same calls that this does:
    ///
    /// ```
    /// # use tickwire_core::{Client, prediction::{Input, PredictionError, Step}};
    /// # fn frame<I: Input>(client: &mut Client, input: &I, step: fn(&mut Step<I>)) -> Result<(), PredictionError> {
    /// client.set_input(input)?;
    /// if let Some(rollback) = client.reconcile() {
    ///     println!("{rollback}"); // and restore the engine from `client.predicted`
    /// }
    /// while client.advance().is_some() {
    ///     client.simulate(step)?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn predict<I: Input>(
        &mut self,
        input: &I,
        mut step: impl FnMut(&mut Step<'_, I>),
    ) -> Result<(), PredictionError> {
        self.set_input(input)?;
        self.reconcile();
        while self.advance().is_some() {
            self.simulate(&mut step)?;
        }
        Ok(())
    }

    /// As [`predict`](Self::predict), for a step that also keeps state outside the schema. That is
    /// saved after each tick and restored before a replay.
    pub fn predict_with<I: Input, S: Restore>(
        &mut self,
        input: &I,
        state: &mut History<S>,
        mut step: impl FnMut(&mut S, &mut Step<'_, I>),
    ) -> Result<(), PredictionError> {
        self.set_input(input)?;
        let is_rollback = self.reconcile().is_some();
        if let Some(tick) = self.reconciled_tick() {
            state.settle(tick);
        }
        if is_rollback {
            state.restore_settled();
        }
        while let Some(tick) = self.advance() {
            self.simulate(|world| step(state, world))?;
            state.save(tick);
        }
        Ok(())
    }

    /// The last part of [`predict`](Self::predict): runs `step` on the tick that
    /// [`advance`](Self::advance) opened. It may be called more than once for a tick, as to read the
    /// input before an engine's systems run and to write their results after.
    pub fn simulate<I: Input, R>(
        &mut self,
        step: impl FnOnce(&mut Step<'_, I>) -> R,
    ) -> Result<R, PredictionError> {
        let time = self.predicted_tick().zip(self.clock().map(|clock| clock.tick_rate_hz()));
        Step::run(End::Client(self), time.ok_or(PredictionError::NoTick)?, step)
    }
}
