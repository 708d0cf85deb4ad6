//! What the player holds, scenes, the pause menu and a shipped game, each with saves, journals, seeks and peers.

mod devices;
mod held;
mod history;
#[cfg(feature = "window")]
mod inspector;
mod online;
mod pause_menu;
mod restarts;
mod scenes;
mod shipping;
pub mod table;
