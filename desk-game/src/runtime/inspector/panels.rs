//! The inspector's side panel: the timeline, and a section for each thing that can be looked into.

use std::time::Duration;

use desk_core::{Cause, Chain, Id, KindStats, Pending, Step, Time};
use egui::{CollapsingHeader, Color32, ProgressBar, RichText, Slider, Ui};

use super::past::Past;
use super::threads::Threads;
use super::{Wish, outlines, tasks};
use crate::app::View;
use crate::parts::space::figures::Role;
use crate::runtime::Control;

/// The most rows in the list of pending events, or of the governor's turns.
const ROWS: usize = 12;
/// The most objects that are listed for a kind, or for a parent.
const MOST_OBJECTS: usize = 100;
const MOST_CAUSES: usize = 200;

pub(super) struct Panels {
    pub selected: Option<Id>,
    pub shows_outlines: bool,
    /// Where the panel was in the last frame.
    area: Option<egui::Rect>,
    answer: Option<Answer>,
    past: Past,
    threads: Threads,
}

impl Default for Panels {
    fn default() -> Self {
        Self {
            selected: None,
            shows_outlines: true,
            area: None,
            answer: None,
            past: Past::default(),
            threads: Threads::default(),
        }
    }
}

/// The event that the player asked about, and its causes as they were known then.
struct Answer {
    event: String,
    chain: Chain,
}

impl Panels {
    pub fn covers(&self, point: egui::Pos2) -> bool {
        self.area.is_some_and(|area| area.contains(point))
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View, wishes: &mut Vec<Wish>) {
        let panel = egui::Panel::right("inspector").default_size(380.0).show(ui, |ui| {
            ui.add_space(6.0);
            controls(ui, view, wishes);
            timeline(ui, view, wishes);
            self.legend(ui);
            ui.separator();
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.sections(ui, view, wishes));
        });
        self.area = Some(panel.response.rect);
    }

    fn legend(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.shows_outlines, "Outlines:");
            let roles = [
                ("body", Role::Body),
                ("at rest", Role::RestingBody),
                ("wall", Role::Wall),
                ("zone", Role::Zone),
            ];
            for (name, role) in roles {
                let [red, green, blue, _] = outlines::colour_of(role).to_premultiplied();
                ui.colored_label(Color32::from_rgb(red, green, blue), name);
            }
        });
    }

    fn sections(&mut self, ui: &mut Ui, view: &View, wishes: &mut Vec<Wish>) {
        let stats = view.stats();
        section(ui, "Why", |ui| self.why(ui, view));
        let subject = self.selected.map_or("Every object".to_owned(), |id| view.name(id));
        section(ui, &subject, |ui| {
            self.selected_object(ui, view);
            self.events(ui, view);
            if let Some(id) = self.selected {
                section(ui, "State", |ui| {
                    ui.monospace(view.describe(id).unwrap_or("gone".to_owned()));
                });
            }
        });
        section(ui, "Objects", |ui| {
            for kind in stats.kinds.iter().filter(|kind| kind.objects > 0) {
                self.kind(ui, view, kind);
            }
        });
        section(ui, "Threads", |ui| self.threads.show(ui, &stats, wishes));
        section(ui, "Tasks", |ui| tasks::show(ui, view));
        section(ui, "Governor", |ui| governor(ui, view));
    }

    fn why(&mut self, ui: &mut Ui, view: &View) {
        let Some(Answer { event, chain }) = &self.answer else {
            ui.label("Click an event to see what led to it.");
            return;
        };
        ui.strong(event);
        for step in chain.steps.iter().take(MOST_CAUSES) {
            if ui.link(format!("because of  {}", describe_past(view, step))).clicked() {
                self.selected = Some(step.object);
            }
        }
        if chain.is_whole {
            ui.label("which came from outside");
        } else {
            ui.label("and the rest is from before the inspector was opened");
        }
    }

    fn selected_object(&mut self, ui: &mut Ui, view: &View) {
        let Some(id) = self.selected else { return };
        if ui.button("Show every object").clicked() {
            self.selected = None;
        }
        match view.rate(id) {
            Some(rate) => ui.label(format!("sampled at {:.2} Hz", rate.as_hz())),
            None => ui.label("not sampled"),
        };
    }

    /// The past comes first, so that its filter stays where it is while pending events come and go.
    fn events(&mut self, ui: &mut Ui, view: &View) {
        section(ui, "Past", |ui| {
            self.past.show_filter(ui);
            for step in self.past.rows(view, self.selected) {
                self.event(ui, view, describe_past(view, &step), step.cause);
            }
        });
        section(ui, "Pending", |ui| {
            for event in view.pending(self.selected, ROWS) {
                self.event(ui, view, describe_pending(view, &event), event.cause);
            }
        });
    }

    /// A row that asks why its event happened when it is clicked.
    fn event(&mut self, ui: &mut Ui, view: &View, event: String, cause: Cause) {
        if ui.selectable_label(false, &event).clicked() {
            self.answer = Some(Answer { event, chain: view.why(cause) });
        }
    }

    fn kind(&mut self, ui: &mut Ui, view: &View, kind: &KindStats) {
        let rate = match kind.rate {
            Some(rate) => format!(", {:.0} Hz", rate.as_hz() / f64::from(kind.stride)),
            None => String::new(),
        };
        let millis = (kind.sample_time + kind.event_time).as_secs_f64() * 1e3;
        let title = format!("{}: {}{rate}, {millis:.1} ms in all", kind.name, kind.objects);
        CollapsingHeader::new(title).id_salt(kind.name).show(ui, |ui| {
            for id in view.ids(kind.name).take(MOST_OBJECTS) {
                self.tree(ui, view, id);
            }
        });
    }

    /// An object, and its children under it.
    fn tree(&mut self, ui: &mut Ui, view: &View, id: Id) {
        if ui.selectable_label(self.selected == Some(id), view.name(id)).clicked() {
            self.selected = Some(id);
        }
        if view.children(id).next().is_some() {
            CollapsingHeader::new("children").id_salt(id).show(ui, |ui| {
                for child in view.children(id).take(MOST_OBJECTS) {
                    self.tree(ui, view, child);
                }
            });
        }
    }
}

