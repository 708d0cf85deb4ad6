//! The inspector, on F1. It runs on the world's thread and draws into the frame's canvas like anything
//! else, so it needs no renderer of its own. While it is closed it does not exist.

mod paint;
mod panels;
mod tasks;

use std::time::Duration;

use egui::{Event, Modifiers, PointerButton, pos2};
use paint::Painter;
use panels::Panels;

use crate::app::View;
use crate::app::input::Button;
use crate::runtime::{Control, Signal};
use desk_core::Time;
use desk_gpu::draw::Canvas;

/// What the player asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wish {
    Control(Control),
    Seek(Time),
}

#[derive(Default)]
pub(crate) struct Inspector {
    context: egui::Context,
    painter: Painter,
    panels: Panels,
    events: Vec<Event>,
    pointer: egui::Pos2,
}

impl Inspector {
    /// Says whether the signal was meant for the inspector alone.
    pub fn take(&mut self, signal: Signal, density: f64) -> bool {
        let (pos, modifiers) = (self.pointer, Modifiers::NONE);
        let scroll = |lines| Event::MouseWheel {
            unit: egui::MouseWheelUnit::Line,
            delta: egui::vec2(0.0, lines),
            source: egui::MouseWheelSource::Unknown,
            phase: egui::TouchPhase::Move,
            modifiers,
        };
        self.events.push(match signal {
            Signal::Pointer(pixel) => {
                self.pointer = pos2((pixel.x / density) as f32, (pixel.y / density) as f32);
                Event::PointerMoved(self.pointer)
            }
            Signal::Press(Button::MouseLeft) => {
                Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, modifiers }
            }
            Signal::Release(Button::MouseLeft) => {
                Event::PointerButton { pos, button: PointerButton::Primary, pressed: false, modifiers }
            }
            Signal::Press(Button::WheelUp) => scroll(1.0),
            Signal::Press(Button::WheelDown) => scroll(-1.0),
            _ => return false,
        });
        matches!(signal, Signal::Press(_)) && self.panels.area.is_some_and(|area| area.contains(pos))
    }

    pub fn draw(&mut self, view: &View, canvas: &mut Canvas, wall: Duration) -> Vec<Wish> {
        let (size, mut wishes) = (canvas.size(), Vec::new());
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_max(egui::Pos2::ZERO, pos2(size.x as f32, size.y as f32))),
            time: Some(wall.as_secs_f64()),
            events: std::mem::take(&mut self.events),
            ..Default::default()
        };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point =
            Some(canvas.density() as f32);
        let mut output = self.context.run_ui(input, |ui| self.panels.show(ui, view, &mut wishes));
        let meshes = self.context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        self.painter.paint(&mut output.textures_delta, &meshes, canvas);
        wishes
    }
}
