//! What one world has been told about the player's devices, and the inputs that keep it right.
//!
//! Invariant: every press, tilt, touch and gamepad that the world hears of is taken back in the end. After a load or
//! a seek the world believes what it believed then, and [`Hands::reconcile`] takes back what is no longer true.

mod decoder;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use decoder::Decoder;
use desk_core::{Time, World};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::app::input::{
    Button, Devices, Grips, Ledger, Memory, Outlet, Plugged, PointerMoved, Press, Release,
    ScreenPointerMoved, ScreenResized, Scrolled, TouchPhase, Touched, Translate, Typed, Unplugged,
};
use crate::runtime::Signal;

/// The window, as inputs need it.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    /// Its width and height in pixels.
    pub size: [u32; 2],
    /// Pixels to a point.
    pub density: f64,
    /// The pixel under the pointer, once the pointer has moved.
    pub pixel: Option<DVec2>,
}

impl Surface {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, density: 1.0, pixel: None }
    }

    fn points(&self, pixel: DVec2) -> DVec2 {
        if self.density > 0.0 { pixel / self.density } else { pixel }
    }
}

/// Something that the world believes to be there.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Presence {
    Finger(u64),
    Pad(u8),
}

struct Finger {
    pixel: DVec2,
    last: Touched,
}

/// What a save keeps of the [`Hands`].
#[derive(Serialize, Deserialize)]
pub(super) struct Remembered {
    /// The stamp of the last input, which may have yet to land.
    latest: Time,
    ledgers: Vec<Option<String>>,
}

pub(super) struct Hands {
    /// Maps a pixel to a place in the world, by the camera of that world's last frame.
    pub locate: Box<dyn Fn(DVec2) -> DVec2 + Send>,
    buttons: Grips<Button>,
    actions: Vec<Box<dyn Translate>>,
    fingers: BTreeMap<u64, Finger>,
    pads: BTreeSet<u8>,
    presences: Ledger<Presence>,
    /// The last values that were sent.
    pointer: Option<DVec2>,
    screen_pointer: Option<DVec2>,
    screen_size: DVec2,
    /// The size that a world takes the screen to have until it is told another.
    first_screen_size: DVec2,
    /// The latest stamp so far.
    latest: Time,
    /// No input is stamped before this, so that none overtakes an input that was waiting in a save.
    earliest: Time,
}

impl Hands {
    pub fn new(actions: Vec<Box<dyn Translate>>, surface: Surface) -> Self {
        Self {
            locate: Box::new(|pixel| pixel),
            buttons: Grips::new(),
            actions,
            fingers: BTreeMap::new(),
            pads: BTreeSet::new(),
            presences: Ledger::new(),
            pointer: None,
            screen_pointer: None,
            screen_size: size_in_points(surface),
            first_screen_size: size_in_points(surface),
            latest: Time::ZERO,
            earliest: Time::ZERO,
        }
    }

    pub fn buttons(&self) -> &Grips<Button> {
        &self.buttons
    }

    pub fn latest(&self) -> Time {
        self.latest
    }

    /// The stamp for inputs that happened at `time`.
    pub fn stamp(&mut self, time: Time) -> Time {
        let stamp = time.max(self.earliest);
        self.latest = self.latest.max(stamp);
        stamp
    }

    /// The pointer's place in the world.
    pub fn pointer(&self, surface: Surface) -> Option<DVec2> {
        surface.pixel.map(&self.locate)
    }

    /// Sends the inputs that a signal stands for.
    pub fn take(&mut self, signal: Signal, surface: Surface, outlet: &mut Outlet) {
        let at = self.pointer(surface).unwrap_or_default();
        match signal {
            Signal::Press(button) => self.press(button, at, outlet),
            Signal::Release(button) => self.release(&[button], at, outlet),
            Signal::Tilt(button, strength) => {
                self.buttons.tilt(&button, strength, outlet);
                self.tilt_actions(outlet);
            }
            Signal::FocusLost => self.let_go(at, outlet),
            Signal::Pointer(_) => {
                self.pointer = None;
                self.follow(surface, outlet);
            }
            Signal::Resized(..) => self.resize(surface, outlet),
            Signal::Scroll(by) => outlet.send(Scrolled { by, at }),
            Signal::Typed(character) => outlet.send(Typed { character }),
            Signal::Touch(finger, phase, pixel) => self.touch(finger, phase, pixel, surface, outlet),
            Signal::Plugged(pad) if self.pads.insert(pad) => self.plug(pad, outlet),
            Signal::Unplugged(pad) if self.pads.remove(&pad) => self.take_back(Presence::Pad(pad), outlet),
            _ => {}
        }
    }

