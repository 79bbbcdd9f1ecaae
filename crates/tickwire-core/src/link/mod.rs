//! Sequence numbers, acks, channels, round trip, loss and send rate.
