//! Three kinds of debris. They read only the city, so they run beside each other, and each is split
//! over the threads.

use desk_game::prelude::*;

use super::city::City;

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

impl Piece {
    pub fn thrown<T: Object>(at: DVec2, top_speed: f64, cx: &Context<T>) -> Self {
        let velocity =
            DVec2::from_angle(cx.random(0.0..std::f64::consts::TAU)) * top_speed * cx.random(0.05..1.0);
        Self { at, velocity, life: cx.random(0.4..1.0) }
    }

    /// Drifts toward the wind's velocity, and bounces off buildings.
    fn fly<T: Object>(&mut self, dt: Duration, wind: DVec2, drag: f64, seconds: f64, cx: &mut Context<T>) {
        let (dt, city) = (dt.as_secs_f64(), cx.single::<City>());
        self.velocity = wind + (self.velocity - wind) * math::exp(-drag * dt);
        for axis in [DVec2::X, DVec2::Y] {
            let next = self.at + axis * self.velocity * dt;
            if city.is_some_and(|city| city.is_solid(next.floor().as_ivec2())) {
                self.velocity *= 1.0 - 1.5 * axis;
            } else {
                self.at = next;
            }
        }
        self.life -= dt / seconds;
        if self.life <= 0.0 {
            cx.despawn();
        }
    }
}

fn debris<'a, T: Object>(kind: &'a mut Kind<T>, name: &'static str) -> &'a mut Kind<T> {
    kind.named(name).rate(Rate::hz(120)).parallel().reads::<City>()
}

impl Object for Spark {
    fn define(kind: &mut Kind<Self>) {
        debris(kind, "spark").on_sample(|spark, dt, cx| spark.0.fly(dt, DVec2::ZERO, 1.6, 1.8, cx));
    }
}

impl Object for Dust {
    fn define(kind: &mut Kind<Self>) {
        debris(kind, "dust").on_sample(|Dust(dust), dt, cx| {
            let eddy = dvec2(math::sin(dust.at.y / 9.0 + dust.life), math::cos(dust.at.x / 11.0 - dust.life));
            dust.fly(dt, dvec2(5.0, -2.0) + 7.0 * eddy, 2.2, 4.0, cx);
        });
    }
}

impl Object for Rubble {
    fn define(kind: &mut Kind<Self>) {
        debris(kind, "rubble").on_sample(|rubble, dt, cx| rubble.0.fly(dt, DVec2::ZERO, 2.5, 3.0, cx));
    }
}
