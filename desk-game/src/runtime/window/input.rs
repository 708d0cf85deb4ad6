//! Turns winit's keyboard, pointer and touch events into signals.

use glam::{DVec2, dvec2};
use winit::event::{ElementState, Ime, KeyEvent, MouseButton, MouseScrollDelta, Touch, WindowEvent};
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};

use crate::app::input::{Button, TouchPhase, Typed};
use crate::runtime::Signal;

/// A touchpad's pixels for one notch of a wheel.
const NOTCH: f64 = 40.0;

/// What must be remembered between the events of one window's keyboard.
#[derive(Default)]
pub(super) struct Devices {
    keys_down: Vec<KeyCode>,
    modifiers: ModifiersState,
}

impl Devices {
    /// The signals that an event stands for. Every event of the window must come here.
    pub fn translate(&mut self, event: &WindowEvent) -> Vec<Signal> {
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } => {
                let mut signals = Vec::from_iter(self.key_signal(event));
                signals.extend(self.text(event).chars().map(Signal::Typed));
                signals
            }
            WindowEvent::Ime(Ime::Commit(ref text)) => text.chars().map(Signal::Typed).collect(),
            WindowEvent::MouseInput { state, button, .. } => {
                Vec::from_iter(mouse(button).map(|button| button_signal(button, state)))
            }
            WindowEvent::MouseWheel { delta, .. } => vec![Signal::Scroll(notches(delta))],
            WindowEvent::CursorMoved { position, .. } => vec![Signal::Pointer(dvec2(position.x, position.y))],
            WindowEvent::Touch(touch) => vec![touch_signal(touch)],
            WindowEvent::ModifiersChanged(modifiers) => {
                self.modifiers = modifiers.state();
                Vec::new()
            }
            WindowEvent::Focused(_) => {
                self.keys_down.clear();
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    /// Two keys may be one button, as the Shift keys are. That button is released with the last of them.
    fn key_signal(&mut self, event: &KeyEvent) -> Option<Signal> {
        let PhysicalKey::Code(code) = event.physical_key else { return None };
        let button = key(code).filter(|_| !event.repeat)?;
        self.keys_down.retain(|&down| down != code);
        if event.state.is_pressed() {
            self.keys_down.push(code);
        } else if self.keys_down.iter().any(|&down| key(down) == Some(button)) {
            return None;
        }
        Some(button_signal(button, event.state))
    }

    /// What a key types. A shortcut such as Control-C types nothing, but Windows reports AltGr as Control with Alt.
    fn text(&self, event: &KeyEvent) -> String {
        let is_shortcut =
            self.modifiers.super_key() || (self.modifiers.control_key() && !self.modifiers.alt_key());
        if is_shortcut || !event.state.is_pressed() {
            return String::new();
        }
        // Not every system gives Backspace a text.
        if event.logical_key == winit::keyboard::NamedKey::Backspace {
            return Typed::BACKSPACE.into();
        }
        event.text.as_deref().unwrap_or_default().to_owned()
    }
}

/// winit says how the content moves, so its `x` is positive for a scroll to the left.
fn notches(delta: MouseScrollDelta) -> DVec2 {
    match delta {
        MouseScrollDelta::LineDelta(columns, lines) => dvec2(f64::from(-columns), f64::from(lines)),
        MouseScrollDelta::PixelDelta(pixels) => dvec2(-pixels.x, pixels.y) / NOTCH,
    }
}

fn touch_signal(touch: Touch) -> Signal {
    let phase = match touch.phase {
        winit::event::TouchPhase::Started => TouchPhase::Began,
        winit::event::TouchPhase::Moved => TouchPhase::Moved,
        winit::event::TouchPhase::Ended => TouchPhase::Ended,
        winit::event::TouchPhase::Cancelled => TouchPhase::Cancelled,
    };
    Signal::Touch(touch.id, phase, dvec2(touch.location.x, touch.location.y))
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
    const KEYS: [KeyCode; 24] = [
        F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15, F16, F17, F18, F19, F20, F21, F22,
        F23, F24,
    ];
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
