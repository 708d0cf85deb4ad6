//! Zones come and go, and discs cross their edges.

use desk_core::{Id, Time};

use super::state::Area;
use super::{Engine, Notice};
use crate::parts::space::index::Key;
use crate::parts::space::path::Bounds;
use crate::parts::space::{Entered, Left, Zone};

impl Engine {
    /// A zone that replaces another keeps the discs that are in both, and says nothing of them.
    pub fn add_zone(&mut self, owner: Id, zone: Zone, now: Time) {
        self.state.versions += 1;
        let area = Area { owner, zone, version: self.state.versions, holds: Default::default(), node: 0 };
        let number = match self.zone_of.get(&owner) {
            Some(&number) => {
                let old = std::mem::replace(&mut self.state.zones[number], area);
                self.index.remove(old.node);
                self.state.zones[number].holds = old.holds;
                number
            }
            None => self.state.zones.insert(area),
        };
        self.index_zone(number);
        let near = self.discs_in(Bounds::around(zone.centre, zone.radius));
        self.state.zones[number]
            .holds
            .clone()
            .into_iter()
            .chain(near)
            .for_each(|disc| self.settle(disc, number, now));
    }

    pub(super) fn index_zone(&mut self, number: u32) {
        let area = &mut self.state.zones[number];
        area.node = self.index.insert(
            Key::Zone(number),
            u32::MAX,
            Bounds::around(area.zone.centre, area.zone.radius),
        );
        self.zone_of.insert(area.owner, number);
    }

    pub fn remove_zone(&mut self, owner: Id) {
        let Some(number) = self.zone_of.remove(&owner) else { return };
        self.state.zones[number].holds.clone().into_iter().for_each(|disc| self.cross(disc, number));
        self.index.remove(self.state.zones[number].node);
        self.state.zones.remove(number);
    }

    /// For a disc that has been put somewhere, rather than having flown there.
    pub(super) fn find_zones(&mut self, number: u32, now: Time) {
        let disc = &self.state.discs[number];
        let near = self
            .index
            .sorted(&disc.bounds, 0)
            .into_iter()
            .filter_map(|key| if let Key::Zone(zone) = key { Some(zone) } else { None });
        disc.inside.clone().into_iter().chain(near).for_each(|zone| self.settle(number, zone, now));
    }

    fn settle(&mut self, number: u32, zone: u32, now: Time) {
        let (disc, Zone { centre, radius, mask }) = (&self.state.discs[number], self.state.zones[zone].zone);
        let overlaps =
            disc.filter.layers & mask != 0 && disc.path.from(now).at.distance(centre) < radius + disc.radius;
        if overlaps != disc.inside.contains(&zone) {
            self.cross(number, zone);
        }
        self.mark(number);
    }

    pub(super) fn cross(&mut self, number: u32, area: u32) {
        let disc = &mut self.state.discs[number];
        let (body, zone) = (disc.owner, self.state.zones[area].owner);
        let notice = match disc.inside.iter().position(|&inside| inside == area) {
            Some(at) => {
                disc.inside.remove(at);
                self.state.zones[area].holds.remove(&number);
                Notice::Left(Left { body, zone })
            }
            None => {
                disc.inside.push(area);
                self.state.zones[area].holds.insert(number);
                Notice::Entered(Entered { body, zone })
            }
        };
        self.notices.extend([(zone, notice), (body, notice)].into_iter().take(if body == zone {
            1
        } else {
            2
        }));
    }
}
