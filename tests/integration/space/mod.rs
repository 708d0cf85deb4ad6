//! Bodies, walls and zones.

mod bounces;
mod characters;
mod examples;
mod islands;
mod oracle;
mod probe;
mod properties;
mod queries;
mod random_scenes;
mod saves;
mod scaling;
mod shapes;
mod zones;
