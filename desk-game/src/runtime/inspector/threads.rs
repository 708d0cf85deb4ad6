//! Why threads are idle: the look-ahead that each kind has and could have, and what ends its windows.

use std::time::Duration;

use desk_core::{KindStats, Stats, WindowCut, WindowStats};
use egui::{Grid, ProgressBar, Ui};

use super::Wish;

/// Only the most frequent reasons for the end of a window are shown.
const MOST_CUTS: usize = 6;

#[derive(Default)]
pub(super) struct Threads {
    /// Whether the player has turned causes off, so that windows can run while the inspector is open.
    lets_windows_run: bool,
    /// The counts when the player last changed that. The panel shows what has been added since.
    baseline: WindowStats,
}

impl Threads {
    pub fn show(&mut self, ui: &mut Ui, stats: &Stats, wishes: &mut Vec<Wish>) {
        ui.label(format!("{} of {} rounds were shared among threads.", stats.parallel_rounds, stats.rounds));
        delays(ui, stats);
        if stats.kinds.iter().all(|kind| kind.lookahead.is_none()) {
            ui.label("No kind has a look-ahead, so only events of the same time can run together.");
            return;
        }
        let switch = ui.checkbox(&mut self.lets_windows_run, "Let windows run (stops recording causes)");
        if switch.changed() {
            wishes.push(Wish::KeepCauses(!self.lets_windows_run));
            self.baseline = stats.windows.clone();
        }
        self.windows(ui, &stats.windows);
    }

    fn windows(&self, ui: &mut Ui, windows: &WindowStats) {
        let count = windows.count.saturating_sub(self.baseline.count);
        let shared = windows.parallel.saturating_sub(self.baseline.parallel);
        let calls = windows.calls.saturating_sub(self.baseline.calls);
        match calls.checked_div(count) {
            Some(each) => ui.label(format!("{count} windows of about {each} calls. {shared} were shared.")),
            None => ui.label("No window has run."),
        };

        let cuts = self.cuts_since_baseline(windows);
        let total: u64 = cuts.iter().map(|&(_, times)| times).sum();
        if total > 0 {
            ui.label("What ended windows, or kept them from opening:");
        }
        for (cut, times) in cuts.into_iter().take(MOST_CUTS) {
            ui.add(ProgressBar::new(times as f32 / total as f32).text(format!("{times}  {cut}")));
        }
    }

    /// The most frequent comes first.
    fn cuts_since_baseline(&self, windows: &WindowStats) -> Vec<(WindowCut, u64)> {
        let mut cuts = windows.cuts.clone();
        for (cut, times) in &mut cuts {
            if let Some((_, before)) = self.baseline.cuts.iter().find(|(earlier, _)| earlier == cut) {
                *times = times.saturating_sub(*before);
            }
        }
        cuts.retain(|&(_, times)| times > 0);
        cuts.sort_by_key(|&(_, times)| std::cmp::Reverse(times));
        cuts
    }
}

/// A row for each kind that has objects or has sent a message.
fn delays(ui: &mut Ui, stats: &Stats) {
    let is_in_use = |kind: &&KindStats| kind.objects > 0 || kind.shortest_delay.is_some();
    Grid::new("delays").striped(true).show(ui, |ui| {
        ui.strong("Kind");
        ui.strong("Shortest delay").on_hover_text("The shortest delay of a message to another object so far");
        ui.strong("Look-ahead");
        ui.end_row();
        for kind in stats.kinds.iter().filter(is_in_use) {
            ui.label(kind.name);
            ui.label(kind.shortest_delay.map_or("sends nothing".to_owned(), describe));
            ui.label(kind.lookahead.map_or("none".to_owned(), describe));
            ui.end_row();
        }
    });
}

/// Every digit is shown, because a rounded delay could be longer than the look-ahead that would hold.
fn describe(delay: Duration) -> String {
    if delay.is_zero() { "0".to_owned() } else { format!("{delay:?}") }
}
