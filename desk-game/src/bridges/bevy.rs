//! A world inside a [Bevy](https://bevy.org) app.
//!
//! The [`DeskPlugin`] advances it by Bevy's virtual time in each `PreUpdate`, so systems in `Update` see this
//! frame's state. Bevy's input has no time of its own, so it lands at the start of the frame that passes it in.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::prelude::{
    Commands, Component, Entity, IntoScheduleConfigs, MessageReader, MessageWriter, Query, Res, ResMut,
    Resource, SystemSet,
};
use bevy_transform::components::Transform;
use desk_core::{Effect, Id, Message, Object, Time, World};
use rustc_hash::FxHashSet;

/// The world, as a resource.
#[derive(Resource)]
pub struct Desk(Mutex<Running>);

/// Bevy needs a resource to be `Sync`, so this is kept in a mutex that is never contended.
struct Running {
    world: World,
    /// The effects of this frame.
    effects: Vec<Effect>,
}

impl Desk {
    /// The world, to read or to spawn in.
    pub fn world(&mut self) -> &mut World {
        &mut self.running().world
    }

    fn running(&mut self) -> &mut Running {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A Bevy message that goes in through the door, once the plugin [takes](DeskPlugin::input) its type.
#[derive(bevy_ecs::message::Message, Clone, Debug)]
pub struct Input<M: Message> {
    target: Option<Id>,
    message: M,
}

impl<M: Message> Input<M> {
    /// An input for one object.
    pub fn to(target: Id, message: M) -> Self {
        Self { target: Some(target), message }
    }

    /// An input for every object that handles it.
    pub fn to_all(message: M) -> Self {
        Self { target: None, message }
    }
}

/// A Bevy message for an [effect](DeskPlugin::effect).
#[derive(bevy_ecs::message::Message, Clone, Debug)]
#[non_exhaustive]
pub struct Emitted<E: Send + Sync + 'static> {
    /// The exact time of the effect.
    pub time: Time,
    /// The object that emitted it.
    pub emitter: Id,
    /// The effect.
    pub value: E,
}

/// The object that an entity [mirrors](DeskPlugin::mirror). Give the entity its mesh or sprite when this
/// component is `Added`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mirrors(pub Id);

/// The plugin's systems, in their order within `PreUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeskSystems {
    /// Inputs go in. Those written earlier in this frame do too.
    Input,
    /// The world advances. A handler's mistake goes to Bevy's error handler.
    Advance,
    /// Effects and transforms come out.
    Output,
}

/// Adds the messages and systems for one input, effect or mirror.
type Wiring = Box<dyn FnOnce(&mut App) + Send>;

/// What [`Plugin::build`] moves into the app.
#[derive(Default)]
struct Plan {
    world: Option<World>,
    wirings: Vec<Wiring>,
}

/// Runs a world in an app that has Bevy's `TimePlugin`.
#[must_use]
pub struct DeskPlugin(Mutex<Plan>);

impl DeskPlugin {
    /// A plugin for this world, which becomes the resource [`Desk`].
    pub fn new(world: World) -> Self {
        Self(Mutex::new(Plan { world: Some(world), wirings: Vec::new() }))
    }

    /// Passes in each [`Input<M>`].
    pub fn input<M: Message>(self) -> Self {
        self.wire(|app| {
            app.add_message::<Input<M>>();
            app.add_systems(PreUpdate, pass_inputs::<M>.in_set(DeskSystems::Input));
        })
    }

    /// Writes an [`Emitted<E>`] for each `E` that a handler emits.
    pub fn effect<E: Clone + Send + Sync + 'static>(self) -> Self {
        self.wire(|app| {
            app.add_message::<Emitted<E>>();
            app.add_systems(PreUpdate, pass_effects::<E>.in_set(DeskSystems::Output));
        })
    }

    /// Keeps an entity for each object of kind `T`, with the transform that `place` gives, for as long as the
    /// object lasts.
    pub fn mirror<T: Object>(self, place: impl Fn(&T, &World) -> Transform + Send + Sync + 'static) -> Self {
        let follow = move |mut desk: ResMut<Desk>, entities: MirrorQuery, commands: Commands| {
            update_mirrors(desk.world(), &place, entities, commands);
        };
        self.wire(move |app| {
            app.add_systems(PreUpdate, follow.in_set(DeskSystems::Output));
        })
    }

    fn wire(self, wiring: impl FnOnce(&mut App) + Send + 'static) -> Self {
        self.plan().wirings.push(Box::new(wiring));
        self
    }

    fn plan(&self) -> MutexGuard<'_, Plan> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn pass_inputs<M: Message>(mut inputs: MessageReader<Input<M>>, mut desk: ResMut<Desk>) {
    let door = desk.world().door();
    let now = desk.world().now();
    for input in inputs.read().cloned() {
        match input.target {
            Some(target) => door.send(target, now, input.message),
            None => door.broadcast(now, input.message),
        }
    }
}

fn advance(time: Res<bevy_time::Time>, mut desk: ResMut<Desk>) -> bevy_ecs::error::Result {
    let Running { world, effects } = desk.running();
    effects.clear();
    // A world that has failed has already reported its error.
    if world.failure().is_none() {
        let advanced = world.advance_by(time.delta());
        effects.extend(world.take_effects());
        advanced?;
    }
    Ok(())
}

fn pass_effects<E: Clone + Send + Sync + 'static>(
    mut desk: ResMut<Desk>,
    mut out: MessageWriter<Emitted<E>>,
) {
    for effect in &desk.running().effects {
        if let Some(value) = effect.get::<E>() {
            out.write(Emitted { time: effect.time, emitter: effect.emitter, value: value.clone() });
        }
    }
}

type MirrorQuery<'w, 's> = Query<'w, 's, (Entity, &'static Mirrors, &'static mut Transform)>;

fn update_mirrors<T: Object>(
    world: &World,
    place: &impl Fn(&T, &World) -> Transform,
    mut entities: MirrorQuery,
    mut commands: Commands,
) {
    let mut mirrored = FxHashSet::default();
    for (entity, &Mirrors(id), mut transform) in &mut entities {
        if let Some(object) = world.get::<T>(id) {
            transform.set_if_neq(place(object, world));
            mirrored.insert(id);
        } else if !world.exists(id) {
            commands.entity(entity).try_despawn();
        }
    }
    for (id, object) in world.all::<T>() {
        if !mirrored.contains(&id) {
            commands.spawn((Mirrors(id), place(object, world)));
        }
    }
}

impl Plugin for DeskPlugin {
    fn build(&self, app: &mut App) {
        let Plan { world: Some(world), wirings } = std::mem::take(&mut *self.plan()) else { return };
        app.insert_resource(Desk(Mutex::new(Running { world, effects: Vec::new() })));
        app.configure_sets(
            PreUpdate,
            (DeskSystems::Input, DeskSystems::Advance, DeskSystems::Output).chain(),
        );
        app.add_systems(PreUpdate, advance.in_set(DeskSystems::Advance));
        for wiring in wirings {
            wiring(app);
        }
    }
}

impl fmt::Debug for Desk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Desk").finish_non_exhaustive()
    }
}

impl fmt::Debug for DeskPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeskPlugin").finish_non_exhaustive()
    }
}
