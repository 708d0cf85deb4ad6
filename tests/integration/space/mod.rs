//! Bodies, walls and zones.

mod motion;
mod random_scenes;
