//! Games on the DESK kernel: frames, input, a window, and a runner with a command line.
//!
//! A [`Game`] lists its kinds of [`Object`], lays out a [`World`] and says how to draw it.
//! [`Game::run`] then plays it in a window, or headless where there is none. A [`Session`] is the same
//! game with no window and no thread of its own, for tests and for other people's loops.
//!
//! This crate re-exports `desk-core` and `desk-gpu`, so a game needs one `use`: the [`prelude`].

// The layers, from the lowest up. Each imports only from those before it; `app` and `bridges` are one.
#[cfg_attr(target_family = "wasm", macro_use)]
mod base;

mod parts;

mod app;
mod bridges;

mod runtime;

pub use app::{
    Cursor, Dial, Game, Loop, Options, Population, Report, Saves, Steering, View, acoustics, input, menu,
    sound,
};
pub use base::{Clock, Error, Files, GpuError, Reader, Result, WorldError, read_text};
#[cfg(feature = "bevy")]
pub use bridges::bevy;
#[cfg(feature = "ggrs")]
pub use bridges::net;
#[cfg(feature = "rapier")]
pub use bridges::rigid;
/// For a game's [own flags](run).
#[doc(no_inline)]
pub use clap;
pub use desk_core::ranks;
#[cfg(feature = "proptest")]
pub use desk_core::testing;
pub use desk_core::{
    BoundedDoor, Call, Cause, Chain, Chance, Context, Digest, Distribution, Door, DoorError, Effect,
    Exponential, Fault, Gone, Group, Id, Ids, Journal, Kind, KindStats, Loaded, Message, Object, Paced,
    Pending, Pool, Random, Rate, RealTime, Rebuilt, Recording, Save, Sequence, Snapshot, Stats, Step, Steps,
    Time, Timer, WindowCut, WindowStats, World, WorldBuilder, governor, math, platform, process, schedule,
    stats, tasks,
};
pub use desk_gpu::{Backend, Filter, Gpu, Placed, Portable, Shader, draw, wave};
#[doc(no_inline)]
pub use glam::{DVec2, IVec2, dvec2, ivec2};
#[cfg(feature = "levels")]
pub use parts::level;
pub use parts::{Bursts, CameraOrder, CameraRig, Ease, Gauge, jobs, paths, space};
#[cfg(feature = "gamepad")]
pub use runtime::Gamepads;
pub use runtime::{Control, Session, Signal, SoundOutput, run};

/// What most games use.
pub mod prelude {
    #[doc(no_inline)]
    pub use std::process::ExitCode;
    #[doc(no_inline)]
    pub use std::time::Duration;

    #[doc(no_inline)]
    pub use serde::{Deserialize, Serialize};

    #[doc(no_inline)]
    pub use crate::draw::{Camera, Canvas, Colour, Text};
    #[doc(no_inline)]
    pub use crate::input::{
        Bindings, Button, InputChanged, PadButton, PointerMoved, Press, Pressed, ReadInput, Release, Released,
    };
    #[doc(no_inline)]
    pub use crate::menu::PauseMenu;
    #[doc(no_inline)]
    pub use crate::space::{Body, Contact, Disc, Entered, Left, Material, Rested, Space, Wall, Zone};
    #[doc(no_inline)]
    pub use crate::{
        Chance, Context, Control, DVec2, Dial, Ease, Exponential, Game, Gauge, Group, IVec2, Id, Kind,
        Object, Options, Rate, Reader, Sequence, Time, Timer, View, World, dvec2, ivec2, math,
    };
}
