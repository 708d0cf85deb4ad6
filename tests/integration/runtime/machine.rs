//! Random machines for the governor to steer, on a fake clock.
//!
//! A machine runs a real [`Session`] whose work takes modelled time. Each knob costs in one or more stages: a kind
//! of the world, the recording of the picture, or the screen. The governor is told none of this. What the player
//! gets is worked out here from the model, without any of the session's own measurements.

use std::sync::{Arc, Mutex, MutexGuard};

use desk_game::governor::Knob;
use desk_game::prelude::*;
use desk_game::{Clock, Random, Session, Signal};

/// The kinds of the world. Knob `n` names kind `n`, if it names anything. No knob names the last one.
const KINDS: [&str; 5] = ["a", "b", "c", "d", "unnamed"];
const UNNAMED: usize = 4;

/// How a cost grows from 0 to 1 as a knob's work does.
#[derive(Clone, Debug)]
enum Curve {
    Linear,
    Quadratic,
    /// Flat, except for a jump at each of these amounts of work.
    Stepped(Vec<f64>),
}

impl Curve {
    fn random(random: &mut Random) -> Self {
        match random.draw(0..3) {
            0 => Self::Linear,
            1 => Self::Quadratic,
            _ => Self::Stepped((0..random.draw(1..=4)).map(|_| random.draw(0.05..1.0)).collect()),
        }
    }

