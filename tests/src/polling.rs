//! One small scene under the usual polling loops and under DESK, on a modelled machine.
//!
//! For 10 s a gun fires bullets of 2 cm at targets of 50 cm, at 5 to 100 m/s, and fuses of 1.76 s are lit. Each
//! shot and each fuse begins at an odd time, as a player's would. The screen refreshes at 60 Hz, and a frame
//! takes from 2 to 8 ms, or one time in a hundred 40 ms.

use std::sync::Mutex;
use std::sync::mpsc::channel;

use desk_all_examples::billiards::Puck;
use desk_game::prelude::*;
use desk_game::{Clock, Options, Random, Result};

/// The number of shots, and the number of fuses.
const COUNT: u32 = 200;
const FUSE: Duration = Duration::from_millis(1760);
const END: Time = Time::from_secs(13);
const RANGE: f64 = 10.0;
const BULLET_RADIUS: f64 = 0.01;
const TARGET_RADIUS: f64 = 0.25;
/// A bullet touches its target when their centres are this close.
const TOUCH: f64 = BULLET_RADIUS + TARGET_RADIUS;

/// How a game finds out that something has happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// Updates and draws as fast as it can.
    Uncapped,
    /// Updates by each frame's own time, and waits for the refresh.
    VariableStep,
    /// Updates in steps of 1/60 s, as many as have passed, and waits for the refresh.
    FixedStep,
    /// Jumps from event to event.
    Desk,
}

/// What went wrong in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Faults {
    /// Frames that were replaced before any refresh showed them.
    pub unseen_renders: usize,
    /// Bullets that passed through their target, out of 200.
    pub missed_hits: usize,
    /// Fuses that blew more than a millisecond late, out of 200.
    pub late_fuses: usize,
    /// Hits and blasts that were handled after one that should have come later.
    pub out_of_order: usize,
    /// Whether a second run, with other frame times, had the same events at the same times.
    pub is_repeatable: bool,
}

/// A shot with its speed, or a fuse.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cue {
    number: u32,
    begins: Time,
    speed: Option<f64>,
}

impl Cue {
    /// The exact time of the hit or the blast.
    fn due(&self) -> Time {
        match self.speed {
            Some(speed) => self.begins + Duration::from_secs_f64((RANGE - TOUCH) / speed),
            None => self.begins + FUSE,
        }
    }

    /// The start of the shot's own lane, far from every other.
    fn lane(&self) -> DVec2 {
        100.0 * f64::from(self.number) * DVec2::Y
    }
}

fn cues() -> Vec<Cue> {
    let mut random = Random::new(1);
    let cue = |number| Cue {
        number,
        begins: Time::ZERO + random.draw(Duration::ZERO..Duration::from_secs(10)),
        speed: (number < COUNT).then(|| random.draw(5.0..100.0)),
    };
    (0..2 * COUNT).map(cue).collect()
}

fn frame_time(random: &mut Random) -> Duration {
    let usual = random.draw(Duration::from_millis(2)..Duration::from_millis(8));
    if random.draw(Chance(0.01)) { Duration::from_millis(40) } else { usual }
}

/// A hit or a blast, as the game handled it.
#[derive(Clone, Copy, PartialEq)]
struct Handled {
    cue: u32,
    time: Time,
}

#[derive(Default)]
struct Run {
    /// In the order in which they were handled.
    log: Vec<Handled>,
    /// When each frame was finished.
    frames: Vec<Time>,
}

/// A cue that a polling loop has noticed.
struct Live {
    cue: Cue,
    noticed: Time,
}

/// One update of a polling loop: logs what has happened by `now`, and forgets what is over.
fn update(live: &mut Vec<Live>, now: Time, log: &mut Vec<Handled>) {
    live.retain(|Live { cue, noticed }| {
        let age = now - *noticed;
        let gap = cue.speed.map(|speed| RANGE - speed * age.as_secs_f64());
        let happens = gap.map_or(age >= FUSE, |gap| gap.abs() <= TOUCH);
        if happens {
            log.push(Handled { cue: cue.number, time: now });
        }
        let has_passed_target = gap.is_some_and(|gap| gap <= 0.0);
        !happens && !has_passed_target
    });
}

