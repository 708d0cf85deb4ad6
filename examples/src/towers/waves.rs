//! When enemies come, and which.

use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::enemy::Breed;
use super::field::GATE;
use super::keep::Earned;
use super::{Action, Enemy, Field, Keep, centre, tell};

pub const LAST_WAVE: u32 = 20;
const REST: Duration = Duration::from_secs(20);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Waves {
    pub number: u32,
    /// The enemies of this wave that have yet to come, the next one last.
    pub coming: Vec<Breed>,
    /// When the next wave starts, while there is a rest.
    pub next: Option<Time>,
    /// How many enemies to keep on the field, in place of waves.
    pub siege: Option<u32>,
    campaign: Sequence,
}

#[derive(Clone, Serialize, Deserialize)]
struct Called;

#[derive(Clone, Serialize, Deserialize)]
struct Reinforce;

/// The enemies of a wave.
pub fn muster(number: u32) -> Vec<Breed> {
    let (count, mix): (_, &[_]) = match number % 5 {
        1 => (9 + number, &[Breed::Grunt]),
        2 => (12 + number, &[Breed::Runner, Breed::Runner, Breed::Grunt]),
        3 => (7 + number / 2, &[Breed::Troll, Breed::Grunt]),
        4 => (14 + number, &[Breed::Runner, Breed::Grunt, Breed::Troll, Breed::Runner]),
        _ => (6 + number / 2, &[Breed::Grunt, Breed::Troll]),
    };
    let ogres = if number.is_multiple_of(5) { number.div_ceil(10) } else { 0 };
    let mut enemies = vec![Breed::Ogre; ogres as usize];
    enemies.extend(mix.iter().cycle().take(count as usize));
    enemies
}

impl Waves {
    pub fn new(siege: Option<u32>) -> Self {
        Self { siege, ..Self::default() }
    }

    fn goes_on(&self, cx: &Context<Self>) -> bool {
        self.number < LAST_WAVE && cx.all::<Keep>().all(|(_, keep)| keep.health > 0)
    }

    /// Each second of rest that the player gives up is worth a credit.
    fn begin(&mut self, _: Option<Called>, cx: &mut Context<Self>) {
        let early = self.next.take().map_or(0, |next| (next - cx.now()).as_secs() as u32);
        if self.goes_on(cx) {
            tell::<Keep>(Earned(early + 4 * self.number), cx);
            self.number += 1;
            self.coming = muster(self.number);
            Cue::new("horn").play(cx);
        }
    }

    fn send_one(&mut self, cx: &mut Context<Self>) {
        // Toughness grows with the square of the wave's number, as the player's earnings do.
        let past = f64::from(self.number - 1);
        let toughness = 1.0 + 0.2 * past + 0.022 * past * past;
        if let Some(breed) = self.coming.pop() {
            cx.spawn(Enemy::new(breed, toughness, centre(GATE)));
        }
    }

    /// Tops up the siege, on random tiles from which the base can be reached.
    fn reinforce(&mut self, _: Reinforce, cx: &mut Context<Self>) {
        let Some(field) = cx.single::<Field>() else { return };
        let tiles: Vec<_> =
            field.map.region().cells().filter(|&tile| field.flow.next(tile).is_some()).collect();
        for number in cx.population::<Enemy>() as u32..self.siege.unwrap_or(0) {
            let breed = [Breed::Grunt, Breed::Runner, Breed::Troll][number as usize % 3];
            let tile = tiles[cx.random(0..tiles.len())];
            let offset = dvec2(cx.random(-0.4..0.4), cx.random(-0.4..0.4));
            cx.spawn(Enemy::new(breed, 10.0, centre(tile) + offset));
        }
    }
}

impl Object for Waves {
    fn define(kind: &mut Kind<Self>) {
        kind.named("waves").on("reinforce", Self::reinforce);
        kind.on("pressed", |_, pressed: Pressed<Action>, cx| {
            if pressed.action == Action::NextWave {
                cx.send(cx.id(), Called);
            }
        });
        kind.sequence(
            "campaign",
            |waves| &mut waves.campaign,
            |steps| {
                steps.repeat_while(Self::goes_on, |steps| {
                    steps
                        .run(|waves, cx| waves.next = Some(cx.now() + REST))
                        .wait_for("called", REST, Self::begin)
                        .repeat_while(
                            |waves, _| !waves.coming.is_empty(),
                            |steps| steps.run(Self::send_one).wait(Duration::from_millis(550)),
                        )
                })
            },
        );
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if self.siege.is_some() {
            cx.every(Duration::from_millis(100), Reinforce);
        } else {
            self.campaign.start(cx);
        }
    }
}
