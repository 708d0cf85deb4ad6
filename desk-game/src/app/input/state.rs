//! The objects that follow the inputs, so that other objects can read their sum.

use std::any::Any;
use std::marker::PhantomData;

use desk_core::{Context, Id, Kind, Message, Object};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{
    Button, Plugged, PointerMoved, Press, Pressed, Release, Released, ScreenPointerMoved, ScreenResized,
    Tilted, Touched, Unplugged,
};

/// Some action of type `A` was pressed, released or tilted. It comes one microstep after the input, and once for
/// all the inputs of a round. `InputChanged<Button>` says the same about buttons.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct InputChanged<A>(PhantomData<fn() -> A>);

/// The player was holding this before the world was loaded, restarted or sought. It is no new press: the key that
/// restarts a game must not restart it again.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StillHeld<A>(pub A);

/// A value for each player and key, in the order in which the keys came.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entries<K, V>(Vec<Entry<K, V>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry<K, V> {
    player: u16,
    /// A script is part of the world, so what it holds stays held after a load.
    is_scripted: bool,
    key: K,
    value: V,
}

impl<K, V> Default for Entries<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// An input's source is its player's number. A script plays as player 0.
fn player_of(sender: Id) -> u16 {
    sender.source().unwrap_or(0)
}

impl<K: PartialEq, V> Entries<K, V> {
    /// Sets the value that `sender`'s player has for `key`, or with `None` removes it.
    fn set(&mut self, sender: Id, key: K, value: Option<V>) {
        let player = player_of(sender);
        let position = self.0.iter().position(|entry| entry.player == player && entry.key == key);
        let entry = value.map(|value| Entry { player, is_scripted: sender.source().is_none(), key, value });
        match (position, entry) {
            (Some(position), Some(entry)) => self.0[position] = entry,
            (Some(position), None) => drop(self.0.remove(position)),
            (None, entry) => self.0.extend(entry),
        }
    }

    pub fn get(&self, player: u16, key: &K) -> Option<&V> {
        self.of(player).find(|(known, _)| *known == key).map(|(_, value)| value)
    }

    pub fn of(&self, player: u16) -> impl Iterator<Item = (&K, &V)> {
        self.0.iter().filter(move |entry| entry.player == player).map(|entry| (&entry.key, &entry.value))
    }

    /// The keys that came through the door.
    pub fn keys_from_outside(&self, player: u16) -> impl Iterator<Item = &K> {
        let entries = self.0.iter().filter(move |entry| entry.player == player && !entry.is_scripted);
        entries.map(|entry| &entry.key)
    }
}

/// `action` as the state knows it: a key has no case.
pub(super) fn normalised<A: Any>(mut action: A) -> A {
    if let Some(button) = (&mut action as &mut dyn Any).downcast_mut::<Button>() {
        *button = button.normalised();
    }
    action
}

/// The object that knows which actions of type `A` are held, or which [`Button`]s. Read it through
/// [`ReadInput`](super::ReadInput). A [parallel](Kind::parallel) kind names it in `kind.reads`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Held<A> {
    pub(super) held: Entries<A, ()>,
    pub(super) tilts: Entries<A, f64>,
    /// Whether an [`InputChanged`] is on its way.
    is_announced: bool,
}

impl<A> Default for Held<A> {
    fn default() -> Self {
        Self { held: Entries::default(), tilts: Entries::default(), is_announced: false }
    }
}

impl<A: Message + PartialEq> Held<A> {
    fn set_held(&mut self, action: A, is_held: bool, cx: &mut Context<Self>) {
        self.held.set(cx.sender(), normalised(action), is_held.then_some(()));
        self.announce(cx);
    }

    fn tilt(&mut self, Tilted { action, strength }: Tilted<A>, cx: &mut Context<Self>) {
        self.tilts.set(cx.sender(), normalised(action), (strength > 0.0).then(|| strength.min(1.0)));
        self.announce(cx);
    }

    fn announce(&mut self, cx: &mut Context<Self>) {
        if !std::mem::replace(&mut self.is_announced, true) {
            cx.broadcast(InputChanged::<A>(PhantomData));
        }
    }
}

impl<A: Message + PartialEq> Object for Held<A> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("desk.actions");
        kind.on("pressed", |state, pressed: Pressed<A>, cx| state.set_held(pressed.action, true, cx));
        kind.on("released", |state, released: Released<A>, cx| state.set_held(released.action, false, cx));
        kind.on("still held", |state, StillHeld::<A>(action), cx| state.set_held(action, true, cx));
        kind.on("tilted", Self::tilt);
        kind.on("changed", |state, _: InputChanged<A>, _| state.is_announced = false);
        if let Some(kind) = (kind as &mut dyn Any).downcast_mut::<Kind<Held<Button>>>() {
            kind.named("desk.buttons");
            kind.on("press", |state, press: Press, cx| state.set_held(press.button, true, cx));
            kind.on("release", |state, release: Release, cx| state.set_held(release.button, false, cx));
        }
    }
}

/// The object that knows the pointer, the screen, the fingers and the gamepads. Read it through
/// [`ReadInput`](super::ReadInput). A [parallel](Kind::parallel) kind names it in `kind.reads`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Devices {
    pub(crate) pointers: Entries<(), DVec2>,
    pub(super) screen_pointers: Entries<(), DVec2>,
    screens: Entries<(), DVec2>,
    /// The size of a player's screen until it is resized.
    first_screen: DVec2,
    pub(crate) touches: Entries<u64, Touched>,
    pub(crate) pads: Entries<u8, ()>,
}

impl Devices {
    pub(super) fn with_screen(size: DVec2) -> Self {
        Self { first_screen: size, ..Self::default() }
    }

    pub(crate) fn screen(&self, player: u16) -> DVec2 {
        self.screens.get(player, &()).copied().unwrap_or(self.first_screen)
    }
}

impl Object for Devices {
    fn define(kind: &mut Kind<Self>) {
        kind.named("desk.devices");
        kind.on("pointer", |devices, moved: PointerMoved, cx| {
            devices.pointers.set(cx.sender(), (), Some(moved.at));
        });
        kind.on("screen pointer", |devices, moved: ScreenPointerMoved, cx| {
            devices.screen_pointers.set(cx.sender(), (), Some(moved.at));
        });
        kind.on("screen", |devices, resized: ScreenResized, cx| {
            devices.screens.set(cx.sender(), (), Some(resized.size));
        });
        kind.on("touched", |devices, touch: Touched, cx| {
            devices.touches.set(cx.sender(), touch.finger, (!touch.phase.is_over()).then_some(touch));
        });
        kind.on("plugged", |devices, Plugged { pad }, cx| devices.pads.set(cx.sender(), pad, Some(())));
        kind.on("unplugged", |devices, Unplugged { pad }, cx| devices.pads.set(cx.sender(), pad, None));
    }
}
