//! A seek puts the wave's buildings, ears and centre back as they were.

use desk_game::acoustics::{Acoustics, Front, Sound};
use desk_game::prelude::*;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Signal};

use crate::input::table::{Table, ms};

const EAR: IVec2 = ivec2(24, 16);
const HUT: IVec2 = ivec2(4, 4);

/// Takes a step every 100 ms.
#[derive(Clone, Serialize, Deserialize)]
struct Sapper {
    steps: u32,
}

impl Object for Sapper {
    fn define(kind: &mut Kind<Self>) {
        kind.on("front", |_, front: Front, cx| cx.emit(format!("front at {}", front.at)));
        kind.on("step", |sapper, (), cx| {
            sapper.steps += 1;
            match sapper.steps {
                1 => cx.emit(Sound::Build(Region::new(HUT, 2, 2))),
                2 => cx.emit(Sound::Listen(EAR, 1e-3)),
                3 => cx.emit(Sound::Build(Region::new(EAR, 1, 1))),
                4 => cx.emit(Sound::Demolish(Region::square(32))),
                5 => cx.emit(Sound::Pulse(Pulse::ricker(ivec2(16, 16), cx.now(), 60.0))),
                7 => cx.emit(Sound::Centre(ivec2(40, 40))),
                8 => cx.despawn(),
                _ => {}
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(ms(100), ());
    }
}

fn played_to_its_end() -> Table {
    let wave = Wave::builder(Region::square(32)).extent(Region::square(64)).backend(Backend::Cpu);
    let game = Game::new("sapper").spawn(Sapper { steps: 0 }).acoustics(Acoustics::new(wave));
    let mut table = Table::new(game, "--check-determinism --adapt off");
    assert_eq!(table.wait(1000).lines(), ["front at [24, 16]"]);
    table
}

#[test]
fn the_buildings_and_the_domain_follow_seeks_in_both_directions() {
    let mut table = played_to_its_end();
    for (millis, solid, corner) in [
        (350, [true, true], 0),
        (50, [false, false], 0),
        (100, [true, false], 0),
        (750, [false, false], 24),
        (300, [true, true], 0),
    ] {
        table.session.seek(Time::from_millis(millis)).unwrap();
        let wave = table.session.view().wave().unwrap();
        assert_eq!([HUT, EAR].map(|cell| wave.walls().is_solid(cell)), solid, "at {millis} ms");
        assert_eq!(wave.domain().corner(), IVec2::splat(corner), "at {millis} ms");
    }
}

#[test]
fn a_front_comes_once_wherever_the_game_goes_on_from() {
    let mut table = played_to_its_end();
    for millis in [450, 150, 350, 200, 50] {
        table.session.seek(Time::from_millis(millis)).unwrap();
        table.signal(Signal::Control(Control::Resume));
        assert_eq!(table.wait(1000).lines(), ["front at [24, 16]"], "from {millis} ms");
    }
}
