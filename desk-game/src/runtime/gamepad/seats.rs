//! Gives each gamepad a number, and turns its events into signals.
//!
//! Invariant: a pad keeps its number for as long as it is plugged in, whatever happens to the others.

use gilrs::{Axis, EventType};
use glam::DVec2;

use crate::app::input::{Button, PadButton, Stick};
use crate::runtime::Signal;

/// The pads by their numbers. A free number has `None`.
#[derive(Default)]
pub(super) struct Seats(Vec<Option<Seat>>);

struct Seat {
    /// What gilrs calls the pad.
    device: usize,
    /// gilrs reports one axis at a time, but a round dead zone needs both.
    left_stick: DVec2,
    right_stick: DVec2,
}

impl Seats {
    pub fn translate(&mut self, device: usize, event: EventType) -> Vec<Signal> {
        let number = self.0.iter().position(|seat| seat.as_ref().is_some_and(|seat| seat.device == device));
        let signal = match (number, event) {
            (None, EventType::Connected) => self.plug(device),
            (Some(number), EventType::Disconnected) => {
                self.0[number] = None;
                Some(Signal::Unplugged(number as u8))
            }
            (Some(number), _) => self.0[number].as_mut().and_then(|seat| seat.translate(number as u8, event)),
            (None, _) => None,
        };
        Vec::from_iter(signal)
    }

    fn plug(&mut self, device: usize) -> Option<Signal> {
        let free = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        let pad = u8::try_from(free).ok()?;
        if free == self.0.len() {
            self.0.push(None);
        }
        self.0[free] = Some(Seat { device, left_stick: DVec2::ZERO, right_stick: DVec2::ZERO });
        Some(Signal::Plugged(pad))
    }
}

impl Seat {
    fn translate(&mut self, pad: u8, event: EventType) -> Option<Signal> {
        match event {
            EventType::ButtonPressed(button, _) => {
                Some(Signal::Press(Button::Pad(pad, plain_button(button)?)))
            }
            EventType::ButtonReleased(button, _) => {
                Some(Signal::Release(Button::Pad(pad, plain_button(button)?)))
            }
            EventType::ButtonChanged(button, travel, _) => {
                Some(Signal::Tilt(Button::Pad(pad, trigger(button)?), travel.into()))
            }
            EventType::AxisChanged(axis, value, _) => self.move_stick(pad, axis, value.into()),
            _ => None,
        }
    }

    fn move_stick(&mut self, pad: u8, axis: Axis, value: f64) -> Option<Signal> {
        let (stick, position) = match axis {
            Axis::LeftStickX | Axis::LeftStickY => (Stick::Left, &mut self.left_stick),
            Axis::RightStickX | Axis::RightStickY => (Stick::Right, &mut self.right_stick),
            _ => return None,
        };
        if matches!(axis, Axis::LeftStickX | Axis::RightStickX) {
            position.x = value;
        } else {
            position.y = value;
        }
        Some(Signal::Stick(pad, stick, *position))
    }
}

/// The session presses a trigger by its travel, so the triggers are not here.
fn plain_button(button: gilrs::Button) -> Option<PadButton> {
    Some(match button {
        gilrs::Button::South => PadButton::South,
        gilrs::Button::East => PadButton::East,
        gilrs::Button::West => PadButton::West,
        gilrs::Button::North => PadButton::North,
        gilrs::Button::DPadLeft => PadButton::Left,
        gilrs::Button::DPadRight => PadButton::Right,
        gilrs::Button::DPadUp => PadButton::Up,
        gilrs::Button::DPadDown => PadButton::Down,
        gilrs::Button::LeftTrigger => PadButton::LeftShoulder,
        gilrs::Button::RightTrigger => PadButton::RightShoulder,
        gilrs::Button::Select => PadButton::Select,
        gilrs::Button::Start => PadButton::Start,
        gilrs::Button::Mode => PadButton::Mode,
        gilrs::Button::LeftThumb => PadButton::LeftStickClick,
        gilrs::Button::RightThumb => PadButton::RightStickClick,
        _ => return None,
    })
}

fn trigger(button: gilrs::Button) -> Option<PadButton> {
    match button {
        gilrs::Button::LeftTrigger2 => Some(PadButton::LeftTrigger),
        gilrs::Button::RightTrigger2 => Some(PadButton::RightTrigger),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;

    /// The system's code for an element, which nothing here looks at.
    fn code() -> gilrs::ev::Code {
        gilrs::Button::South.to_nec().unwrap()
    }

    #[test]
    fn a_pad_keeps_its_number_and_a_new_one_takes_the_lowest_that_is_free() {
        let mut seats = Seats::default();
        assert_eq!(seats.translate(7, EventType::Connected), [Signal::Plugged(0)]);
        assert_eq!(seats.translate(7, EventType::Connected), []);
        assert_eq!(seats.translate(3, EventType::Connected), [Signal::Plugged(1)]);
        assert_eq!(seats.translate(7, EventType::Disconnected), [Signal::Unplugged(0)]);

        let press = EventType::ButtonPressed(gilrs::Button::LeftTrigger, code());
        assert_eq!(seats.translate(7, press), []);
        assert_eq!(seats.translate(3, press), [Signal::Press(Button::Pad(1, PadButton::LeftShoulder))]);
        assert_eq!(seats.translate(9, EventType::Connected), [Signal::Plugged(0)]);
    }

    #[test]
    fn axes_are_joined_into_sticks_and_a_trigger_is_only_tilted() {
        let mut seats = Seats::default();
        seats.translate(0, EventType::Connected);
        let mut axis = |axis, value| seats.translate(0, EventType::AxisChanged(axis, value, code()));
        assert_eq!(axis(Axis::LeftStickX, 0.5), [Signal::Stick(0, Stick::Left, dvec2(0.5, 0.0))]);
        assert_eq!(axis(Axis::RightStickY, 1.0), [Signal::Stick(0, Stick::Right, dvec2(0.0, 1.0))]);
        assert_eq!(axis(Axis::LeftStickY, -0.25), [Signal::Stick(0, Stick::Left, dvec2(0.5, -0.25))]);

        let trigger = gilrs::Button::RightTrigger2;
        assert_eq!(seats.translate(0, EventType::ButtonPressed(trigger, code())), []);
        let pulled = Signal::Tilt(Button::Pad(0, PadButton::RightTrigger), 0.75);
        assert_eq!(seats.translate(0, EventType::ButtonChanged(trigger, 0.75, code())), [pulled]);
    }
}
