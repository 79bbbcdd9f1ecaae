//! The threads that a server lends to its transports.

/// Runs shares of a transport's work side by side, on rayon's threads. Without the feature
/// `parallel` they run in turn.
#[derive(Clone, Copy, Debug)]
pub struct Threads(usize);

impl Threads {
    /// For this many shares, from 1 to 256.
    pub fn new(shares: usize) -> Self {
        Self(shares.clamp(1, 256))
    }

    /// How many shares the work should be cut into.
    pub fn shares(self) -> usize {
        self.0
    }

    /// Returns when `work` has been done on every share.
    pub fn run<T: Send>(self, shares: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        #[cfg(feature = "parallel")]
        let shares = rayon::iter::ParallelBridge::par_bridge(shares);
        #[cfg(feature = "parallel")]
        use rayon::iter::ParallelIterator;
        shares.for_each(&work);
    }
}