fn section(ui: &mut Ui, title: &str, body: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show(ui, body);
}

fn describe_past(view: &View, step: &Step) -> String {
    format!("{:.6}  {}  {}", step.time.as_secs_f64(), view.name(step.object), step.name())
}

fn describe_pending(view: &View, event: &Pending) -> String {
    let time = event.time.map_or("paused".to_owned(), |time| format!("{:.6}", time.as_secs_f64()));
    format!("{time}  {}  {}", view.name(event.target), event.name)
}

fn controls(ui: &mut Ui, view: &View, wishes: &mut Vec<Wish>) {
    let toggle = if view.speed() == 0.0 { ("Resume", Control::Resume) } else { ("Pause", Control::Pause) };
    ui.horizontal(|ui| {
        for (name, control) in [toggle, ("Step", Control::Step)] {
            if ui.button(name).clicked() {
                wishes.push(Wish::Control(control));
            }
        }
        ui.monospace(view.now().to_string());
    });
}

/// A slider over the history that the world keeps.
fn timeline(ui: &mut Ui, view: &View, wishes: &mut Vec<Wish>) {
    let Some((times, _)) = view.history() else { return };
    let start = *times.start();
    let end = *times.end();
    let mut seconds = (view.now() - start).as_secs_f64();
    ui.spacing_mut().slider_width = ui.available_width();
    let slider =
        Slider::new(&mut seconds, 0.0..=(end - start).as_secs_f64()).show_value(false).smart_aim(false);
    if ui.add(slider).changed() {
        wishes.push(Wish::Seek(Time::min(start + Duration::from_secs_f64(seconds), end)));
    }
}

fn governor(ui: &mut Ui, view: &View) {
    ui.label(format!("tardiness {:.2}", view.tardiness()));
    for chore in view.chores() {
        ui.label(format!("{chore:?}, with {} overruns", chore.overruns()));
    }
    let Some(governor) = view.governor() else {
        ui.label("It is off in this run.");
        return;
    };
    for knob in governor.knobs() {
        let share = (knob.level() + 1) as f32 / knob.values().len() as f32;
        let value = (knob.value() * 100.0).round() / 100.0;
        ui.add(ProgressBar::new(share).text(format!("{} {value}", knob.name())));
    }
    for turn in governor.turns().rev().take(ROWS) {
        ui.label(format!("frame {}: {turn}", turn.frame));
    }
}
