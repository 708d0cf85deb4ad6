//! A world inside a [Bevy](https://bevy.org) app.
//!
//! The [`DeskPlugin`] advances it by Bevy's virtual time in each `PreUpdate`, so systems in `Update` see this
//! frame's state. Bevy's input has no time of its own, so it lands at the start of the frame that passes it in.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::{
    Commands, Component, Entity, IntoScheduleConfigs, MessageReader, MessageWriter, Query, Res, ResMut,
    Resource, SystemSet,
};
use bevy_transform::components::Transform;
use desk_core::{Effect, Id, Message, Object, Time, World};
use rustc_hash::FxHashSet;

/// The world, as a resource.
#[derive(Resource)]
pub struct Desk(Mutex<(World, Vec<Effect>)>);

impl Desk {
    /// The world, to read or to spawn in.
    pub fn world(&mut self) -> &mut World {
        &mut self.parts().0
    }

    fn parts(&mut self) -> &mut (World, Vec<Effect>) {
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
    /// For one object.
    pub fn to(target: Id, message: M) -> Self {
        Self { target: Some(target), message }
    }

    /// For every object that handles it.
    pub fn to_all(message: M) -> Self {
        Self { target: None, message }
    }
}

/// A Bevy message for an [effect](DeskPlugin::effect).
#[derive(bevy_ecs::message::Message, Clone, Debug)]
#[non_exhaustive]
pub struct Emitted<E: Send + Sync + 'static> {
    /// Its exact time.
    pub time: Time,
    /// Whose it is.
    pub emitter: Id,
    /// The effect.
    pub value: E,
}

/// The object that an entity [mirrors](DeskPlugin::mirror). Give it its looks when this is `Added`.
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

type Wiring = Box<dyn FnOnce(&mut App) + Send>;

/// Runs a world in an app that has Bevy's `TimePlugin`.
#[must_use]
pub struct DeskPlugin(Mutex<(Option<World>, Vec<Wiring>)>);

impl DeskPlugin {
    /// For this world, which becomes the resource [`Desk`].
    pub fn new(world: World) -> Self {
        Self(Mutex::new((Some(world), Vec::new())))
    }

    /// Passes in each [`Input<M>`].
    pub fn input<M: Message>(self) -> Self {
        let pass = |mut inputs: MessageReader<Input<M>>, mut desk: ResMut<Desk>| {
            let (door, now) = (desk.world().door(), desk.world().now());
            inputs.read().cloned().for_each(|Input { target, message }| match target {
                Some(target) => door.send(target, now, message),
                None => door.broadcast(now, message),
            });
        };
        self.wire(move |app| {
            app.add_message::<Input<M>>().add_systems(PreUpdate, pass.in_set(DeskSystems::Input))
        })
    }

    /// Writes an [`Emitted<E>`] for each `E` that a handler emits.
    pub fn effect<E: Clone + Send + Sync + 'static>(self) -> Self {
        let pass = |mut desk: ResMut<Desk>, mut out: MessageWriter<Emitted<E>>| {
            let emitted = |it: &Effect| {
                Some(Emitted { time: it.time, emitter: it.emitter, value: it.get::<E>()?.clone() })
            };
            out.write_batch(desk.parts().1.iter().filter_map(emitted));
        };
        self.wire(move |app| {
            app.add_message::<Emitted<E>>().add_systems(PreUpdate, pass.in_set(DeskSystems::Output))
        })
    }

    /// Keeps an entity for each object of kind `T`, with the transform that `place` gives, for as long as the
    /// object lasts.
    pub fn mirror<T: Object>(self, place: impl Fn(&T, &World) -> Transform + Send + Sync + 'static) -> Self {
        let follow = move |mut desk: ResMut<Desk>,
                           mut all: Query<(Entity, &Mirrors, &mut Transform)>,
                           mut commands: Commands| {
            let (world, mut known) = (&*desk.world(), FxHashSet::default());
            for (entity, &Mirrors(id), mut transform) in &mut all {
                if let Some(object) = world.get::<T>(id) {
                    bevy_ecs::change_detection::DetectChangesMut::set_if_neq(
                        &mut transform,
                        place(object, world),
                    );
                    known.insert(id);
                } else if !world.exists(id) {
                    commands.entity(entity).try_despawn();
                }
            }
            for (id, object) in world.all::<T>().filter(|(id, _)| !known.contains(id)) {
                commands.spawn((Mirrors(id), place(object, world)));
            }
        };
        self.wire(move |app| app.add_systems(PreUpdate, follow.in_set(DeskSystems::Output)))
    }

    fn wire(self, wiring: impl FnOnce(&mut App) -> &mut App + Send + 'static) -> Self {
        self.parts().1.push(Box::new(|app| _ = wiring(app)));
        self
    }

    fn parts(&self) -> MutexGuard<'_, (Option<World>, Vec<Wiring>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn advance(time: Res<bevy_time::Time>, mut desk: ResMut<Desk>) -> bevy_ecs::error::Result {
    let (world, effects) = desk.parts();
    effects.clear();
    // A world that has failed has said so once.
    if world.failure().is_none() {
        let advanced = world.advance_by(time.delta());
        effects.extend(world.take_effects());
        advanced?;
    }
    Ok(())
}

impl Plugin for DeskPlugin {
    fn build(&self, app: &mut App) {
        let (Some(world), wirings) = std::mem::take(&mut *self.parts()) else { return };
        app.insert_resource(Desk(Mutex::new((world, Vec::new()))))
            .configure_sets(
                PreUpdate,
                (DeskSystems::Input, DeskSystems::Advance, DeskSystems::Output).chain(),
            )
            .add_systems(PreUpdate, advance.in_set(DeskSystems::Advance));
        wirings.into_iter().for_each(|wiring| wiring(app));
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
