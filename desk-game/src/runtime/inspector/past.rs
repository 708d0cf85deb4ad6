//! The list of the latest calls, and its filter.
//!
//! Invariant: each call is looked at once for each filter. So a filter that few calls pass costs a frame no more than
//! that frame's own calls, and its rows stay after a flood has pushed them out of the world's log.

use desk_core::{Call, Id, Step, World};
use egui::{TextEdit, Ui};

/// The most calls that are listed.
const ROWS: usize = 12;

#[derive(Clone, Default, PartialEq)]
struct Filter {
    /// Only this object's calls, if there is one.
    object: Option<Id>,
    shows_samples: bool,
    /// The space and DESK's other parts answer every sample and every move of the pointer.
    shows_parts: bool,
    /// Each word must be in the name of the kind or of the handler. One that starts with `-` must be in neither.
    words: String,
}

impl Filter {
    fn passes(&self, step: &Step) -> bool {
        let is_of_part = step.kind == "space" || step.kind.starts_with("desk.");
        let is_wanted_object = match self.object {
            Some(object) => step.object == object,
            None => self.shows_parts || !is_of_part,
        };
        let fits = |word: &str| match word.strip_prefix('-') {
            Some(unwanted) => unwanted.is_empty() || !mentions(step, unwanted),
            None => mentions(step, word),
        };
        is_wanted_object
            && (self.shows_samples || step.call != Call::Sample)
            && self.words.split_whitespace().all(fits)
    }
}

/// `word` is not empty, and its letter case does not count.
fn mentions(step: &Step, word: &str) -> bool {
    let is_word = |letters: &[u8]| letters.eq_ignore_ascii_case(word.as_bytes());
    [step.kind, step.name()].iter().any(|name| name.as_bytes().windows(word.len()).any(is_word))
}

#[derive(Default)]
pub(super) struct Past {
    filter: Filter,
    /// The filter that the rows have passed.
    applied: Filter,
    /// The latest call that has been looked at.
    latest: Option<Step>,
    /// The latest comes first.
    rows: Vec<Step>,
}

impl Past {
    pub fn show_filter(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.filter.shows_samples, "Samples");
            ui.checkbox(&mut self.filter.shows_parts, "Parts")
                .on_hover_text("The calls of the space, the speakers and the input");
            ui.add(TextEdit::singleline(&mut self.filter.words).hint_text("word -word"));
        });
    }

    /// The latest calls that pass the filter: of one object, or of all.
    pub fn rows(&mut self, world: &World, object: Option<Id>) -> Vec<Step> {
        self.filter.object = object;
        if self.filter != self.applied {
            self.applied = self.filter.clone();
            self.latest = None;
        }

        // After a load or a seek backwards the latest call is never met, so the old rows are dropped.
        let old_rows = std::mem::take(&mut self.rows);
        for step in world.past(None) {
            if Some(step) == self.latest {
                self.rows.extend(old_rows);
                break;
            }
            if self.filter.passes(&step) {
                self.rows.push(step);
            }
            if self.rows.len() == ROWS {
                break;
            }
        }
        self.rows.truncate(ROWS);
        self.latest = world.past(None).next();
        self.rows.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use desk_core::{Context, Kind, Object, Rate, Time};
    use glam::DVec2;
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::parts::space::{Body, Disc, Space};

    /// Steers 100 times a second, and beeps once a second.
    #[derive(Clone, Serialize, Deserialize)]
    struct Drone(Body);

    impl Object for Drone {
        fn define(kind: &mut Kind<Self>) {
            kind.named("drone").rate(Rate::hz(100)).on("beep", |_, (): (), _| {});
            kind.on_sample(|drone, _, cx| drone.0.set_velocity(DVec2::X, cx));
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            self.0.enter(cx);
            cx.every(Duration::from_secs(1), ());
        }
    }

    fn flooded_world(kept_calls: usize) -> World {
        let mut world = World::builder().kind::<Space>().kind::<Drone>().build().unwrap();
        world.spawn(Space::new()).unwrap();
        world.spawn(Drone(Body::new(Disc::new(DVec2::ZERO, 1.0)))).unwrap();
        world.keep_causes(kept_calls);
        world.keep_history(1 << 20);
        world
    }

    fn names(rows: Vec<Step>) -> Vec<&'static str> {
        rows.iter().map(Step::name).collect()
    }

    #[test]
    fn samples_and_parts_are_hidden_until_they_are_asked_for_and_words_narrow_the_rest() {
        let mut world = flooded_world(10_000);
        world.advance_to(Time::from_millis(2500)).unwrap();
        let mut past = Past::default();
        assert_eq!(names(past.rows(&world, None)), ["beep", "beep", "spawned"]);
        assert!(names(past.rows(&world, world.only::<Space>())).contains(&"set velocity"));

        past.filter.shows_samples = true;
        assert_eq!(names(past.rows(&world, None)), ["sample"; ROWS]);
        past.filter.shows_parts = true;
        for (words, expected) in [
            ("VELOC", &["set velocity"; ROWS][..]),
            (" drone  -sample - ", &["beep", "beep", "spawned"]),
            ("space beep", &[]),
            ("語", &[]),
        ] {
            past.filter.words = words.to_owned();
            assert_eq!(names(past.rows(&world, None)), expected, "{words}");
        }
    }

    #[test]
    fn rows_that_are_found_frame_by_frame_are_those_of_a_whole_search_even_after_a_seek() {
        let mut world = flooded_world(100_000);
        let mut past = Past::default();
        for millis in (0..14_000).step_by(730).chain([4200, 13_000, 900]) {
            let time = Time::from_millis(millis);
            if world.history().is_some_and(|(times, _)| time < *times.end()) {
                world.seek(time).unwrap();
            } else {
                world.advance_to(time).unwrap();
            }
            let is_listed = |step: &Step| step.kind == "drone" && step.name() != "sample";
            let expected: Vec<_> = world.past(None).filter(is_listed).take(ROWS).collect();
            assert!(!expected.is_empty());
            assert_eq!(past.rows(&world, None), expected, "at {millis} ms");
        }
    }

    #[test]
    fn rows_outlast_the_worlds_log() {
        let mut world = flooded_world(100);
        let mut past = Past::default();
        for millis in (0..2900).step_by(16) {
            world.advance_to(Time::from_millis(millis)).unwrap();
            past.rows(&world, None);
        }
        assert!(world.past(None).all(|step| step.name() != "beep"));
        assert_eq!(names(past.rows(&world, None)), ["beep", "beep", "spawned"]);
    }
}
