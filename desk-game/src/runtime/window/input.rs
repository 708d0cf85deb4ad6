//! Turns winit's keyboard and pointer events into signals.

use glam::dvec2;
use winit::event::{ElementState, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::app::input::Button;
use crate::runtime::Signal;

/// A touchpad's pixels for one notch of a wheel.
const NOTCH: f64 = 40.0;
/// One event turns the wheel by at most this many notches.
const MOST_NOTCHES: u32 = 100;

/// What must be remembered between the events of one window's keyboard and pointer.
#[derive(Default)]
pub(super) struct Devices {
    /// The fraction of a notch that has been scrolled but not yet sent.
    scrolled: f64,
    keys_down: Vec<KeyCode>,
}

impl Devices {
    /// The signals that an event stands for. Every event of the window must come here.
    pub fn translate(&mut self, event: &WindowEvent) -> Vec<Signal> {
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } if !event.repeat => {
                let PhysicalKey::Code(code) = event.physical_key else { return Vec::new() };
                Vec::from_iter(self.key_signal(code, event.state))
            }
            WindowEvent::MouseInput { state, button, .. } => {
                Vec::from_iter(mouse(button).map(|button| button_signal(button, state)))
            }
            WindowEvent::MouseWheel { delta, .. } => self.scroll(delta),
            WindowEvent::CursorMoved { position, .. } => vec![Signal::Pointer(dvec2(position.x, position.y))],
            WindowEvent::Focused(_) => {
                self.keys_down.clear();
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    /// Two keys may be one button, as the Shift keys are. That button is released with the last of them.
    fn key_signal(&mut self, code: KeyCode, state: ElementState) -> Option<Signal> {
        let button = key(code)?;
        self.keys_down.retain(|&down| down != code);
        if state.is_pressed() {
            self.keys_down.push(code);
        } else if self.keys_down.iter().any(|&down| key(down) == Some(button)) {
            return None;
        }
        Some(button_signal(button, state))
    }

    /// A press and a release for each whole notch.
    fn scroll(&mut self, delta: MouseScrollDelta) -> Vec<Signal> {
        self.scrolled += match delta {
            MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
            MouseScrollDelta::PixelDelta(pixels) => pixels.y / NOTCH,
        };
        let button = if self.scrolled > 0.0 { Button::WheelUp } else { Button::WheelDown };
        let notches = (self.scrolled.abs() as u32).min(MOST_NOTCHES);
        self.scrolled = self.scrolled.fract();
        [Signal::Press(button), Signal::Release(button)].repeat(notches as usize)
    }
}

fn button_signal(button: Button, state: ElementState) -> Signal {
    match state {
        ElementState::Pressed => Signal::Press(button),
        ElementState::Released => Signal::Release(button),
    }
}

fn mouse(button: MouseButton) -> Option<Button> {
    match button {
        MouseButton::Left => Some(Button::MouseLeft),
        MouseButton::Right => Some(Button::MouseRight),
        MouseButton::Middle => Some(Button::MouseMiddle),
        _ => None,
    }
}

fn key(code: KeyCode) -> Option<Button> {
    named_key(code).or_else(|| function_key(code)).or_else(|| character_key(code))
}

fn named_key(code: KeyCode) -> Option<Button> {
    Some(match code {
        KeyCode::Space => Button::Space,
        KeyCode::Enter | KeyCode::NumpadEnter => Button::Enter,
        KeyCode::Escape => Button::Escape,
        KeyCode::Tab => Button::Tab,
        KeyCode::Backspace => Button::Backspace,
        KeyCode::Delete => Button::Delete,
        KeyCode::ShiftLeft | KeyCode::ShiftRight => Button::Shift,
        KeyCode::AltLeft | KeyCode::AltRight => Button::Alt,
        KeyCode::ControlLeft | KeyCode::ControlRight => Button::Control,
        KeyCode::ArrowLeft => Button::Left,
        KeyCode::ArrowRight => Button::Right,
        KeyCode::ArrowUp => Button::Up,
        KeyCode::ArrowDown => Button::Down,
        KeyCode::Home => Button::Home,
        KeyCode::End => Button::End,
        KeyCode::PageUp => Button::PageUp,
        KeyCode::PageDown => Button::PageDown,
        KeyCode::Insert => Button::Insert,
        _ => return numpad_key(code),
    })
}

fn numpad_key(code: KeyCode) -> Option<Button> {
    use KeyCode::*;
    #[rustfmt::skip]
    const KEYS: [KeyCode; 15] = [
        Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6, Numpad7, Numpad8, Numpad9,
        NumpadAdd, NumpadSubtract, NumpadMultiply, NumpadDivide, NumpadDecimal,
    ];
    let index = KEYS.iter().position(|&key| key == code)?;
    "0123456789+-*/.".chars().nth(index).map(Button::Numpad)
}

fn function_key(code: KeyCode) -> Option<Button> {
    use KeyCode::*;
    const KEYS: [KeyCode; 12] = [F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12];
    let index = KEYS.iter().position(|&key| key == code)?;
    Some(Button::Function(index as u8 + 1))
}

/// A key that types a character, named by its place on a US keyboard.
fn character_key(code: KeyCode) -> Option<Button> {
    use KeyCode::*;
    #[rustfmt::skip]
    const KEYS: [KeyCode; 47] = [
        KeyA, KeyB, KeyC, KeyD, KeyE, KeyF, KeyG, KeyH, KeyI, KeyJ, KeyK, KeyL, KeyM, KeyN, KeyO, KeyP, KeyQ,
        KeyR, KeyS, KeyT, KeyU, KeyV, KeyW, KeyX, KeyY, KeyZ, Digit0, Digit1, Digit2, Digit3, Digit4, Digit5,
        Digit6, Digit7, Digit8, Digit9, Backquote, Minus, Equal, BracketLeft, BracketRight, Backslash,
        Semicolon, Quote, Comma, Period, Slash,
    ];
    const CHARACTERS: &str = "abcdefghijklmnopqrstuvwxyz0123456789`-=[]\\;',./";
    let index = KEYS.iter().position(|&key| key == code)?;
    CHARACTERS.chars().nth(index).map(Button::Key)
}