    fn press(&mut self, button: Button, at: DVec2, outlet: &mut Outlet) {
        if self.buttons.hold(&button, outlet.stamp) {
            for actions in &mut self.actions {
                actions.press(button, at, outlet);
            }
            outlet.send(Press { button, at });
            self.tilt_actions(outlet);
        }
    }

    fn release(&mut self, buttons: &[Button], at: DVec2, outlet: &mut Outlet) {
        let mut releases = Vec::new();
        for &button in buttons {
            let Some(held) = self.buttons.let_go(&button, outlet) else { continue };
            for actions in &mut self.actions {
                actions.release(button, at, outlet);
            }
            releases.push(Release { button, at, held });
        }
        for release in releases {
            outlet.send(release);
        }
        self.tilt_actions(outlet);
    }

    fn tilt_actions(&mut self, outlet: &mut Outlet) {
        for actions in &mut self.actions {
            actions.tilt(self.buttons.tilts(), outlet);
        }
    }

    /// Ends every press, tilt and touch.
    fn let_go(&mut self, at: DVec2, outlet: &mut Outlet) {
        for (button, _) in self.buttons.tilts().to_vec() {
            self.buttons.tilt(&button, 0.0, outlet);
        }
        let mut down: Vec<Button> = self.buttons.held().copied().collect();
        down.sort_unstable();
        self.release(&down, at, outlet);
        for (number, finger) in std::mem::take(&mut self.fingers) {
            self.presences.close(&Presence::Finger(number), outlet);
            outlet.send(Touched { phase: TouchPhase::Cancelled, ..finger.last });
        }
    }

    fn touch(&mut self, finger: u64, phase: TouchPhase, pixel: DVec2, surface: Surface, outlet: &mut Outlet) {
        // The world never heard of a touch that began over a menu.
        if phase != TouchPhase::Began && !self.fingers.contains_key(&finger) {
            return;
        }
        let touch = Touched { finger, phase, at: (self.locate)(pixel), on_screen: surface.points(pixel) };
        if phase.is_over() {
            self.fingers.remove(&finger);
            self.presences.close(&Presence::Finger(finger), outlet);
        } else {
            self.fingers.insert(finger, Finger { pixel, last: touch });
            self.presences.open(Presence::Finger(finger), outlet.stamp);
        }
        if phase == TouchPhase::Moved {
            outlet.send_latest(&finger, touch);
        } else {
            outlet.send(touch);
        }
    }

    fn plug(&mut self, pad: u8, outlet: &mut Outlet) {
        if !self.presences.has(&Presence::Pad(pad)) {
            self.presences.open(Presence::Pad(pad), outlet.stamp);
            outlet.send(Plugged { pad });
        }
    }

    fn take_back(&mut self, presence: Presence, outlet: &mut Outlet) {
        self.presences.close(&presence, outlet);
        match presence {
            Presence::Pad(pad) => outlet.send(Unplugged { pad }),
            Presence::Finger(finger) => {
                let devices = outlet.world.single::<Devices>();
                let last = devices.and_then(|devices| devices.touches.get(outlet.player(), &finger));
                let (at, on_screen) = last.map(|touch| (touch.at, touch.on_screen)).unwrap_or_default();
                outlet.send(Touched { finger, phase: TouchPhase::Cancelled, at, on_screen });
            }
        }
    }

    fn resize(&mut self, surface: Surface, outlet: &mut Outlet) {
        let size = size_in_points(surface);
        // A window that is minimised may have no size.
        if !surface.size.contains(&0) && std::mem::replace(&mut self.screen_size, size) != size {
            outlet.send_latest(&(), ScreenResized { size });
        }
    }

    /// Sends the places of the pointer and of the fingers, where those have changed, as when the camera moves.
    pub fn follow(&mut self, surface: Surface, outlet: &mut Outlet) {
        if let Some(pixel) = surface.pixel {
            let at = (self.locate)(pixel);
            if at.is_finite() && self.pointer.replace(at) != Some(at) {
                outlet.send_latest(&(), PointerMoved { at });
            }
            let at = surface.points(pixel);
            if self.screen_pointer.replace(at) != Some(at) {
                outlet.send_latest(&(), ScreenPointerMoved { at });
            }
        }
        let has_moved = |finger: &&Finger| (self.locate)(finger.pixel) != finger.last.at;
        let moved = self.fingers.values().filter(has_moved);
        let moved: Vec<_> = moved.map(|finger| (finger.last.finger, finger.pixel)).collect();
        for (finger, pixel) in moved {
            self.touch(finger, TouchPhase::Moved, pixel, surface, outlet);
        }
    }

