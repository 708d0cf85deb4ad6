//! An object that does whatever a test tells it to, so that a test needs no kinds of its own.

use std::sync::Arc;
use std::time::Duration;

use desk_core::{Context, Id, Kind, Object, Time, Timer, World, WorldBuilder};
use serde::{Deserialize, Serialize};

/// Emits a line for each word, sample and hook. `A` is registered before `B`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Puppet<const K: usize> {
    pub name: String,
    pub value: u64,
    pub timer: Timer,
}

pub type A = Puppet<0>;
pub type B = Puppet<1>;

type Deed<const K: usize> = Arc<dyn Fn(&mut Puppet<K>, &mut Context<Puppet<K>>) + Send + Sync>;

/// A message that holds a closure. The closure is not saved, so a test that saves must not have one pending.
#[derive(Clone, Serialize, Deserialize)]
pub struct Do<const K: usize> {
    #[serde(skip)]
    deed: Option<Deed<K>>,
}

pub fn deed<const K: usize>(
    deed: impl Fn(&mut Puppet<K>, &mut Context<Puppet<K>>) + Send + Sync + 'static,
) -> Do<K> {
    Do { deed: Some(Arc::new(deed)) }
}

impl<const K: usize> Object for Puppet<K> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["a", "b"][K]);
        kind.on("do", |puppet, Do::<K> { deed }, cx| {
            if let Some(deed) = deed {
                deed(puppet, cx);
            }
        });
        kind.on("word", |puppet, word: char, cx| cx.emit(format!("{} {word}", puppet.name)));
        kind.on_sample(|puppet, dt, cx| cx.emit(format!("{} sample {dt:?}", puppet.name)));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(format!("{} spawned", self.name));
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(format!("{} despawned", self.name));
    }
}

pub fn named<const K: usize>(name: &str) -> Puppet<K> {
    Puppet { name: name.to_owned(), ..Puppet::default() }
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A world at time zero with the puppets `a0`, `a1`, `b0` and `b1`.
pub struct Stage {
    pub world: World,
    pub a: [Id; 2],
    pub b: [Id; 2],
}

impl Stage {
    pub fn new() -> Self {
        Self::with(World::builder())
    }

    pub fn with(builder: WorldBuilder) -> Self {
        let mut world = builder.kind::<A>().kind::<B>().build().unwrap();
        let b = ["b0", "b1"].map(|name| world.spawn::<B>(named(name)).unwrap());
        let a = ["a0", "a1"].map(|name| world.spawn::<A>(named(name)).unwrap());
        world.advance_by(Duration::ZERO).unwrap();
        world.take_effects().for_each(drop);
        Self { world, a, b }
    }

    /// Has `who` do something at `millis`.
    pub fn at<const K: usize>(
        &self,
        millis: u64,
        who: Id,
        what: impl Fn(&mut Puppet<K>, &mut Context<Puppet<K>>) + Send + Sync + 'static,
    ) {
        self.world.door().send(who, Time::from_millis(millis), deed(what));
    }

    /// Advances to `millis`, and returns the lines that were emitted, as `millisecond/microstep text`.
    pub fn lines(&mut self, millis: u64) -> Vec<String> {
        self.world.advance_to(Time::from_millis(millis)).unwrap();
        let line = |effect: desk_core::Effect| {
            let text = effect.get::<String>().unwrap();
            format!("{}/{} {text}", effect.time.as_nanos() / 1_000_000, effect.microstep)
        };
        self.world.take_effects().map(line).collect()
    }
}
