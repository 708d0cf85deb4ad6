//! From a click to a blast.

use desk_game::IVec2;
use desk_game::acoustics::Sound;
use desk_game::prelude::*;
use desk_game::sound::Cue;
use desk_game::wave::Pulse;

use super::boom;
use super::city::{City, middle};
use super::debris::{Dust, Piece, Rubble, Spark};

/// How long a grenade flies.
pub const FLIGHT: Duration = Duration::from_millis(400);
/// How long a blast lights the streets.
pub const GLOW: Duration = Duration::from_millis(700);

/// What a grenade does when it lands.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Charge {
    /// The frequency of its pulse, in hertz.
    pub frequency: f64,
    /// How many pieces of debris it throws.
    pub debris: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Done;

/// The player.
#[derive(Clone, Serialize, Deserialize)]
pub struct Thrower {
    pub at: DVec2,
    /// How many metres the picture shows from top to bottom.
    pub sight: f64,
    charge: Charge,
}

impl Thrower {
    pub fn new(city: &City, charge: Charge) -> Self {
        Self {
            at: middle(city.open_near(city.centre()).unwrap_or(city.centre())),
            sight: f64::from(city.side).min(288.0),
            charge,
        }
    }

    fn press(&mut self, press: Press, cx: &mut Context<Self>) {
        match press.button {
            Button::WheelUp => self.sight = (self.sight / 1.2).max(64.0),
            Button::WheelDown => self.sight = (self.sight * 1.2).min(4096.0),
            Button::MouseLeft => {
                let target =
                    cx.all::<City>().find_map(|(_, city)| city.open_near(press.at.floor().as_ivec2()));
                if let Some(to) = target {
                    cx.spawn(Grenade { from: self.at, to, thrown: cx.now(), charge: self.charge });
                    Cue::new("throw").play(cx);
                }
            }
            _ => {}
        }
    }
}

impl Object for Thrower {
    fn define(kind: &mut Kind<Self>) {
        kind.named("thrower").on("press", Self::press);
    }
}

/// A grenade in the air. Its flight is a function of time, so it is never sampled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grenade {
    pub from: DVec2,
    pub to: IVec2,
    pub thrown: Time,
    charge: Charge,
}

impl Object for Grenade {
    fn define(kind: &mut Kind<Self>) {
        kind.named("grenade").on("land", |grenade, Done, cx| {
            cx.spawn(Flash::new(grenade.to, grenade.charge));
            cx.despawn();
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(FLIGHT, Done);
    }
}

/// A blast. It starts the pulse and its boom, throws the debris, and glows for a moment.
#[derive(Clone, Serialize, Deserialize)]
pub struct Flash {
    pub at: IVec2,
    pub began: Time,
    charge: Charge,
}

impl Flash {
    pub fn new(at: IVec2, charge: Charge) -> Self {
        Self { at, began: Time::ZERO, charge }
    }
}

impl Object for Flash {
    fn define(kind: &mut Kind<Self>) {
        kind.named("flash").on("fade", |_, Done, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.began = cx.now();
        cx.after(GLOW, Done);
        cx.emit(Sound::Pulse(Pulse::ricker(self.at, cx.now(), self.charge.frequency)));
        if let (Some(city), Some(player)) = (cx.single::<City>(), cx.single::<Thrower>()) {
            boom::play(city, self.at, player.at.floor().as_ivec2(), self.charge.frequency, cx);
        }
        for number in 0..self.charge.debris {
            match number % 3 {
                0 => cx.spawn(Spark(Piece::thrown(middle(self.at), 110.0, cx))),
                1 => cx.spawn(Dust(Piece::thrown(middle(self.at), 60.0, cx))),
                _ => cx.spawn(Rubble(Piece::thrown(middle(self.at), 80.0, cx))),
            };
        }
    }
}

/// Clicks somewhere near the player at the start, and every 1.6 s.
#[derive(Clone, Serialize, Deserialize)]
pub struct Script;

impl Script {
    fn click(cx: &mut Context<Self>) {
        for (id, thrower) in cx.all::<Thrower>() {
            let aim = dvec2(cx.random(-0.35..0.35), cx.random(-0.15..0.15)) * thrower.sight;
            cx.send(id, Press::new(Button::MouseLeft, thrower.at + aim));
        }
    }
}

impl Object for Script {
    fn define(kind: &mut Kind<Self>) {
        kind.named("script").on("click", |_, Done, cx| Self::click(cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        Self::click(cx);
        cx.every(Duration::from_millis(1600), Done);
    }
}
