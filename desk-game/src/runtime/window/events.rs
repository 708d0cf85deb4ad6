//! From winit's events to signals.

use std::sync::Arc;

use desk_core::Rate;
use glam::dvec2;
use winit::event::{ElementState, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::Window;

use super::Signals;
use crate::app::input::Button;
use crate::runtime::{Control, Signal};

/// A touchpad's pixels for one notch of a wheel.
const NOTCH: f64 = 40.0;

pub(super) struct Watcher {
    window: Arc<Window>,
    signals: Signals,
    /// Notches that have not been sent.
    scrolled: f64,
}

impl Watcher {
    pub fn new(window: Arc<Window>, signals: Signals) -> Self {
        let watcher = Self { window, signals, scrolled: 0.0 };
        watcher.measure();
        watcher
    }

    fn measure(&self) {
        let size = self.window.inner_size();
        self.signals.send(Signal::Resized(size.width, size.height, self.window.scale_factor()));
        let millihertz = self.window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        self.signals.send(Signal::Refresh(Rate::hz(f64::from(millihertz.unwrap_or(0)) / 1000.0)));
    }

    fn button(&self, button: Option<Button>, state: ElementState) {
        button.into_iter().for_each(|button| {
            self.signals.send(if state.is_pressed() {
                Signal::Press(button)
            } else {
                Signal::Release(button)
            })
        });
    }

    pub fn take(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } if !event.repeat => {
                let PhysicalKey::Code(code) = event.physical_key else { return };
                self.button(key(code), event.state);
            }
            WindowEvent::MouseInput { state, button, .. } => self.button(mouse(button), state),
            WindowEvent::MouseWheel { delta, .. } => {
                self.scrolled += match delta {
                    MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / NOTCH,
                };
                let button = Some(if self.scrolled > 0.0 { Button::WheelUp } else { Button::WheelDown });
                for _ in 0..(self.scrolled.abs() as u32).min(100) {
                    self.button(button, ElementState::Pressed);
                    self.button(button, ElementState::Released);
                }
                self.scrolled = self.scrolled.fract();
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.signals.send(Signal::Pointer(dvec2(position.x, position.y)))
            }
            WindowEvent::Focused(has_focus) => {
                self.signals.send(Signal::Visible(self.window.is_minimized() != Some(true)));
                self.signals.send(if has_focus { Signal::Exposed } else { Signal::FocusLost });
            }
            WindowEvent::Occluded(is_hidden) => self.signals.send(Signal::Visible(!is_hidden)),
            WindowEvent::Resized(_) | WindowEvent::Moved(_) | WindowEvent::ScaleFactorChanged { .. } => {
                self.measure()
            }
            WindowEvent::RedrawRequested => self.signals.send(Signal::Exposed),
            WindowEvent::CloseRequested | WindowEvent::Destroyed => {
                self.signals.send(Signal::Control(Control::Quit))
            }
            _ => {}
        }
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

#[rustfmt::skip]
fn key(code: KeyCode) -> Option<Button> {
    use KeyCode::*;
    const TYPING: [KeyCode; 47] = [
        KeyA, KeyB, KeyC, KeyD, KeyE, KeyF, KeyG, KeyH, KeyI, KeyJ, KeyK, KeyL, KeyM, KeyN, KeyO, KeyP, KeyQ,
        KeyR, KeyS, KeyT, KeyU, KeyV, KeyW, KeyX, KeyY, KeyZ, Digit0, Digit1, Digit2, Digit3, Digit4, Digit5,
        Digit6, Digit7, Digit8, Digit9, Backquote, Minus, Equal, BracketLeft, BracketRight, Backslash,
        Semicolon, Quote, Comma, Period, Slash,
    ];
    let typing = TYPING.into_iter().zip("abcdefghijklmnopqrstuvwxyz0123456789`-=[]\\;',./".chars().map(Button::Key));
    let functions = [F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12].into_iter().zip((1..).map(Button::Function));
    let others = [
        (Space, Button::Space), (Enter, Button::Enter), (NumpadEnter, Button::Enter), (Escape, Button::Escape),
        (Tab, Button::Tab), (Backspace, Button::Backspace), (Delete, Button::Delete),
        (ShiftLeft, Button::Shift), (ShiftRight, Button::Shift), (AltLeft, Button::Alt), (AltRight, Button::Alt),
        (ControlLeft, Button::Control), (ControlRight, Button::Control),
        (ArrowLeft, Button::Left), (ArrowRight, Button::Right), (ArrowUp, Button::Up), (ArrowDown, Button::Down),
    ];
    typing.chain(functions).chain(others).find(|(known, _)| *known == code).map(|(_, button)| button)
}