fn poll(model: Model, machine: u64) -> Run {
    let refresh = Rate::hz(60);
    let mut random = Random::new(machine);
    let mut run = Run::default();
    let mut waiting = cues();
    waiting.sort_by_key(|cue| cue.begins);
    let mut live = Vec::new();
    let mut wall = Time::ZERO;
    let mut now = Time::ZERO;
    while wall < END {
        while now < wall {
            let next = if model == Model::FixedStep { refresh.next_after(now) } else { wall };
            if next > wall {
                break;
            }
            now = next;
            update(&mut live, now, &mut run.log);
            // Input has no time of its own: it is read once in a frame.
            live.extend(
                waiting.extract_if(.., |cue| cue.begins <= wall).map(|cue| Live { cue, noticed: now }),
            );
        }
        wall = wall + frame_time(&mut random);
        run.frames.push(wall);
        if model != Model::Uncapped {
            wall = refresh.next_after(wall);
        }
    }
    run
}

/// A bullet or a fuse in DESK. It emits its cue's number when it hits or blows.
#[derive(Clone, Serialize, Deserialize)]
struct Actor {
    cue: Cue,
    body: Option<Body>,
}

impl Object for Actor {
    fn define(kind: &mut Kind<Self>) {
        kind.on("begin", |actor, (), cx| {
            if let Some(speed) = actor.cue.speed {
                let disc = Disc::new(actor.cue.lane(), BULLET_RADIUS).velocity(speed * DVec2::X);
                actor.body.insert(Body::new(disc)).enter(cx);
            } else {
                cx.after(FUSE, actor.cue.number);
            }
        });
        kind.on("fuse", |_, number: u32, cx| cx.emit(number));
        kind.on("contact", |actor, _: Contact, cx| {
            cx.emit(actor.cue.number);
            cx.despawn();
        });
    }
}

fn set_up_range(world: &mut World) -> Result {
    for cue in cues() {
        if cue.speed.is_some() {
            world.spawn(Puck::new(Disc::new(cue.lane() + RANGE * DVec2::X, TARGET_RADIUS)))?;
        }
        let actor = world.spawn(Actor { cue, body: None })?;
        world.door().send(actor, cue.begins, ());
    }
    Ok(())
}

fn desk(machine: u64) -> Result<Run> {
    let random = Mutex::new(Random::new(machine));
    let clock = Clock::fake(move |part, _| match part {
        "draw" => frame_time(&mut random.lock().expect("no thread panics")),
        _ => Duration::ZERO,
    });
    let (sender, handled) = channel();
    let game = Game::new("range").spawn(Space::new()).kind::<Puck>().kind::<Actor>().setup(set_up_range);
    let game = game.on_effect(move |&cue: &u32, effect| {
        let _ = sender.send(Handled { cue, time: effect.time });
    });
    let options = Options::parse([format!("--seconds={}", END.as_secs_f64())])?;
    let mut session = game.start(options, clock.clone())?;

    let mut frames = Vec::new();
    while let Some(time) = session.next_turn() {
        clock.sleep_until(time);
        session.turn()?;
        // The screen takes the waiting frame at each refresh.
        if session.take_picture().is_some() {
            let finished = Time::ZERO + clock.now();
            frames.push(finished);
            clock.sleep_until(Rate::hz(60).next_after(finished) - Time::ZERO);
        }
    }
    Ok(Run { log: handled.try_iter().collect(), frames })
}

/// Runs the scene twice.
pub fn faults(model: Model) -> Result<Faults> {
    let run = |machine| if model == Model::Desk { desk(machine) } else { Ok(poll(model, machine)) };
    let Run { log, frames } = run(1)?;
    let cues = cues();
    let shown_at = |frame: Time| Rate::hz(60).next_after(frame);

    let mut faults = Faults {
        unseen_renders: frames.windows(2).filter(|pair| shown_at(pair[0]) == shown_at(pair[1])).count(),
        missed_hits: COUNT as usize,
        late_fuses: 0,
        out_of_order: 0,
        is_repeatable: run(2)?.log == log,
    };
    let mut latest_due = Time::ZERO;
    for handled in log {
        let cue = cues[handled.cue as usize];
        if cue.speed.is_some() {
            faults.missed_hits -= 1;
        } else if handled.time - cue.due() > Duration::from_millis(1) {
            faults.late_fuses += 1;
        }
        if cue.due() < latest_due {
            faults.out_of_order += 1;
        }
        latest_due = latest_due.max(cue.due());
    }
    Ok(faults)
}
