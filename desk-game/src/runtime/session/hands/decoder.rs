//! What a signal also means: a stick is four buttons, a notch of the wheel is a press, and a finger is a pointer.
//!
//! This happens once, before the inspector, the menu and the game see the signals. So a window, a gamepad and a
//! test all get the same dead zones and thresholds.

use std::collections::BTreeSet;

use glam::DVec2;

use crate::app::input::{Button, Stick, TouchPhase, Typed};
use crate::runtime::Signal;

/// One signal turns the wheel by at most this many notches.
const MOST_NOTCHES: f64 = 100.0;
/// A stick or a trigger goes down at the first strength, and comes up below the second. The gap keeps a shaking
/// hand from pressing it again and again.
const PRESS_STRENGTH: f64 = 0.5;
const RELEASE_STRENGTH: f64 = 0.4;
/// Strengths are rounded to this many steps, so that a stick's noise does not fill the journal.
const STEPS: f64 = 128.0;

pub(in crate::runtime::session) struct Decoder {
    dead_zone: f64,
    /// The fraction of a notch that has been scrolled but not yet pressed.
    scrolled: f64,
    /// The gamepads' buttons that are down, and their sticks and triggers that are not at rest.
    down: BTreeSet<Button>,
    tilted: BTreeSet<Button>,
    /// The finger that stands in for the mouse.
    pointing: Option<u64>,
}

impl Decoder {
    pub fn new(dead_zone: f64) -> Self {
        Self { dead_zone, scrolled: 0.0, down: BTreeSet::new(), tilted: BTreeSet::new(), pointing: None }
    }

    /// The signals to pass on, in order. Numbers that are not finite stand for nothing.
    pub fn decode(&mut self, signal: Signal) -> Vec<Signal> {
        match signal {
            Signal::Pointer(vector)
            | Signal::Scroll(vector)
            | Signal::Touch(_, _, vector)
            | Signal::Stick(_, _, vector)
                if !vector.is_finite() =>
            {
                return Vec::new();
            }
            Signal::Typed(character) if character.is_control() && character != Typed::BACKSPACE => {
                return Vec::new();
            }
            Signal::Scroll(by) => return self.scroll(by),
            Signal::Touch(finger, phase, pixel) => return self.touch(finger, phase, pixel),
            Signal::Stick(pad, stick, position) => return self.stick(pad, stick, position),
            Signal::Tilt(button, travel) => return self.tilt(button, self.beyond_dead_zone(travel)),
            Signal::Unplugged(pad) => return self.unplug(pad),
            Signal::Press(button @ Button::Pad(..)) => drop(self.down.insert(button)),
            Signal::Release(button) => drop(self.down.remove(&button)),
            Signal::FocusLost => *self = Self::new(self.dead_zone),
            _ => {}
        }
        vec![signal]
    }

    fn scroll(&mut self, by: DVec2) -> Vec<Signal> {
        self.scrolled += by.y;
        let button = if self.scrolled > 0.0 { Button::WheelUp } else { Button::WheelDown };
        let notches = self.scrolled.abs().min(MOST_NOTCHES) as usize;
        self.scrolled = self.scrolled.fract();
        let mut signals = vec![Signal::Scroll(by)];
        signals.extend([Signal::Press(button), Signal::Release(button)].repeat(notches));
        signals
    }

    fn touch(&mut self, finger: u64, phase: TouchPhase, pixel: DVec2) -> Vec<Signal> {
        let mut signals = vec![Signal::Touch(finger, phase, pixel)];
        if phase == TouchPhase::Began && self.pointing.is_none() {
            self.pointing = Some(finger);
            signals.extend([Signal::Pointer(pixel), Signal::Press(Button::MouseLeft)]);
        } else if self.pointing == Some(finger) {
            signals.push(Signal::Pointer(pixel));
            if phase.is_over() {
                self.pointing = None;
                signals.push(Signal::Release(Button::MouseLeft));
            }
        }
        signals
    }

    /// From 0 at the edge of the dead zone to 1 at the end of the travel.
    fn beyond_dead_zone(&self, travel: f64) -> f64 {
        if travel > self.dead_zone {
            (travel.min(1.0) - self.dead_zone) / (1.0 - self.dead_zone)
        } else {
            0.0
        }
    }

    /// The dead zone is round, so a stick keeps its direction however gently it is pushed.
    fn stick(&mut self, pad: u8, stick: Stick, position: DVec2) -> Vec<Signal> {
        let push = position.normalize_or_zero() * self.beyond_dead_zone(position.length());
        let strengths = [-push.x, push.x, -push.y, push.y].map(|strength| strength.max(0.0));
        let mut directions: Vec<_> = stick.directions().into_iter().zip(strengths).collect();
        // A stick that is flicked across lets go of one direction before it presses the other.
        directions.sort_by(|(_, first), (_, second)| first.total_cmp(second));
        let signals =
            directions.into_iter().map(|(way, strength)| self.tilt(Button::Pad(pad, way), strength));
        signals.flatten().collect()
    }

    fn tilt(&mut self, button: Button, strength: f64) -> Vec<Signal> {
        let strength = (strength * STEPS).round() / STEPS;
        let tilt = Signal::Tilt(button, strength);
        if strength > 0.0 {
            self.tilted.insert(button);
        } else if !self.tilted.remove(&button) {
            return Vec::new();
        }
        if strength >= PRESS_STRENGTH && self.down.insert(button) {
            vec![tilt, Signal::Press(button)]
        } else if strength < RELEASE_STRENGTH && self.down.remove(&button) {
            vec![Signal::Release(button), tilt]
        } else {
            vec![tilt]
        }
    }

    fn unplug(&mut self, pad: u8) -> Vec<Signal> {
        let is_its_own = |button: &Button| matches!(button, Button::Pad(number, _) if *number == pad);
        let mut signals: Vec<_> = self.down.extract_if(.., is_its_own).map(Signal::Release).collect();
        signals.extend(self.tilted.extract_if(.., is_its_own).map(|button| Signal::Tilt(button, 0.0)));
        signals.push(Signal::Unplugged(pad));
        signals
    }
}
