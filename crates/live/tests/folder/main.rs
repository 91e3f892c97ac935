//! The disk contract, on a real folder and a clock that the tests move.

mod events;
mod files;
mod lifecycle;
mod pool;
mod rpg;
mod world;
