//! The player of a headless run. It runs to the right, and does what the map's hints say as it reaches them.
//! So `--level F.tmx --headless` tells a level's maker whether the level can still be finished.

use desk_game::Result;
use desk_game::level::MapObject;
use desk_game::prelude::*;
use desk_game::space::Area;

use super::hero::Appeared;
use super::plan::Atlas;
use super::{Action, HERO, Stage};

/// A place at which the script stands still for `wait`, and then runs on and holds `press` for `hold`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Hint {
    x: f64,
    wait: Duration,
    press: Action,
    hold: Duration,
}

impl Hint {
    pub fn of(object: &MapObject) -> Result<Self> {
        let seconds = |name: &str, usual: f64| {
            Duration::try_from_secs_f64(object.get_or(name, usual)?)
                .map_err(|_| object.error(format!("its property {name:?} must be 0 or more seconds")))
        };
        Ok(Self {
            x: object.centre().x,
            wait: seconds("wait", 0.0)?,
            press: object.get_or("press", Action::Jump)?,
            hold: seconds("hold", 0.4)?,
        })
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Script {
    next: Option<Hint>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Finger {
    Down(Action),
    Up(Action),
}

impl Object for Script {
    fn define(kind: &mut Kind<Self>) {
        kind.named("script");
        kind.on("hero appeared", |script, Appeared(feet), cx| {
            cx.after(Duration::ZERO, Finger::Down(Action::Right));
            script.watch_for_hint_after(feet.x, cx);
        });
        kind.on("hint reached", Self::follow_hint);
        kind.on("finger", |_, finger: Finger, cx| match finger {
            Finger::Down(action) => cx.broadcast(Pressed::new(action, DVec2::ZERO)),
            Finger::Up(action) => cx.broadcast(Released::new(action, DVec2::ZERO, Duration::ZERO)),
        });
    }
}

impl Script {
    /// Puts a zone across the level at the next hint, so the script need not poll the hero.
    fn watch_for_hint_after(&mut self, x: f64, cx: &mut Context<Self>) {
        let (Some(atlas), Some(stage)) = (cx.single::<Atlas>(), cx.single::<Stage>()) else { return };
        let plan = &atlas.plans[stage.number];
        let ahead = plan.hints.iter().filter(|hint| hint.x > x);
        self.next = ahead.min_by(|a, b| a.x.total_cmp(&b.x)).copied();

        let [least, greatest] = plan.corners;
        match self.next {
            Some(hint) => {
                Area::rect(least.with_x(hint.x), greatest.with_x(hint.x + 1.0)).mask(HERO).enter(cx)
            }
            None => Zone::leave(cx),
        }
    }

    fn follow_hint(&mut self, _: Entered, cx: &mut Context<Self>) {
        let Some(hint) = self.next else { return };
        if !hint.wait.is_zero() {
            cx.after(Duration::ZERO, Finger::Up(Action::Right));
            cx.after(hint.wait, Finger::Down(Action::Right));
        }
        if !hint.hold.is_zero() {
            cx.after(hint.wait, Finger::Down(hint.press));
            cx.after(hint.wait.saturating_add(hint.hold), Finger::Up(hint.press));
        }
        self.watch_for_hint_after(hint.x, cx);
    }
}
