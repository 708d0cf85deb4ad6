//! The inspector, on F1. It runs on the world's thread and draws into the frame's canvas like anything else,
//! so it needs no renderer of its own. While the inspector is closed, it does not exist and costs nothing.
//!
//! This file feeds input to egui, and `paint` turns egui's output into triangles. `panels` lays out the
//! side panel. `threads` is its section on look-ahead, and `tasks` its chart of the last task graph.
//!
//! Invariant: the inspector only reads the world. What the player asks for is returned as a [`Wish`].

mod paint;
mod panels;
mod tasks;
mod threads;

use std::time::Duration;

use desk_core::Time;
use desk_gpu::draw::Canvas;
use egui::{Event, Modifiers, PointerButton, Pos2, Rect, pos2};
use paint::Painter;
use panels::Panels;

use crate::app::View;
use crate::app::input::Button;
use crate::runtime::{Control, Signal};

/// What the player asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wish {
    Control(Control),
    Seek(Time),
    /// Look-ahead windows cannot run while causes are kept, so the player can turn causes off.
    KeepCauses(bool),
}

#[derive(Default)]
pub(crate) struct Inspector {
    context: egui::Context,
    painter: Painter,
    panels: Panels,
    /// The input since the last frame.
    events: Vec<Event>,
    pointer: Pos2,
}

impl Inspector {
    /// Takes note of a signal, and says whether it was meant for the inspector alone.
    pub fn take(&mut self, signal: Signal, density: f64) -> bool {
        let event = match signal {
            Signal::Pointer(pixel) => {
                self.pointer = pos2((pixel.x / density) as f32, (pixel.y / density) as f32);
                Event::PointerMoved(self.pointer)
            }
            Signal::Press(Button::MouseLeft) => click(self.pointer, true),
            Signal::Release(Button::MouseLeft) => click(self.pointer, false),
            Signal::Press(Button::WheelUp) => scroll(1.0),
            Signal::Press(Button::WheelDown) => scroll(-1.0),
            _ => return false,
        };
        self.events.push(event);
        let is_over_panel = self.panels.area.is_some_and(|area| area.contains(self.pointer));
        is_over_panel && matches!(signal, Signal::Press(_))
    }

    /// Draws one frame. `wall` is the wall-clock time since the game began, which drives egui's animations.
    pub fn draw(&mut self, view: &View, canvas: &mut Canvas, wall: Duration) -> Vec<Wish> {
        let size = canvas.size();
        let mut input = egui::RawInput {
            screen_rect: Some(Rect::from_min_max(Pos2::ZERO, pos2(size.x as f32, size.y as f32))),
            time: Some(wall.as_secs_f64()),
            events: std::mem::take(&mut self.events),
            ..Default::default()
        };
        let viewport = input.viewports.entry(input.viewport_id).or_default();
        viewport.native_pixels_per_point = Some(canvas.density() as f32);

        let mut wishes = Vec::new();
        let mut output = self.context.run_ui(input, |ui| self.panels.show(ui, view, &mut wishes));
        let meshes = self.context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        self.painter.paint(&mut output.textures_delta, &meshes, canvas);
        wishes
    }
}

fn click(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE }
}

fn scroll(lines: f32) -> Event {
    Event::MouseWheel {
        unit: egui::MouseWheelUnit::Line,
        delta: egui::vec2(0.0, lines),
        source: egui::MouseWheelSource::Unknown,
        phase: egui::TouchPhase::Move,
        modifiers: Modifiers::NONE,
    }
}