    fn at(&self, work: f64) -> f64 {
        match self {
            Self::Linear => work,
            Self::Quadratic => work * work,
            Self::Stepped(steps) => {
                steps.iter().filter(|&&step| step <= work).count() as f64 / steps.len() as f64
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Kind(usize),
    Recording,
    /// Uploading, drawing and the GPU, which overlap the next frame.
    Screen,
}

/// One cost of one knob.
#[derive(Clone, Debug)]
struct Cost {
    knob: usize,
    stage: Stage,
    curve: Curve,
    /// Budgets at the knob's highest value.
    most: f64,
}

/// How much other programs slow the machine down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hog {
    /// The factor for the world's thread.
    pub world: f64,
    /// The factor for the screen's thread.
    pub screen: f64,
}

impl Hog {
    /// The machine has nothing else to do.
    pub const NONE: Self = Self { world: 1.0, screen: 1.0 };

    /// A load on either thread, or on both.
    pub fn random(random: &mut Random) -> Self {
        let factor = random.draw(1.5..8.0);
        match random.draw(0..4) {
            0 => Self { world: factor, screen: 1.0 },
            1 => Self { world: 1.0, screen: factor },
            _ => Self { world: factor, screen: factor },
        }
    }
}

/// The knobs of a game, and what they truly cost on one machine. Costs are in budgets.
#[derive(Clone, Debug)]
pub struct Machine {
    /// At their starting levels.
    pub knobs: Vec<Knob>,
    /// For each knob, the power of its value that it declares its cost to follow.
    powers: Vec<f64>,
    costs: Vec<Cost>,
    fixed_recording: f64,
    fixed_screen: f64,
    /// How much a fully busy thread slows the other, because they compete for cores.
    contention: f64,
    /// The standard deviation of each cost, as a share of it.
    noise: f64,
    /// The chance that a frame takes several budgets longer for no reason.
    spikes: f64,
    /// Whether the screen says how long it took. If not, only the skipped frames show that it is slow.
    is_screen_timed: bool,
    hz: u32,
}

impl Machine {
    /// A machine with one to four knobs.
    pub fn random(random: &mut Random) -> Self {
        let mut machine = Self {
            knobs: Vec::new(),
            powers: Vec::new(),
            costs: Vec::new(),
            fixed_recording: random.draw(0.02..0.3),
            fixed_screen: if random.draw(Chance(0.15)) {
                random.draw(1.2..4.0)
            } else {
                random.draw(0.02..0.5)
            },
            contention: if random.draw(Chance(0.5)) { random.draw(0.1..0.5) } else { 0.0 },
            noise: random.draw(0.0..0.1),
            spikes: if random.draw(Chance(0.5)) { 0.004 } else { 0.0 },
            is_screen_timed: random.draw(Chance(0.8)),
            hz: [30, 60, 60, 144][random.draw(0..4)],
        };
        for _ in 0..random.draw(1..=4) {
            machine.add_knob(random);
        }
        machine
    }

    fn add_knob(&mut self, random: &mut Random) {
        let index = self.knobs.len();
        let name = KINDS[index];
        let (knob, power) = match random.draw(0..3) {
            0 => (Knob::range(name, 10.0, 5000.0), 1.0),
            1 => (Knob::new(name, (1..=12).map(|stride| 120.0 / f64::from(stride))), 1.0),
            _ => (Knob::new(name, [128.0, 256.0, 512.0, 1024.0, 2048.0, 4096.0]), 2.0),
        };
        let start = knob.values()[random.draw(0..knob.values().len())];
        let knob = knob.power(power).importance(random.draw(0.5..2.0)).starting_at(start);
        self.knobs.push(if random.draw(Chance(0.75)) { knob.scales(name) } else { knob });
        self.powers.push(power);

        let stages = [Stage::Kind(index), Stage::Kind(UNNAMED), Stage::Recording, Stage::Screen];
        let main_stage =
            [stages[0], stages[0], stages[1], stages[2], stages[3], stages[3]][random.draw(0..6)];
        for stage in stages {
            if stage == main_stage || random.draw(Chance(0.2)) {
                // From a tenth of a budget to twelve budgets, with small costs as likely as large ones.
                let most = math::exp(random.draw(-2.3..2.5));
                self.costs.push(Cost { knob: index, stage, curve: Curve::random(random), most });
            }
        }
    }

    /// The cost above which the governor can tell that frames are late. If the screen is not timed, a cost of 1.1
    /// shows only as one skipped frame in ten, so more is needed.
    pub fn clearly_late(&self) -> f64 {
        if self.is_screen_timed { 1.03 } else { 1.15 }
    }

    /// The levels at which the knobs start.
    pub fn start(&self) -> Vec<usize> {
        self.knobs.iter().map(Knob::level).collect()
    }

    /// A knob's work at `level`, as a share of its work at the highest level.
    pub fn work(&self, knob: usize, level: usize) -> f64 {
        let values = self.knobs[knob].values();
        math::pow(values[level] / values[values.len() - 1], self.powers[knob])
    }

    /// What the stages for which `counts` is true cost on an idle machine, with no contention.
    fn sum(&self, levels: &[usize], counts: impl Fn(Stage) -> bool) -> f64 {
        let mut sum = 0.0;
        for cost in self.costs.iter().filter(|cost| counts(cost.stage)) {
            sum += cost.most * cost.curve.at(self.work(cost.knob, levels[cost.knob]));
        }
        sum += if counts(Stage::Recording) { self.fixed_recording } else { 0.0 };
        sum + if counts(Stage::Screen) { self.fixed_screen } else { 0.0 }
    }

    /// The factors by which the hog and the other thread slow each thread down.
    fn slowdown(&self, levels: &[usize], hog: Hog) -> Hog {
        let world = self.sum(levels, |stage| stage != Stage::Screen);
        let screen = self.sum(levels, |stage| stage == Stage::Screen);
        Hog {
            world: hog.world * (1.0 + self.contention * screen.min(1.0)),
            screen: hog.screen * (1.0 + self.contention * world.min(1.0)),
        }
    }

    /// What the slower of the two threads takes for a frame, noise aside. Above 1, frames are late.
    pub fn cost(&self, levels: &[usize], hog: Hog) -> f64 {
        let slowdown = self.slowdown(levels, hog);
        let world = slowdown.world * self.sum(levels, |stage| stage != Stage::Screen);
        let screen = slowdown.screen * self.sum(levels, |stage| stage == Stage::Screen);
        world.max(screen)
    }
}

/// A machine at one moment. The session's clock asks it what work costs.
struct State {
    machine: Machine,
    levels: Vec<usize>,
    hog: Hog,
    random: Random,
}

impl State {
    fn time_of(&mut self, stage: Stage, frames: f64) -> Duration {
        let machine = &self.machine;
        let slowdown = machine.slowdown(&self.levels, self.hog);
        let factor = if stage == Stage::Screen { slowdown.screen } else { slowdown.world };
        // The sum of three uniform draws has a standard deviation of 1.
        let wobble: f64 = (0..3).map(|_| self.random.draw(-1.0..1.0)).sum();
        let mut budgets = machine.sum(&self.levels, |other| other == stage) * factor * frames;
        budgets *= 1.0 + machine.noise * wobble;
        if !matches!(stage, Stage::Kind(_)) && self.random.draw(Chance(machine.spikes / 2.0)) {
            budgets += self.random.draw(1.0..6.0);
        }
        Duration::from_secs_f64(budgets / f64::from(machine.hz))
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no thread has panicked")
}

/// An object of kind `N`, which is sampled once for each refresh.
#[derive(Clone, Serialize, Deserialize)]
struct Worker<const N: usize> {
    hz: u32,
}

impl<const N: usize> Object for Worker<N> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(KINDS[N]).on_sample(|_, _, _| {});
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.sample_at(Rate::hz(self.hz));
    }
}

/// One frame that was drawn.
#[derive(Clone, Debug)]
pub struct Frame {
    /// When it was finished, counted from the start of the call to [`Run::play`].
    pub time: Duration,
    /// The levels at which it was made.
    pub levels: Vec<usize>,
    /// The levels after the governor had seen it.
    pub next_levels: Vec<usize>,
}

/// A game that is running on a machine.
pub struct Run {
    state: Arc<Mutex<State>>,
    clock: Clock,
    session: Session,
    /// When the screen finishes its present frame, and what that frame takes.
    screen_free_at: Duration,
    showing: Option<Duration>,
    /// When the waiting frame was drawn, and what the screen will take for it.
    waiting: Option<(Duration, Duration)>,
}

impl Run {
    /// Starts a game on `machine`, with the governor on.
    pub fn new(machine: &Machine, seed: u64) -> desk_game::Result<Self> {
        let hz = machine.hz;
        let state = State {
            machine: machine.clone(),
            levels: machine.start(),
            hog: Hog::NONE,
            random: Random::new(seed),
        };
        let state = Arc::new(Mutex::new(state));

        let mut game = Game::new("machine")
            .spawn(Worker::<0> { hz })
            .spawn(Worker::<1> { hz })
            .spawn(Worker::<2> { hz })
            .spawn(Worker::<3> { hz })
            .spawn(Worker::<4> { hz });
        for (index, knob) in machine.knobs.iter().enumerate() {
            let state = Arc::clone(&state);
            let values = knob.values().to_vec();
            game = game.dial(Dial::outside(knob.clone(), move |value| {
                lock(&state).levels[index] = values.partition_point(|&other| other < value);
            }));
        }

        let model = Arc::clone(&state);
        let clock = Clock::fake(move |part, calls| match KINDS.iter().position(|&kind| kind == part) {
            Some(kind) => lock(&model).time_of(Stage::Kind(kind), calls),
            None if part == "draw" => lock(&model).time_of(Stage::Recording, 1.0),
            None => Duration::ZERO,
        });
        let options = Options::parse(["--threads=1".to_owned(), format!("--refresh={hz}")])?;
        let session = game.start(options, clock.clone())?;
        Ok(Self { state, clock, session, screen_free_at: Duration::ZERO, showing: None, waiting: None })
    }

