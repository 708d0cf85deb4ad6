//! Three kinds of debris. They read only the city, so they run beside each other, and each is split
//! over the threads.

use desk_game::prelude::*;

use super::city::City;

/// What every piece of debris has.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    pub at: DVec2,
    pub velocity: DVec2,
    /// Falls from 1 to 0.
    pub life: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Spark(pub Piece);
#[derive(Clone, Serialize, Deserialize)]
pub struct Dust(pub Piece);
#[derive(Clone, Serialize, Deserialize)]
pub struct Rubble(pub Piece);

/// How the air acts on one kind of debris.
struct Air {
    wind: DVec2,
    /// How quickly a piece takes on the wind's velocity, for each second.
    drag: f64,
    /// How long a piece with a full life lasts, in seconds.
    lifetime: f64,
}

impl Piece {
    /// A piece that flies from `at` in a random direction.
    pub fn thrown<T: Object>(at: DVec2, top_speed: f64, cx: &Context<T>) -> Self {
        let direction = DVec2::from_angle(cx.random(0.0..std::f64::consts::TAU));
        let velocity = direction * top_speed * cx.random(0.05..1.0);
        Self { at, velocity, life: cx.random(0.4..1.0) }
    }

    /// Drifts toward the wind's velocity, and bounces off buildings.
    fn fly<T: Object>(&mut self, dt: Duration, air: Air, cx: &mut Context<T>) {
        let dt = dt.as_secs_f64();
        let city = cx.single::<City>();
        self.velocity = air.wind + (self.velocity - air.wind) * math::exp(-air.drag * dt);
        for axis in [DVec2::X, DVec2::Y] {
            let next = self.at + axis * self.velocity * dt;
            if city.is_some_and(|city| city.is_solid(next.floor().as_ivec2())) {
                // It bounces back at half its speed along this axis.
                self.velocity *= 1.0 - 1.5 * axis;
            } else {
                self.at = next;
            }
        }
        self.life -= dt / air.lifetime;
        if self.life <= 0.0 {
            cx.despawn();
        }
    }
}

/// The settings that all three kinds share.
fn debris<'a, T: Object>(kind: &'a mut Kind<T>, name: &'static str) -> &'a mut Kind<T> {
    kind.named(name).rate(Rate::hz(120)).parallel().reads::<City>()
}

impl Object for Spark {
    fn define(kind: &mut Kind<Self>) {
        debris(kind, "spark").on_sample(|Spark(spark), dt, cx| {
            spark.fly(dt, Air { wind: DVec2::ZERO, drag: 1.6, lifetime: 1.8 }, cx);
        });
    }
}

impl Object for Dust {
    fn define(kind: &mut Kind<Self>) {
        debris(kind, "dust").on_sample(|Dust(dust), dt, cx| {
            let eddy = dvec2(math::sin(dust.at.y / 9.0 + dust.life), math::cos(dust.at.x / 11.0 - dust.life));
            let wind = dvec2(5.0, -2.0) + 7.0 * eddy;
            dust.fly(dt, Air { wind, drag: 2.2, lifetime: 4.0 }, cx);
        });
    }
}

impl Object for Rubble {
    fn define(kind: &mut Kind<Self>) {
        debris(kind, "rubble").on_sample(|Rubble(rubble), dt, cx| {
            rubble.fly(dt, Air { wind: DVec2::ZERO, drag: 2.5, lifetime: 3.0 }, cx);
        });
    }
}
