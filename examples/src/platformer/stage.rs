//! The scene: one try at one level. It lays the level out, keeps the score, and goes on to the next level.

use desk_game::CameraRig;
use desk_game::prelude::*;
use desk_game::sound::{Cue, Listener};

use super::Action;
use super::hero::{GRAVITY, Hero};
use super::plan::{Atlas, Plan};
use super::prop::Pit;

/// The camera shows at least this many tiles.
const VIEW: DVec2 = dvec2(20.0, 12.5);
/// How long the hero cheers at the goal.
pub const CHEERING: Duration = Duration::from_millis(2200);
/// Coins that are taken this soon after each other ring higher and higher.
const STREAK_GAP: Duration = Duration::from_millis(600);

/// What is carried from level to level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The coins that have been taken.
    pub coins: u32,
    /// How often the hero has died.
    pub deaths: u32,
    /// The time spent in the levels that have been won.
    pub time: Duration,
}

/// The level that is being played.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stage {
    /// Which level it is, from 0.
    pub number: usize,
    /// The score so far.
    pub score: Score,
    /// Whether the last level's goal has been reached.
    pub has_won_game: bool,
    pub(super) began_at: Time,
    pub(super) won_at: Option<Time>,
    pub(super) last_coin_at: Time,
    streak: u32,
    score_at_start: Score,
}

/// Starts the level again, with its coins back in their places.
#[derive(Clone, Serialize, Deserialize)]
pub struct Retry;

#[derive(Clone, Serialize, Deserialize)]
pub enum News {
    Coin,
    Died,
    Won,
}

#[derive(Clone, Serialize, Deserialize)]
struct NextLevel;

impl Object for Stage {
    fn define(kind: &mut Kind<Self>) {
        kind.named("stage");
        kind.on("news", |stage, news: News, cx| match news {
            News::Coin => stage.count_coin(cx),
            News::Died => stage.score.deaths += 1,
            News::Won => stage.win(cx),
        });
        kind.on("next level", |stage, NextLevel, cx| {
            cx.go_to(Stage::new(stage.number + 1, stage.score));
        });
        kind.on("retry", |stage, Retry, cx| {
            cx.go_to(Stage::new(stage.number, Score { deaths: stage.score.deaths, ..stage.score_at_start }));
        });
        kind.on("play again", |stage, pressed: Pressed<Action>, cx| {
            if pressed.action == Action::Jump && stage.shows_results(cx.now()) {
                cx.go_to(Stage::first());
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.began_at = cx.now();
        if let Some(atlas) = cx.single::<Atlas>() {
            lay_out(&atlas.plans[self.number], cx);
        }
    }
}

impl Stage {
    pub(super) fn first() -> Self {
        Self::new(0, Score::default())
    }

    fn new(number: usize, score: Score) -> Self {
        Self { number, score, score_at_start: score, ..Self::default() }
    }

    pub(super) fn shows_results(&self, now: Time) -> bool {
        self.has_won_game && self.won_at.is_some_and(|won_at| now - won_at >= CHEERING)
    }

    fn count_coin(&mut self, cx: &mut Context<Self>) {
        const SCALE: [f64; 6] = [1.0, 9.0 / 8.0, 5.0 / 4.0, 4.0 / 3.0, 3.0 / 2.0, 5.0 / 3.0];
        self.score.coins += 1;
        self.streak = if cx.now() - self.last_coin_at < STREAK_GAP { self.streak + 1 } else { 0 };
        self.last_coin_at = cx.now();
        Cue::new("coin").pitch(SCALE[self.streak as usize % SCALE.len()]).play(cx);
    }

    fn win(&mut self, cx: &mut Context<Self>) {
        self.won_at = Some(cx.now());
        self.score.time += cx.now() - self.began_at;
        self.has_won_game = cx.single::<Atlas>().is_some_and(|atlas| self.number + 1 == atlas.plans.len());
        if !self.has_won_game {
            cx.after(CHEERING, NextLevel);
        }
        // As music, the fanfare takes the place of the level's tune.
        Cue::new("fanfare").music().start(cx);
    }
}

fn lay_out(plan: &Plan, cx: &mut Context<Stage>) {
    // The map's sides are walls. Its top is open, and under it is a pit.
    let [least, greatest] = plan.corners;
    let margin = dvec2(0.0, 100.0);
    let border = Wall::rect(least - margin, greatest + margin);
    let space = Space::new().gravity(dvec2(0.0, -GRAVITY)).wall(border).walls(plan.walls.clone());
    cx.spawn(space);
    cx.spawn(Pit { corners: [least - margin, dvec2(greatest.x, least.y - 1.0)] });

    let camera = Camera::around(plan.start, VIEW).within(plan.corners).pixel_perfect(plan.pixels_per_unit);
    cx.spawn(CameraRig::new(camera).slack(dvec2(0.5, 1.5)).offset(dvec2(2.5, 1.5)));
    let hero = cx.spawn(Hero::new(plan.start));
    cx.spawn(Listener::new(plan.start, 3.0, 14.0).following(hero));
    plan.music.cue().fade_in(Duration::from_millis(400)).start(cx);

    for prop in &plan.props {
        cx.spawn(prop.clone());
    }
    for enemy in &plan.enemies {
        cx.spawn(enemy.clone());
    }
    for lift in &plan.lifts {
        cx.spawn(lift.clone());
    }
}