    /// Plays beside `hog` for `duration` and for at least `least_frames`, and returns the frames.
    pub fn play(
        &mut self,
        hog: Hog,
        duration: Duration,
        least_frames: usize,
    ) -> desk_game::Result<Vec<Frame>> {
        lock(&self.state).hog = hog;
        let start = self.clock.now();
        let mut frames = Vec::new();
        while self.clock.now() < start + duration || frames.len() < least_frames {
            let Some(due) = self.session.next_turn() else { break };
            self.clock.sleep_until(due);
            self.run_screen();

            let levels = lock(&self.state).levels.clone();
            let screen_time = lock(&self.state).time_of(Stage::Screen, 1.0);
            let drawn = self.session.view().frames();
            self.session.turn()?;
            if self.session.view().frames() > drawn {
                self.waiting = Some((self.clock.now(), screen_time));
                let next_levels = lock(&self.state).levels.clone();
                frames.push(Frame { time: self.clock.now() - start, levels, next_levels });
            }
        }
        Ok(frames)
    }

    /// Does what the screen's thread would have done by now.
    fn run_screen(&mut self) {
        while self.screen_free_at <= self.clock.now() {
            let is_timed = lock(&self.state).machine.is_screen_timed;
            if let Some(took) = self.showing.take().filter(|_| is_timed) {
                self.session.signal(self.screen_free_at, Signal::Shown(took));
            }
            let Some((drawn_at, took)) = self.waiting.take() else { return };
            self.session.take_picture();
            self.screen_free_at = self.screen_free_at.max(drawn_at) + took;
            self.showing = Some(took);
        }
    }
}
