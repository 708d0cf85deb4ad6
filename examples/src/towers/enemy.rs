//! The enemies, who walk to the base.

use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::field::{BASE, Field};
use super::keep::{Breach, Keep, Killed};
use super::shot::{Flash, Look};
use super::{ENEMIES, SHOTS, centre, tell, tile_at};

const CHILL_LASTS: Duration = Duration::from_secs(2);
const BURN_LASTS: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Breed {
    Grunt,
    Runner,
    /// Heals, unless it burns.
    Troll,
    /// Is hard to slow.
    Ogre,
}

pub struct Traits {
    pub health: f64,
    speed: f64,
    pub radius: f64,
    /// The credits for killing the enemy.
    bounty: u32,
    /// The damage to the base when the enemy reaches it.
    harm: u32,
}

impl Breed {
    pub fn traits(self) -> Traits {
        match self {
            Self::Grunt => Traits { health: 30.0, speed: 2.0, radius: 0.26, bounty: 3, harm: 1 },
            Self::Runner => Traits { health: 18.0, speed: 3.6, radius: 0.2, bounty: 2, harm: 1 },
            Self::Troll => Traits { health: 70.0, speed: 1.6, radius: 0.33, bounty: 6, harm: 2 },
            Self::Ogre => Traits { health: 520.0, speed: 1.2, radius: 0.44, bounty: 40, harm: 5 },
        }
    }
}

/// An enemy.
#[derive(Clone, Serialize, Deserialize)]
pub struct Enemy {
    pub(super) breed: Breed,
    pub(super) body: Body,
    pub(super) health: Gauge<Died>,
    pub(super) full_health: f64,
    /// The last tile that the enemy was on, and the tile that it is walking to.
    leg: [IVec2; 2],
    thaw: Timer,
    /// The damage from fire each second.
    pub(super) burning: f64,
    burn_out: Timer,
}

/// What a shot does.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Harm {
    Wound(f64),
    /// Slows the enemy to this pace.
    Chill(f64),
    /// Does this much damage each second.
    Burn(f64),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Died;

#[derive(Clone, Serialize, Deserialize)]
struct Thaw;

#[derive(Clone, Serialize, Deserialize)]
struct BurnOut;

impl Enemy {
    pub(super) fn new(breed: Breed, toughness: f64, at: DVec2) -> Self {
        let full_health = toughness * breed.traits().health;
        Self {
            breed,
            body: Body::new(Disc::new(at, breed.traits().radius).layers(ENEMIES, SHOTS)),
            health: Gauge::new(full_health).within(0.0, full_health).falls_to(0.0, Died),
            full_health,
            leg: [tile_at(at); 2],
            thaw: Timer::default(),
            burning: 0.0,
            burn_out: Timer::default(),
        }
    }

    fn steer(&mut self, _: Duration, cx: &mut Context<Self>) {
        let Some(field) = cx.single::<Field>() else { return };
        let at = self.body.position(cx);
        let tile = tile_at(at);
        if tile == BASE {
            tell::<Keep>(Breach(self.breed.traits().harm), cx);
            cx.despawn();
            return;
        }
        let [last_tile, _] = self.leg;
        let [from, to] = match field.flow.next(tile) {
            Some(next) => [tile, next],
            // A tower has been built on this tile, so the enemy backs out.
            None => [last_tile, last_tile],
        };
        if self.leg != [from, to] {
            self.leg = [from, to];
            let goal = centre(to) + dvec2(cx.random(-0.2..0.2), cx.random(-0.2..0.2));
            self.body.set_velocity(self.breed.traits().speed * (goal - at).normalize_or_zero(), cx);
        }
    }

    fn suffer(&mut self, harm: Harm, cx: &mut Context<Self>) {
        match harm {
            Harm::Wound(amount) => self.health.add(-amount, cx),
            Harm::Chill(pace) => {
                let pace = if self.breed == Breed::Ogre { pace.sqrt() } else { pace };
                cx.set_pace(cx.id(), pace);
                cx.cancel(self.thaw);
                // The enemy's timers are slowed too, so this one is shortened to make up for it.
                self.thaw = cx.after(CHILL_LASTS.mul_f64(pace), Thaw);
            }
            Harm::Burn(rate) => {
                cx.cancel(self.burn_out);
                self.burn_out = cx.after(BURN_LASTS, BurnOut);
                self.burn(rate.max(self.burning), cx);
            }
        }
    }

    fn burn(&mut self, rate: f64, cx: &mut Context<Self>) {
        let healing = if self.breed == Breed::Troll && rate == 0.0 { 0.05 * self.full_health } else { 0.0 };
        self.burning = rate;
        self.health.set_rate(healing - rate, cx);
    }

    fn die(&mut self, _: Died, cx: &mut Context<Self>) {
        tell::<Keep>(Killed(self.breed.traits().bounty), cx);
        Cue::new("death").volume(0.6).at(self.body.position(cx)).play(cx);
        cx.spawn(Flash::new(Look::Puff, self.body.position(cx), 2.0 * self.body.radius(), cx.now()));
        cx.despawn();
    }
}

impl Object for Enemy {
    fn define(kind: &mut Kind<Self>) {
        kind.named("enemy").parallel().reads::<Space>().reads::<Field>().spawns::<Flash>();
        kind.rate(Rate::hz(30).staggered(2)).on_sample(Self::steer);
        kind.on("harm", Self::suffer).on("died", Self::die);
        kind.on("thaw", |_, Thaw, cx| cx.set_pace(cx.id(), 1.0));
        kind.on("burn out", |enemy, BurnOut, cx| enemy.burn(0.0, cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        self.burn(0.0, cx);
    }
}
