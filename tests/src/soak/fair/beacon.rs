//! Objects with a look-ahead, which last from scene to scene.

use desk_game::prelude::*;
use desk_game::{Ids, Result};

const LOOKAHEAD: Duration = Duration::from_millis(5);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Beacon {
    /// Folds in all that it sees, so that one event out of order shows in the digest.
    memory: u64,
}

/// Goes from one of these beacons to another for ever.
#[derive(Clone, Serialize, Deserialize)]
struct Flash(Ids);

impl Object for Beacon {
    fn define(kind: &mut Kind<Self>) {
        kind.named("beacon").lookahead(LOOKAHEAD).never_despawns();
        kind.on("flash", |beacon, Flash(beacons), cx| {
            beacon.memory = beacon.memory.rotate_left(7) ^ cx.now().as_nanos();
            let delay = LOOKAHEAD + cx.random(Exponential(4 * LOOKAHEAD));
            if beacon.memory.is_multiple_of(8) {
                cx.record("flash delay", delay);
            }
            cx.send_after(cx.random(beacons), delay, Flash(beacons));
        });
    }
}

pub fn light(count: usize, world: &mut World) -> Result {
    let beacons = world.spawn_each(count, |_| Beacon::default())?;
    world.door().broadcast(Time::ZERO, Flash(beacons));
    Ok(())
}
