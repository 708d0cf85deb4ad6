//! A world inside someone else's loop, with `desk-core` alone. The frames are uneven, but the fuses are exact.

use std::time::Duration;

use desk_core::{Error, Kind, Object, World};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Sapper;

#[derive(Clone, Serialize, Deserialize)]
struct Light;

#[derive(Clone, Serialize, Deserialize)]
struct Fuse;

struct Boom;

impl Object for Sapper {
    fn define(kind: &mut Kind<Self>) {
        kind.on("light", |_, Light, cx| {
            cx.after(Duration::from_millis(1760), Fuse);
        });
        kind.on("fuse", |_, Fuse, cx| cx.emit(Boom));
    }
}

fn main() -> Result<(), Error> {
    let mut world = World::builder().kind::<Sapper>().build()?;
    let sapper = world.spawn(Sapper)?;
    let door = world.door();

    for frame in 0..200 {
        // The engine's own frame time and input.
        let dt = Duration::from_millis(9 + frame * 7 % 23);
        if frame % 40 == 1 {
            let stamp = world.now() + dt / 2;
            println!("frame {frame}: lit at {stamp}");
            door.send(sapper, stamp, Light);
        }

        world.advance_by(dt)?;

        for effect in world.take_effects().filter(|effect| effect.get::<Boom>().is_some()) {
            println!("frame {frame}: boom at {}", effect.time);
        }
    }
    Ok(())
}
