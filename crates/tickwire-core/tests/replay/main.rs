//! Replays, spectators and kill-cams, in a game that has every other feature on.

mod checking;
mod damage;
mod game;
mod kill_cams;
mod playing;
mod portable;
mod recording;
mod spectators;
mod stored;
