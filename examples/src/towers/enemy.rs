//! Those who walk to the base.

use desk_game::prelude::*;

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
    bounty: u32,
    harm: u32,
}

impl Breed {
    pub fn traits(self) -> Traits {
        let (health, speed, radius, bounty, harm) = match self {
            Self::Grunt => (30.0, 2.0, 0.26, 3, 1),
            Self::Runner => (18.0, 3.6, 0.2, 2, 1),
            Self::Troll => (70.0, 1.6, 0.33, 6, 2),
            Self::Ogre => (520.0, 1.2, 0.44, 40, 5),
        };
        Traits { health, speed, radius, bounty, harm }
    }
}

/// One of them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Enemy {
    pub(super) breed: Breed,
    pub(super) body: Body,
    pub(super) health: Gauge<Died>,
    pub(super) full_health: f64,
    /// The last tile that it was on, and the one that it makes for.
    leg: [IVec2; 2],
    thaw: Timer,
    /// Its harm each second.
    pub(super) burning: f64,
    burn_out: Timer,
}

/// What a shot does.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Harm {
    Wound(f64),
    /// Slows it to this pace.
    Chill(f64),
    /// This much each second.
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
        if tile_at(at) == BASE {
            tell::<Keep>(Breach(self.breed.traits().harm), cx);
            return cx.despawn();
        }
        // If a tower has gone up in front of it, it backs out.
        let leg = field.flow.next(tile_at(at)).map_or([self.leg[0]; 2], |next| [tile_at(at), next]);
        if std::mem::replace(&mut self.leg, leg) != leg {
            let goal = centre(leg[1]) + dvec2(cx.random(-0.2..0.2), cx.random(-0.2..0.2));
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
                // The timer is slowed with the rest of it.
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