    /// Brings a world that has been loaded or sought into line with what the player is doing now.
    pub fn reconcile(&mut self, surface: Surface, outlet: &mut Outlet) {
        let devices = outlet.world.single::<Devices>();
        let player = outlet.player();
        let believed_pointer = devices.and_then(|devices| devices.pointers.get(player, &()).copied());
        let at = self.pointer(surface).or(believed_pointer).unwrap_or_default();
        for actions in &mut self.actions {
            actions.reconcile(at, outlet);
        }
        for (button, held) in self.buttons.reconcile(outlet) {
            outlet.send(Release { button, at, held });
        }
        self.reconcile_presences(outlet);

        // The next frame has the camera that locates the pointer.
        self.pointer = None;
        self.screen_pointer = None;
        self.screen_size = devices.map_or(self.first_screen_size, |devices| devices.screen(player));
        self.resize(surface, outlet);
    }

    fn reconcile_presences(&mut self, outlet: &mut Outlet) {
        if let Some(devices) = outlet.world.single::<Devices>() {
            for &pad in self.pads.iter().filter(|pad| devices.pads.get(outlet.player(), pad).is_none()) {
                self.presences.close(&Presence::Pad(pad), outlet);
            }
            let fingers = devices.touches.keys_from_outside(outlet.player()).copied().map(Presence::Finger);
            let pads = devices.pads.keys_from_outside(outlet.player()).copied().map(Presence::Pad);
            for presence in fingers.chain(pads) {
                self.presences.open(presence, outlet.stamp);
            }
        }
        // A touch belongs to the scene in which it began.
        self.fingers.clear();
        let believed: Vec<Presence> = self.presences.claims().map(|(&presence, _)| presence).collect();
        for presence in believed {
            if !matches!(presence, Presence::Pad(pad) if self.pads.contains(&pad)) {
                self.take_back(presence, outlet);
            }
        }
        for pad in self.pads.clone() {
            self.plug(pad, outlet);
        }
    }

    fn ledgers(&mut self) -> impl Iterator<Item = &mut dyn Memory> {
        let of_actions = self.actions.iter_mut().map(|actions| actions.ledger());
        [self.buttons.ledger(), &mut self.presences].into_iter().chain(of_actions)
    }

    /// Finds out from a replay's journal what its player was holding.
    pub fn learn_from_replay(&mut self, world: &World) {
        let presses = world.replayed_inputs(|press: &Press| press.button);
        let releases = world.replayed_inputs(|release: &Release| release.button);
        self.buttons.learn_from_replay(presses, releases, world.now());
        for actions in &mut self.actions {
            actions.learn_from_replay(world);
        }
    }

    /// What a save must keep, if anything. `is_sought` says that the world has gone back to `now`.
    pub fn remember(&mut self, now: Time, is_sought: bool) -> Option<Remembered> {
        let ledgers: Vec<_> = self.ledgers().map(|ledger| ledger.write(now, is_sought)).collect();
        let latest = if is_sought { now } else { self.latest };
        ledgers.iter().any(Option::is_some).then_some(Remembered { latest, ledgers })
    }

    /// The world has been replaced by one whose save kept this.
    pub fn recall(&mut self, remembered: Option<Remembered>) {
        let Remembered { latest, ledgers } =
            remembered.unwrap_or(Remembered { latest: Time::ZERO, ledgers: Vec::new() });
        self.latest = latest.min(Time::MAX);
        self.earliest = self.latest;
        let mut texts = ledgers.iter();
        for ledger in self.ledgers() {
            ledger.read(texts.next().and_then(Option::as_deref));
        }
    }

    /// The world goes on from `time`, which it has sought.
    pub fn rewind(&mut self, time: Time) {
        self.latest = time;
        self.earliest = time;
        for ledger in self.ledgers() {
            ledger.rewind(time);
        }
    }
}

fn size_in_points(surface: Surface) -> DVec2 {
    surface.points(glam::UVec2::from(surface.size).as_dvec2())
}
