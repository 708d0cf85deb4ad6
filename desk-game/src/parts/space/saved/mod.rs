//! The space in a save.
//!
//! `meaning` is what the world is: bodies, their paths, walls and zones. It is the space's serde form. `tuning`
//! is how the engine was getting on with that: leases, plans and the solver's last forces. It is saved beside the
//! meaning under its own version, and a file with any other version loads without it.
//!
//! Invariant: a change to the meaning's types needs a new `MEANING_VERSION` and a migration, as `first_release`
//! has. A change to the tuning's types, or to what the engine does with them, needs only a new `TUNING_VERSION`.

mod first_release;
mod meaning;
mod tuning;

use desk_core::Kind;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::meaning::Meaning;
use self::tuning::Tuning;
use super::Space;

const MEANING_VERSION: u32 = 2;
const TUNING_VERSION: u32 = 3;

pub fn define(kind: &mut Kind<Space>) {
    kind.version(MEANING_VERSION);
    kind.migrate(1, |old: first_release::Space| old.into_meaning()?.into_space(None));
    kind.tuning(TUNING_VERSION, Tuning::of, |space, tuning| {
        *space = Meaning::of(space).into_space(Some(tuning))?;
        Ok(())
    });
    kind.on_load(|space, loaded| {
        if loaded.is_rebuilt() {
            space.engine.rebuild(loaded.now());
        }
    });
}

fn damaged(what: &str) -> String {
    format!("it is damaged: {what} cannot be right")
}

impl Serialize for Space {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Meaning::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Space {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Meaning::deserialize(deserializer)?.into_space(None).map_err(D::Error::custom)
    }
}
