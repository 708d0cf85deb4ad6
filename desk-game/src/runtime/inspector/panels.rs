//! What the inspector shows.

use std::time::Duration;

use desk_core::{Cause, Id, KindStats, Step, Time};
use egui::{CollapsingHeader, RichText, Ui};

use super::Wish;
use crate::app::View;
use crate::runtime::Control;

/// No list has more rows.
const ROWS: usize = 12;
const MOST_OBJECTS: usize = 100;

#[derive(Default)]
pub(super) struct Panels {
    pub area: Option<egui::Rect>,
    object: Option<Id>,
    /// The event that was asked about, and its chain as it was then.
    answer: Option<(String, desk_core::Chain)>,
}

fn section(ui: &mut Ui, title: &str, is_open: bool, body: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open).show(ui, body);
}

fn line(view: &View, step: &Step) -> String {
    format!("{:.6}  {}  {}", step.time.as_secs_f64(), view.name(step.object), step.name())
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, view: &View, wishes: &mut Vec<Wish>) {
        let panel = egui::Panel::right("inspector").default_size(380.0).show(ui, |ui| {
            timeline(ui, view, wishes);
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                section(ui, "Why", true, |ui| self.why(ui, view));
                section(ui, &self.object.map_or("Every object".to_owned(), |id| view.name(id)), true, |ui| {
                    self.events(ui, view)
                });
                section(ui, "Objects", true, |ui| {
                    view.stats()
                        .kinds
                        .iter()
                        .filter(|kind| kind.objects > 0)
                        .for_each(|kind| self.kind(ui, view, kind))
                });
                section(ui, "Tasks", true, |ui| super::tasks::show(ui, view));
                section(ui, "Governor", true, |ui| governor(ui, view));
            });
        });
        self.area = Some(panel.response.rect);
    }

    fn why(&mut self, ui: &mut Ui, view: &View) {
        let Some((event, chain)) = &self.answer else {
            return drop(ui.label("Click an event to see what led to it."));
        };
        ui.strong(event);
        for step in chain.steps.iter().take(200) {
            if ui.link(format!("because of  {}", line(view, step))).clicked() {
                self.object = Some(step.object);
            }
        }
        ui.label(if chain.is_whole {
            "which came from outside"
        } else {
            "and the rest is from before the inspector was opened"
        });
    }

    fn events(&mut self, ui: &mut Ui, view: &View) {
        if let Some(id) = self.object {
            if ui.button("Show every object").clicked() {
                self.object = None;
            }
            ui.label(
                view.rate(id)
                    .map_or("not sampled".to_owned(), |rate| format!("sampled at {:.2} Hz", rate.as_hz())),
            );
            section(ui, "State", true, |ui| _ = ui.monospace(view.describe(id).unwrap_or("gone".to_owned())));
        }
        let past: Vec<_> =
            view.past(self.object).take(ROWS).map(|step| (line(view, &step), step.cause)).collect();
        let pending = view.pending(self.object, ROWS).into_iter().map(|event| {
            let time = event.time.map_or("paused".to_owned(), |time| format!("{:.6}", time.as_secs_f64()));
            (format!("{time}  {}  {}", view.name(event.target), event.name), event.cause)
        });
        for (title, rows) in [("Pending", pending.collect()), ("Past", past)] {
            section(ui, title, true, |ui| self.rows(ui, view, rows));
        }
    }

    fn rows(&mut self, ui: &mut Ui, view: &View, rows: Vec<(String, Cause)>) {
        for (text, cause) in rows {
            if ui.selectable_label(false, &text).clicked() {
                self.answer = Some((text, view.why(cause)));
            }
        }
    }

    fn kind(&mut self, ui: &mut Ui, view: &View, kind: &KindStats) {
        let rate = kind
            .rate
            .map_or(String::new(), |rate| format!(", {:.0} Hz", rate.as_hz() / f64::from(kind.stride)));
        let title = format!(
            "{}: {}{rate}, {:.1} ms in all",
            kind.name,
            kind.objects,
            (kind.sample_time + kind.event_time).as_secs_f64() * 1e3
        );
        CollapsingHeader::new(title)
            .id_salt(kind.name)
            .show(ui, |ui| view.ids(kind.name).take(MOST_OBJECTS).for_each(|id| self.tree(ui, view, id)));
    }

    fn tree(&mut self, ui: &mut Ui, view: &View, id: Id) {
        if ui.selectable_label(self.object == Some(id), view.name(id)).clicked() {
            self.object = Some(id);
        }
        if view.children(id).next().is_some() {
            CollapsingHeader::new("children").id_salt(id).show(ui, |ui| {
                view.children(id).take(MOST_OBJECTS).for_each(|child| self.tree(ui, view, child))
            });
        }
    }
}

fn timeline(ui: &mut Ui, view: &View, wishes: &mut Vec<Wish>) {
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        let pause = if view.speed() == 0.0 { ("Resume", Control::Resume) } else { ("Pause", Control::Pause) };
        wishes.extend(
            [pause, ("Step", Control::Step)]
                .into_iter()
                .filter(|(name, _)| ui.button(*name).clicked())
                .map(|(_, control)| Wish::Control(control)),
        );
        ui.monospace(view.now().to_string());
    });
    if let Some((times, _)) = view.history() {
        let mut seconds = (view.now() - *times.start()).as_secs_f64();
        ui.spacing_mut().slider_width = ui.available_width();
        if ui
            .add(
                egui::Slider::new(&mut seconds, 0.0..=(*times.end() - *times.start()).as_secs_f64())
                    .show_value(false)
                    .smart_aim(false),
            )
            .changed()
        {
            wishes
                .push(Wish::Seek(Time::min(*times.start() + Duration::from_secs_f64(seconds), *times.end())));
        }
    }
    ui.separator();
}

fn governor(ui: &mut Ui, view: &View) {
    ui.label(format!("tardiness {:.2}", view.tardiness()));
    view.chores()
        .iter()
        .for_each(|chore| _ = ui.label(format!("{chore:?}, with {} overruns", chore.overruns())));
    let Some(governor) = view.governor() else { return drop(ui.label("It is off in this run.")) };
    for knob in governor.knobs() {
        let share = (knob.level() + 1) as f32 / knob.values().len() as f32;
        ui.add(egui::ProgressBar::new(share).text(format!(
            "{} {}",
            knob.name(),
            (knob.value() * 100.0).round() / 100.0
        )));
    }
    governor.turns().rev().take(ROWS).for_each(|turn| _ = ui.label(format!("frame {}: {turn}", turn.frame)));
}
