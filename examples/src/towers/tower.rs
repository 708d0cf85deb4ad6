//! Towers. A tower has no timer and no samples until an enemy enters its zone.

use desk_game::prelude::*;
use desk_game::sound::Cue;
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
    /// Slows every enemy in range.
    Frost,
    /// Sets enemies alight, which stops trolls from healing.
    Flame,
    /// Lobs shells at crowds.
    Mortar,
}

impl Design {
    /// Every design, in the order of the shop.
    pub const ALL: [Self; 5] = [Self::Wall, Self::Gun, Self::Frost, Self::Flame, Self::Mortar];

    /// The price of bringing a tower to `level`, counted from 0, if there is such a level.
    pub fn price(self, level: u32) -> Option<u32> {
        let first_price = match self {
            Self::Wall => 2,
            Self::Gun => 20,
            Self::Frost => 30,
            Self::Flame => 35,
            Self::Mortar => 50,
        };
        let levels = if self == Self::Wall { 1 } else { 4 };
        (level < levels).then(|| first_price * 2_u32.pow(level))
    }

    fn sound(self) -> Cue {
        match self {
            Self::Gun => Cue::new("gun").volume(0.25),
            Self::Flame => Cue::new("flame").volume(0.3),
            Self::Mortar => Cue::new("mortar"),
            Self::Frost | Self::Wall => Cue::new("frost").volume(0.4),
        }
    }

    pub(super) fn range(self, level: u32) -> f64 {
        let first_range = match self {
            Self::Wall => 0.0,
            Self::Gun => 3.0,
            Self::Frost => 1.9,
            Self::Flame => 2.2,
            Self::Mortar => 5.0,
        };
        first_range * (1.0 + 0.1 * f64::from(level))
    }
}

/// A tower that has been built.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tower {
    pub(super) design: Design,
    pub(super) level: u32,
    pub(super) tile: IVec2,
    pub(super) aim: DVec2,
    /// How many enemies are in range.
    in_range: u32,
    /// How a mortar fires.
    barrage: Sequence,
    /// How a gun fires.
    bursts: Sequence,
    /// How the other towers fire.
    steady: Sequence,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Upgrade;

impl Tower {
    pub(super) fn new(design: Design, tile: IVec2) -> Self {
        Self {
            design,
            level: 0,
            tile,
            aim: DVec2::NEG_X,
            in_range: 0,
            barrage: Sequence::default(),
            bursts: Sequence::default(),
            steady: Sequence::default(),
        }
    }

    fn range(&self) -> f64 {
        self.design.range(self.level)
    }

    fn keep_watch(&self, cx: &mut Context<Self>) {
        if self.design != Design::Wall {
            Zone::new(centre(self.tile), self.range()).mask(ENEMIES).enter(cx);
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

    /// Fires at the enemy that is nearest to the base.
    fn fire(&mut self, cx: &mut Context<Self>) {
        let Some(field) = cx.single::<Field>() else { return };
        let enemies = Space::of(cx).layers(ENEMIES).within(centre(self.tile), self.range());
        let to_go = |enemy: &Found| field.flow.distance(tile_at(enemy.at)).unwrap_or(f64::MAX);
        let Some(target) = enemies.iter().min_by(|a, b| to_go(a).total_cmp(&to_go(b))) else { return };

        let power = math::pow(2.1, self.level.into());
        match self.design {
            Design::Gun => self.shoot(target, 16.0, Harm::Wound(5.0 * power), cx),
            Design::Flame => self.shoot(target, 9.0, Harm::Burn(11.0 * power), cx),
            Design::Mortar => self.lob(target, field, 34.0 * power, cx),
            Design::Frost | Design::Wall => self.chill(&enemies, cx),
        }
        // A tower that has been improved sounds deeper.
        let pitch = 1.0 - 0.08 * f64::from(self.level);
        self.design.sound().pitch(pitch).at(centre(self.tile)).play(cx);
    }

    fn shoot(&mut self, target: &Found, speed: f64, harm: Harm, cx: &mut Context<Self>) {
        let from = centre(self.tile);
        // Aims where the target will be. Each pass improves the guess at the time of flight.
        let mut lead = target.at;
        for _ in 0..3 {
            lead = target.at + target.velocity * lead.distance(from) / speed;
        }
        self.aim = (lead - from).normalize_or(self.aim);
        cx.spawn(Bullet::new(from, speed * self.aim, 1.5 * self.range(), harm));
    }

    /// A shell is slow, so it is aimed along the target's route and not along its velocity.
    fn lob(&mut self, target: &Found, field: &Field, power: f64, cx: &mut Context<Self>) {
        let from = centre(self.tile);
        let tiles_ahead = (target.velocity.length() * Shell::FLIGHT.as_secs_f64()) as usize;
        let route = std::iter::successors(Some(tile_at(target.at)), |&tile| field.flow.next(tile));
        let to = route.take(tiles_ahead + 1).last().map_or(target.at, centre);
        self.aim = (to - from).normalize_or(self.aim);
        cx.spawn(Shell { ends: [from, to], fired: cx.now(), power, mortar: cx.id() });
    }

    fn chill(&self, enemies: &[Found], cx: &mut Context<Self>) {
        let pace = 0.6 - 0.1 * f64::from(self.level);
        for enemy in enemies {
            cx.send(enemy.id, Harm::Chill(pace));
        }
        cx.spawn(Flash::new(Look::Frost, centre(self.tile), self.range(), cx.now()));
    }
}

impl Object for Tower {
    fn define(kind: &mut Kind<Self>) {
        let ms = Duration::from_millis;
        kind.named("tower");
        kind.on("entered", Self::wake);
        kind.on("left", |tower, _: Left, _| tower.in_range -= 1);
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
