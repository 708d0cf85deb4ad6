//! The clinic itself: patients, and the staff, beds and supplies that they queue for.

use desk_core::process::prelude::*;
use desk_core::stats::{Triangular, Weighted};

/// The clinic starts empty, so its first days are not measured.
pub const WARM_UP: Duration = Duration::from_secs(2 * 24 * 3600);
const NIGHT_DOCTORS: u32 = 2;
const BEDS: u32 = 12;
const SUPPLY_CAPACITY: f64 = 400.0;
const REORDER_BELOW: f64 = 100.0;

/// What the sweep varies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Staffing {
    /// Doctors from 08:00 to 22:00.
    pub day_doctors: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Clinic {
    pub nurses: Id,
    pub doctors: Id,
    pub beds: Id,
    pub supplies: Id,
}

/// Its number is its priority with the doctors.
#[derive(Clone, Copy, PartialEq)]
enum Urgency {
    Routine = 0,
    Urgent = 1,
    Emergency = 2,
}

/// All that chance decides about a patient. It is drawn at once, from the stream with the patient's number,
/// so every scenario treats the same patients.
struct Case {
    urgency: Urgency,
    triage: Duration,
    /// How long the patient waits for a doctor before going home.
    patience: Duration,
    treatment: Duration,
    supplies: f64,
    /// The time in a bed, if the patient needs one.
    stay: Option<Duration>,
}

impl Case {
    fn draw(p: Proc<Patient>, number: u64) -> Self {
        let stream = &mut Stream::new("patient", number);
        let (urgency, mean_treatment, chance_of_bed) = match p.draw_from(stream, Weighted(&[6.0, 3.0, 1.0])) {
            0 => (Urgency::Routine, 18.0, 0.02),
            1 => (Urgency::Urgent, 30.0, 0.25),
            _ => (Urgency::Emergency, 55.0, 0.8),
        };
        let goes_home = urgency == Urgency::Routine;
        Self {
            urgency,
            triage: p.draw_from(stream, Minutes(Triangular(2.0, 4.0, 9.0))),
            patience: if goes_home { p.draw_from(stream, Minutes(90.0..300.0)) } else { Duration::MAX },
            treatment: p
                .draw_from(stream, Minutes(LogNormal::with_mean(mean_treatment, mean_treatment / 2.0))),
            supplies: p.draw_from(stream, 0.05..0.15) * mean_treatment,
            stay: p
                .draw_from(stream, Chance(chance_of_bed))
                .then(|| p.draw_from(stream, Minutes(LogNormal::with_mean(360.0, 180.0)))),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Patient {
    clinic: Clinic,
    number: u64,
}

impl Process for Patient {
    async fn run(&mut self, p: Proc<Self>) {
        let case = Case::draw(p, self.number);
        p.add_to_level("patients", 1);
        if case.urgency != Urgency::Emergency {
            let _nurse = p.acquire(self.clinic.nurses).await;
            p.hold(case.triage).await;
        }
        let is_treated = see_doctor(p, self.clinic, &case).await;
        p.record("went_home", !is_treated);
        if is_treated && let Some(stay) = case.stay {
            let bed = p.acquire(self.clinic.beds).await;
            p.record("bed_wait_s", bed.waited());
            p.hold(stay).await;
        }
        p.add_to_level("patients", -1);
    }
}

/// Returns `false` if the patient goes home unseen.
async fn see_doctor(p: Proc<Patient>, clinic: Clinic, case: &Case) -> bool {
    // Only an emergency takes a doctor away from another patient.
    let ask = || {
        let request = p.acquire(clinic.doctors).priority(case.urgency as i32);
        if case.urgency == Urgency::Emergency { request } else { request.without_preempting() }
    };
    let Ok(mut doctor) = ask().within(case.patience).await else { return false };
    p.record("doctor_wait_s", doctor.waited());
    if case.urgency == Urgency::Emergency {
        p.record("emergency_wait_s", doctor.waited());
    }
    let mut left = case.treatment;
    while let Err(preempted) = p.work(left).await {
        left = preempted.left;
        doctor = ask().await;
    }
    drop(doctor);
    // The dressings go on after the doctor has left, so a shortage keeps only the patient waiting.
    p.drain(clinic.supplies, case.supplies).await;
    true
}

#[derive(Clone, Serialize, Deserialize)]
struct Arrivals {
    clinic: Clinic,
    per_hour: Timetable<f64>,
    stream: Stream,
    count: u64,
}

impl Process for Arrivals {
    async fn run(&mut self, p: Proc<Self>) {
        let gap = p.draw_from(&mut self.stream, self.per_hour.next_arrival(hours(1.0), p.now()));
        p.hold(gap).await;
        self.count += 1;
        p.start(Patient { clinic: self.clinic, number: self.count });
        p.again();
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Storekeeper {
    supplies: Id,
}

impl Process for Storekeeper {
    async fn run(&mut self, p: Proc<Self>) {
        p.until(self.supplies, |supplies: &Container| supplies.amount() < REORDER_BELOW).await;
        p.hold(hours(4.0)).await;
        p.fill(self.supplies, SUPPLY_CAPACITY - REORDER_BELOW).await;
        p.again();
    }
}

/// A world at midnight on the clinic's first day.
pub fn open(staffing: Staffing, seed: u64) -> Result<(World, Clinic), Error> {
    let mut world = World::builder()
        .kind::<Resource>()
        .kind::<Container>()
        .process::<Arrivals>()
        .process::<Patient>()
        .process::<Storekeeper>()
        .warm_up(Time::ZERO + WARM_UP)
        .seed(seed)
        .threads(1)
        .build()?;
    let shifts =
        [(hours(8.0), NIGHT_DOCTORS), (hours(14.0), staffing.day_doctors), (hours(2.0), NIGHT_DOCTORS)];
    let clinic = Clinic {
        nurses: world.spawn(Resource::new(1))?,
        doctors: world.spawn(Resource::scheduled(Timetable::new(shifts)).preemptive())?,
        beds: world.spawn(Resource::new(BEDS))?,
        supplies: world.spawn(Container::new(SUPPLY_CAPACITY, SUPPLY_CAPACITY))?,
    };
    let per_hour =
        [(hours(7.0), 2.5), (hours(5.0), 10.0), (hours(5.0), 7.0), (hours(4.0), 9.0), (hours(3.0), 4.0)];
    let per_hour = Timetable::new(per_hour);
    world.start(Arrivals { clinic, per_hour, stream: Stream::new("arrivals", 0), count: 0 })?;
    world.start(Storekeeper { supplies: clinic.supplies })?;
    Ok((world, clinic))
}
