//! Discs come, go and are given orders.

use std::time::Duration;

use desk_core::{Id, Time};
use glam::DVec2;

use super::state::Plan;
use super::{Engine, Mode, Mover};
use crate::parts::space::Disc;
use crate::parts::space::index::Key;
use crate::parts::space::path::{Bounds, Path};

impl Engine {
    pub fn add_disc(&mut self, owner: Id, disc: Disc, orders: u32, listens: bool, now: Time) {
        self.remove_disc(owner, now);
        let Disc { at, velocity, acceleration, radius, mass, falls, material, filter } = disc;
        let gravity = if falls { self.state.gravity } else { DVec2::ZERO };
        let number = self.state.discs.insert(Mover {
            path: Path::steady(now, at, velocity),
            radius,
            lease: now,
            version: 0,
            filter,
            is_dirty: false,
            is_paced: false,
            pace: 1.0,
            listens,
            node: 0,
            bounds: Bounds::around(at, radius),
            reach: 0.0,
            steered: [now; 2],
            plan: Plan::Renew,
            due: now,
            mode: Mode::Free,
            owner,
            orders,
            pull: gravity + acceleration,
            gravity,
            mass,
            material,
            window: None,
            spot: (at, 0),
            anchor: None,
            inside: Vec::new(),
            cause: self.cause.map(|cause| (now, cause)),
        });
        self.index_disc(number);
        self.launch(number, velocity, now);
        self.find_zones(number, now);
    }

    pub(super) fn index_disc(&mut self, number: u32) {
        let disc = &mut self.state.discs[number];
        disc.node = self.index.insert(Key::Disc(number), disc.filter.layers, disc.bounds);
        self.disc_of.insert(disc.owner, number);
        self.disc_times.set(number, disc.due);
    }

    pub fn remove_disc(&mut self, owner: Id, now: Time) {
        let Some(number) = self.disc_of.remove(&owner) else { return };
        self.stray(number, now);
        while let Some(&zone) = self.state.discs[number].inside.last() {
            self.cross(number, zone);
        }
        self.index.remove(self.state.discs[number].node);
        self.disc_times.set(number, Time::MAX);
        self.state.discs.remove(number);
    }

    /// A crowd is sampled in the order in which it entered, so the next few are fetched ahead.
    #[inline]
    pub fn find_disc(&self, owner: Id) -> Option<u32> {
        let number = *self.disc_of.get(&owner)?;
        self.state.discs.get(number + 4).inspect(|soon| soon.prefetch());
        Some(number)
    }

    /// Counts an order, and has `change` alter the disc's place, velocity and own acceleration.
    #[inline]
    pub fn steer(&mut self, owner: Id, now: Time, change: impl FnOnce(&mut Path)) {
        let Some(number) = self.find_disc(owner) else { return };
        let disc = &mut self.state.discs[number];
        let old = disc.motion(now);
        let mut new = old;
        change(&mut new);
        disc.orders = disc.orders.wrapping_add(1);
        if new == old {
            return;
        }
        let [old, new] =
            if disc.is_paced { [old, new].map(|path| path.at_pace(disc.pace)) } else { [old, new] };
        disc.cause = self.cause.map(|cause| (now, cause));
        if new.acceleration != old.acceleration {
            disc.pull = disc.gravity + new.acceleration;
        }
        if now > disc.steered[0] {
            disc.steered = [now, now + (now - disc.steered[0]).max(Duration::from_millis(1)).mul_f32(1.05)];
        }
        if new.at != old.at {
            (disc.path, disc.bounds) =
                (Path::steady(now, new.at, new.velocity), Bounds::around(new.at, disc.radius));
            self.index.set(disc.node, disc.bounds);
            self.launch(number, new.velocity, now);
            self.stray(number, now);
            return self.find_zones(number, now);
        }
        if !(disc.is_fixed() && new.velocity == old.velocity) {
            self.go_on(number, new.velocity, now);
        }
    }

    /// Has a disc keep to its path at another pace. One that rests, or is carried, stays as it is.
    pub fn set_pace(&mut self, owner: Id, pace: f64, now: Time) {
        let Some(&number) = self.disc_of.get(&owner) else { return };
        let disc = &mut self.state.discs[number];
        if disc.pace == pace {
            return;
        }
        let new = disc.motion(now).at_pace(pace);
        if let Mode::Held { then, .. } = &mut disc.mode {
            *then *= pace / disc.pace;
        }
        disc.gravity =
            if disc.gravity == DVec2::ZERO { DVec2::ZERO } else { self.state.gravity * (pace * pace) };
        (disc.pull, disc.pace, disc.is_paced) = (disc.gravity + new.acceleration, pace, pace != 1.0);
        if matches!(disc.mode, Mode::Free | Mode::Sliding { .. }) {
            self.go_on(number, new.velocity, now);
        }
    }

    /// Along its face if it can, or else in flight.
    #[inline]
    fn go_on(&mut self, number: u32, velocity: DVec2, now: Time) {
        let mode = self.state.discs[number].mode;
        match mode {
            Mode::Sliding { wall, face, .. } | Mode::Stopped { wall, face }
                if self.keeps_to(number, wall, face, velocity, now) => {}
            _ => self.launch(number, velocity, now),
        }
    }

    /// Sets it in free flight.
    #[inline]
    pub(super) fn launch(&mut self, number: u32, velocity: DVec2, now: Time) {
        self.set_path(number, Mode::Free, velocity, self.state.discs[number].pull, now);
    }

    #[inline]
    pub(super) fn set_path(
        &mut self,
        number: u32,
        mode: Mode,
        velocity: DVec2,
        acceleration: DVec2,
        now: Time,
    ) {
        let disc = &mut self.state.discs[number];
        self.state.versions += 1;
        disc.path = Path { velocity, acceleration, ..disc.path.from(now) };
        (disc.mode, disc.version) = (mode, self.state.versions);
        self.mark(number);
    }

    #[inline]
    pub(super) fn mark(&mut self, number: u32) {
        if !std::mem::replace(&mut self.state.discs[number].is_dirty, true) {
            self.state.dirty.push(number);
        }
    }

    /// The discs whose leases overlap `bounds`, in order.
    pub(super) fn discs_in(&self, bounds: Bounds) -> impl Iterator<Item = u32> + use<> {
        self.index
            .sorted(&bounds, u32::MAX)
            .into_iter()
            .filter_map(|key| if let Key::Disc(disc) = key { Some(disc) } else { None })
    }
}

impl Mover {
    /// As its owner sees it: by its own clock, and with its own acceleration, not the one that it is on.
    #[inline]
    pub fn motion(&self, now: Time) -> Path {
        let path = Path { acceleration: self.pull - self.gravity, ..self.path.from(now) };
        if self.is_paced { path.at_pace(1.0 / self.pace) } else { path }
    }
}
