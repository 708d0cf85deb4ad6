//! Towers. One has no timer and no samples until an enemy enters its zone.

use desk_game::prelude::*;
use desk_game::space::Found;

use super::enemy::Harm;
use super::shot::{Bullet, Flash, Landed, Look, Shell};
use super::{ENEMIES, Field, centre, tile_at};

/// What can be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Design {
    /// Only stands in the way.
    Wall,
    /// Fires bursts of three.
    Gun,
    /// Slows all in range.
    Frost,
    /// Sets them alight, which stops trolls from healing.
    Flame,
    /// Lobs shells at crowds.
    Mortar,
}

impl Design {
    /// As the shop lists them.
    pub const ALL: [Self; 5] = [Self::Wall, Self::Gun, Self::Frost, Self::Flame, Self::Mortar];

    /// The price of bringing it to `level`, counted from 0, if there is such a level.
    pub fn price(self, level: u32) -> Option<u32> {
        (level < if self == Self::Wall { 1 } else { 4 }).then(|| [2, 20, 30, 35, 50][self as usize] << level)
    }

    pub(super) fn range(self, level: u32) -> f64 {
        [0.0, 3.0, 1.9, 2.2, 5.0][self as usize] * (1.0 + 0.1 * f64::from(level))
    }
}

/// One that has been built.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tower {
    pub(super) design: Design,
    pub(super) level: u32,
    pub(super) tile: IVec2,
    pub(super) aim: DVec2,
    in_range: u32,
    /// A mortar has one sequence, a gun another, and the rest a third.
    barrage: Sequence,
    bursts: Sequence,
    steady: Sequence,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Upgrade;

impl Tower {
    pub(super) fn new(design: Design, tile: IVec2) -> Self {
        let (barrage, bursts, steady) = Default::default();
        Self { design, level: 0, tile, aim: DVec2::NEG_X, in_range: 0, barrage, bursts, steady }
    }

    fn keep_watch(&self, cx: &mut Context<Self>) {
        if self.design != Design::Wall {
            Zone::new(centre(self.tile), self.design.range(self.level)).mask(ENEMIES).enter(cx);
        }
    }

    fn wake(&mut self, _: Entered, cx: &mut Context<Self>) {
        self.in_range += 1;
        let sequence = match self.design {
            Design::Mortar => &mut self.barrage,
            Design::Gun => &mut self.bursts,
            _ => &mut self.steady,
        };
        if !sequence.is_running() {
            sequence.start(cx);
        }
    }

    fn has_work(&self, _: &Context<Self>) -> bool {
        self.in_range > 0
    }

    /// At the enemy that is nearest to the base.
    fn fire(&mut self, cx: &mut Context<Self>) {
        let Some(field) = cx.single::<Field>() else { return };
        let (from, range, power) =
            (centre(self.tile), self.design.range(self.level), math::pow(2.1, self.level.into()));
        let enemies = Space::of(cx).layers(ENEMIES).within(from, range);
        let to_go = |enemy: &Found| field.flow.distance(tile_at(enemy.at)).unwrap_or(f64::MAX);
        let Some(target) = enemies.iter().min_by(|a, b| to_go(a).total_cmp(&to_go(b))) else { return };
        let mut shoot = |speed: f64, harm, cx: &mut Context<Self>| {
            let lead =
                (0..3).fold(target.at, |at, _| target.at + target.velocity * at.distance(from) / speed);
            self.aim = (lead - from).normalize_or(self.aim);
            cx.spawn(Bullet::new(from, speed * self.aim, 1.5 * range, harm));
        };
        match self.design {
            Design::Gun => shoot(16.0, Harm::Wound(5.0 * power), cx),
            Design::Flame => shoot(9.0, Harm::Burn(11.0 * power), cx),
            Design::Mortar => {
                // It leads along the way that the target will take, not the way that it is going.
                let ahead = (target.velocity.length() * Shell::FLIGHT.as_secs_f64()) as usize;
                let way = std::iter::successors(Some(tile_at(target.at)), |&tile| field.flow.next(tile));
                let to = way.take(ahead + 1).last().map_or(target.at, centre);
                self.aim = (to - from).normalize_or(self.aim);
                cx.spawn(Shell { ends: [from, to], fired: cx.now(), power: 34.0 * power, mortar: cx.id() });
            }
            Design::Frost | Design::Wall => {
                enemies
                    .iter()
                    .for_each(|enemy| cx.send(enemy.id, Harm::Chill(0.6 - 0.1 * f64::from(self.level))));
                cx.spawn(Flash::new(Look::Frost, from, range, cx.now()));
            }
        }
    }
}

impl Object for Tower {
    fn define(kind: &mut Kind<Self>) {
        let ms = Duration::from_millis;
        kind.named("tower").on("entered", Self::wake).on("left", |tower, _: Left, _| tower.in_range -= 1);
        kind.on("upgrade", |tower, Upgrade, cx| {
            tower.level += 1;
            tower.keep_watch(cx);
        });
        kind.sequence(
            "bursts",
            |tower| &mut tower.bursts,
            |steps| {
                steps.repeat_while(Self::has_work, |steps| {
                    steps.repeat(3, |steps| steps.run(Self::fire).wait(ms(100))).wait(ms(600))
                })
            },
        );
        kind.sequence(
            "barrage",
            |tower| &mut tower.barrage,
            |steps| {
                steps.repeat_while(Self::has_work, |steps| {
                    steps
                        .run(Self::fire)
                        .wait_for("landed", ms(1500), |_, _: Option<Landed>, _| {})
                        .wait(ms(1000))
                })
            },
        );
        kind.sequence(
            "steady",
            |tower| &mut tower.steady,
            |steps| {
                let reload = move |tower: &Self, _: &Context<Self>| {
                    ms(if tower.design == Design::Flame { 450 } else { 1200 })
                };
                steps.repeat_while(Self::has_work, |steps| steps.run(Self::fire).wait_with(reload))
            },
        );
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.keep_watch(cx);
    }
}
