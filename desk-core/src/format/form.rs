//! The saved form of a kind's objects: its version, its migrations, and the tuning that is kept beside it.
//!
//! An object is written as its *meaning*, which is its serde fields, and then its *tuning*, if its kind
//! has any. Invariant: an object whose tuning cannot be used still loads, and is told to rebuild it.

use std::any::{Any, TypeId};
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::value::{decode, encode_checked, skip};
use crate::base::digest::Digester;
use crate::base::{Id, Time};

/// The versions under which a kind's objects are saved.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Versions {
    pub meaning: u32,
    pub tuning: Option<u32>,
}

impl Default for Versions {
    /// Those of a kind that declares none, and of every kind in format 1.
    fn default() -> Self {
        Self { meaning: 1, tuning: None }
    }
}

impl Versions {
    /// Whether an object that was `saved` under those versions has to be rebuilt for these.
    pub fn rebuilds(self, saved: Self) -> bool {
        self.meaning != saved.meaning || (self.tuning.is_some() && self.tuning != saved.tuning)
    }
}

/// This object was loaded from another [version](crate::Kind::version), or without its
/// [tuning](crate::Kind::tuning). If its kind has a handler for this message, it arrives in the first round
/// after the load, so that the object can set its timers again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rebuilt;

/// The circumstances in which a kind's objects are read.
#[derive(Clone, Copy)]
pub(crate) struct Loading<'a> {
    pub now: Time,
    pub saved: Versions,
    /// Whether an object's kind has a handler for a type of message.
    pub handles: &'a dyn Fn(Id, TypeId) -> bool,
}

/// What [`Kind::on_load`](crate::Kind::on_load) is told about a load.
pub struct Loaded<'a> {
    loading: Loading<'a>,
    is_rebuilt: bool,
}

impl Loaded<'_> {
    /// The time on the world's clock.
    pub fn now(&self) -> Time {
        self.loading.now
    }

    /// Whether the kind of `id` has a handler for messages of type `M`, in the program that is loading.
    pub fn handles<M: Any>(&self, id: Id) -> bool {
        (self.loading.handles)(id, TypeId::of::<M>())
    }

    /// Whether the object was migrated, or the file has no tuning of the kind's version. The tuning must
    /// then be rebuilt from the other fields.
    pub fn is_rebuilt(&self) -> bool {
        self.is_rebuilt
    }
}

impl fmt::Debug for Loaded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded").field("now", &self.now()).field("is_rebuilt", &self.is_rebuilt).finish()
    }
}

type Migration<T> = Box<dyn Fn(&mut &[u8]) -> Result<T, String> + Send + Sync>;
type LoadHook<T> = Box<dyn Fn(&mut T, &Loaded) + Send + Sync>;

/// A kind's tuning, whatever its type.
trait Tuning<T>: Send + Sync {
    /// Writes the tuning of `object`, and proves that it will load by putting it into `copy`.
    fn encode(&self, object: &T, copy: &mut T, into: &mut Vec<u8>) -> Result<(), String>;

    fn decode(&self, object: &mut T, bytes: &mut &[u8]) -> Result<(), String>;

    fn digest(&self, object: &T, digester: &mut Digester);
}

struct Accessors<Get, Set> {
    get: Get,
    set: Set,
}

impl<T, U, Get, Set> Tuning<T> for Accessors<Get, Set>
where
    U: Serialize + DeserializeOwned,
    Get: Fn(&T) -> U + Send + Sync,
    Set: Fn(&mut T, U) -> Result<(), String> + Send + Sync,
{
    fn encode(&self, object: &T, copy: &mut T, into: &mut Vec<u8>) -> Result<(), String> {
        let tuning = encode_checked(&(self.get)(object), into)?;
        (self.set)(copy, tuning)
    }

    fn decode(&self, object: &mut T, bytes: &mut &[u8]) -> Result<(), String> {
        (self.set)(object, decode(bytes)?)
    }

    fn digest(&self, object: &T, digester: &mut Digester) {
        digester.add(&(self.get)(object));
    }
}

fn in_tuning(cause: String) -> String {
    format!("its tuning is at fault: {cause}")
}

/// How the objects of one kind are written, read and hashed.
pub(crate) struct Form<T> {
    versions: Versions,
    /// By the version that each one reads.
    migrations: Vec<(u32, Migration<T>)>,
    tuning: Option<Box<dyn Tuning<T>>>,
    load_hooks: Vec<LoadHook<T>>,
}

impl<T> Default for Form<T> {
    fn default() -> Self {
        Self { versions: Versions::default(), migrations: Vec::new(), tuning: None, load_hooks: Vec::new() }
    }
}

impl<T: Serialize + DeserializeOwned> Form<T> {
    pub fn versions(&self) -> Versions {
        self.versions
    }

    pub fn set_version(&mut self, version: u32) {
        self.versions.meaning = version;
    }

    pub fn add_migration<Old: Serialize + DeserializeOwned>(
        &mut self,
        version: u32,
        convert: impl Fn(Old) -> Result<T, String> + Send + Sync + 'static,
    ) {
        self.migrations.push((version, Box::new(move |bytes| convert(decode(bytes)?))));
    }

    pub fn set_tuning<U: Serialize + DeserializeOwned>(
        &mut self,
        version: u32,
        get: impl Fn(&T) -> U + Send + Sync + 'static,
        set: impl Fn(&mut T, U) -> Result<(), String> + Send + Sync + 'static,
    ) {
        self.versions.tuning = Some(version);
        self.tuning = Some(Box::new(Accessors { get, set }));
    }

    pub fn add_load_hook(&mut self, hook: impl Fn(&mut T, &Loaded) + Send + Sync + 'static) {
        self.load_hooks.push(Box::new(hook));
    }

    /// Hashes a slot, which may be vacant.
    pub fn digest(&self, object: Option<&T>, digester: &mut Digester) {
        digester.add(&object);
        if let (Some(object), Some(tuning)) = (object, &self.tuning) {
            tuning.digest(object, digester);
        }
    }

    /// Appends `object` to `into`, or refuses if it would not load.
    pub fn encode(&self, object: &T, into: &mut Vec<u8>) -> Result<(), String> {
        let mut copy = encode_checked(object, into)?;
        match &self.tuning {
            Some(tuning) => tuning.encode(object, &mut copy, into).map_err(in_tuning),
            None => Ok(()),
        }
    }

    /// Takes one object off the front of `bytes`.
    pub fn decode(&self, bytes: &mut &[u8], loading: Loading) -> Result<T, String> {
        let is_rebuilt = self.versions.rebuilds(loading.saved);
        let mut object = self.decode_meaning(bytes, loading.saved.meaning)?;
        match &self.tuning {
            Some(tuning) if !is_rebuilt => tuning.decode(&mut object, bytes).map_err(in_tuning)?,
            _ if loading.saved.tuning.is_some() => skip(bytes)?,
            _ => {}
        }
        for hook in &self.load_hooks {
            hook(&mut object, &Loaded { loading, is_rebuilt });
        }
        Ok(object)
    }

    fn decode_meaning(&self, bytes: &mut &[u8], saved: u32) -> Result<T, String> {
        let own = self.versions.meaning;
        if saved == own {
            return decode(bytes);
        }
        if let Some((_, migrate)) = self.migrations.iter().find(|(version, _)| *version == saved) {
            return migrate(bytes);
        }
        let fix = if saved > own {
            "use a newer game".to_owned()
        } else {
            format!("add `kind.migrate({saved}, ..)`")
        };
        Err(format!("it was saved as version {saved}, and this game has version {own}; {fix}"))
    }
}
