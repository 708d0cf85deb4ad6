//! One small scene under the usual polling loops and under DESK, on a modelled machine.
//!
//! For 10 s a gun fires bullets of 2 cm at targets of 50 cm, at 5 to 100 m/s, and fuses of 1.76 s are lit. Each
//! shot and each fuse begins at an odd time, as a player's would. The screen refreshes at 60 Hz, and a frame
//! takes from 2 to 8 ms, or one time in a hundred 40 ms.

use std::sync::{Arc, Mutex};

use desk_game::prelude::*;
use desk_game::{Clock, Options, Random, Result};

const COUNT: u32 = 200;
const FUSE: Duration = Duration::from_millis(1760);
const END: Time = Time::from_secs(13);
const RANGE: f64 = 10.0;
const RADII: [f64; 2] = [0.01, 0.25];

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
    /// Of 200.
    pub missed_hits: usize,
    /// Of 200, by more than a millisecond from the moment that they were lit.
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
    fn due(&self) -> Time {
        self.begins
            + self.speed.map_or(FUSE, |speed| Duration::from_secs_f64((RANGE - RADII[0] - RADII[1]) / speed))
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

/// Each cue's number and when it was handled, in that order; and when each frame was finished.
type Run = (Vec<(u32, Time)>, Vec<Time>);

fn poll(model: Model, machine: u64) -> Run {
    let (refresh, mut random, (mut log, mut frames)) = (Rate::hz(60), Random::new(machine), Run::default());
    let (mut wall, mut now, mut waiting, mut live) =
        (Time::ZERO, Time::ZERO, cues(), Vec::<(Cue, Time)>::new());
    waiting.sort_by_key(|cue| cue.begins);
    while wall < END {
        while let next = if model == Model::FixedStep { refresh.next_after(now) } else { wall }
            && now < next
            && next <= wall
        {
            now = next;
            live.retain(|&(cue, seen)| {
                let gap = cue.speed.map(|speed| RANGE - speed * (now - seen).as_secs_f64());
                let happens = gap.map_or(now - seen >= FUSE, |gap| gap.abs() <= RADII[0] + RADII[1]);
                log.extend(happens.then_some((cue.number, now)));
                !happens && gap.is_none_or(|gap| gap > 0.0)
            });
            // Input has no time of its own: it is read once in a frame.
            live.extend(waiting.extract_if(.., |cue| cue.begins <= wall).map(|cue| (cue, now)));
        }
        wall = wall + frame_time(&mut random);
        frames.push(wall);
        wall = if model == Model::Uncapped { wall } else { refresh.next_after(wall) };
    }
    (log, frames)
}

#[derive(Clone, Serialize, Deserialize)]
struct Actor(Cue, Option<Body>);

impl Object for Actor {
    fn define(kind: &mut Kind<Self>) {
        kind.on("begin", |Actor(cue, body), (), cx| match cue.speed {
            Some(speed) => {
                let disc = Disc::new(lane(cue), RADII[0]).velocity(speed * DVec2::X);
                body.insert(Body::new(disc)).enter(cx);
            }
            None => _ = cx.after(FUSE, cue.number),
        });
        kind.on("fuse", |_, number: u32, cx| cx.emit(number));
        kind.on("contact", |Actor(cue, _), _: Contact, cx| {
            cx.emit(cue.number);
            cx.despawn();
        });
    }
}

fn lane(cue: &Cue) -> DVec2 {
    100.0 * f64::from(cue.number) * DVec2::Y
}

fn desk(machine: u64) -> Result<Run> {
    use desk_examples::billiards::Puck;
    let (random, log) = (Mutex::new(Random::new(machine)), Arc::new(Mutex::new(Vec::new())));
    let clock = Clock::fake(move |part, _| match part {
        "draw" => frame_time(&mut random.lock().expect("no thread panics")),
        _ => Duration::ZERO,
    });
    let (heard, mut frames) = (Arc::clone(&log), Vec::new());
    let game = Game::new("range").spawn(Space::new()).kind::<Puck>().kind::<Actor>().setup(|world| {
        for cue in cues() {
            world.spawn_all(
                cue.speed.map(|_| Puck::new(Disc::new(lane(&cue) + RANGE * DVec2::X, RADII[1]))),
            )?;
            world.door().send(world.spawn(Actor(cue, None))?, cue.begins, ());
        }
        Ok(())
    });
    let game = game
        .on_effect(move |&number: &u32, it| heard.lock().expect("no thread panics").push((number, it.time)));
    let mut session =
        game.start(Options::parse([format!("--seconds={}", END.as_secs_f64())])?, clock.clone())?;
    // The screen takes the waiting frame at each refresh.
    while let Some(time) = session.next_turn() {
        clock.sleep_until(time);
        session.turn()?;
        if session.take_picture().is_some() {
            frames.push(Time::ZERO + clock.now());
            clock.sleep_until(Rate::hz(60).next_after(Time::ZERO + clock.now()) - Time::ZERO);
        }
    }
    Ok((log.lock().expect("no thread panics").clone(), frames))
}

/// Runs the scene twice.
pub fn faults(model: Model) -> Result<Faults> {
    let run = |machine| if model == Model::Desk { desk(machine) } else { Ok(poll(model, machine)) };
    let ((log, frames), cues, shown_at) = (run(1)?, cues(), |&frame: &Time| Rate::hz(60).next_after(frame));
    let due = |number: u32| cues[number as usize].due();
    let overtaken = log.iter().scan(Time::ZERO, |latest, &(number, _)| {
        *latest = due(number).max(*latest);
        Some(due(number) < *latest)
    });
    Ok(Faults {
        unseen_renders: frames.windows(2).filter(|pair| shown_at(&pair[0]) == shown_at(&pair[1])).count(),
        missed_hits: COUNT as usize - log.iter().filter(|(number, _)| *number < COUNT).count(),
        late_fuses: log
            .iter()
            .filter(|&&(number, time)| number >= COUNT && time - due(number) > Duration::from_millis(1))
            .count(),
        out_of_order: overtaken.filter(|&is_overtaken| is_overtaken).count(),
        is_repeatable: run(2)?.0 == log,
    })
}
