//! Brings a peer that has got ahead of the others back level.
//!
//! A peer that leads has to guess more of the others' inputs, so its player sees all the rollbacks. Letting a
//! few calls pass does not help, because the caller's clock goes on and the next call makes up for them.
//! Instead, the leader is held a fixed number of frames past the others' latest inputs. It then moves at their
//! pace, for as long as its own clock is ahead.

/// GGRS averages the lead over 30 frames, so a correction needs about this long to show.
const FRAMES_BETWEEN_CORRECTIONS: i32 = 60;
/// A lead of one frame comes from peers whose frames start at different moments, and cannot be removed.
const SMALLEST_LEAD: i32 = 2;

#[derive(Default)]
pub(super) struct Leash {
    /// How far past the last confirmed frame this peer may run, while it is held back.
    length: Option<i32>,
    next_correction: i32,
}

impl Leash {
    /// Whether `frame` may run now. `lead` is GGRS's estimate of how many frames this peer is ahead.
    pub fn allows(&mut self, frame: i32, confirmed: i32, lead: i32) -> bool {
        let unconfirmed = frame - confirmed;
        if lead < 0 {
            self.release();
        } else if lead >= SMALLEST_LEAD && frame >= self.next_correction {
            self.length = Some((unconfirmed - lead).max(1));
            self.next_correction = frame + FRAMES_BETWEEN_CORRECTIONS;
        }
        self.length.is_none_or(|length| unconfirmed <= length)
    }

    pub fn release(&mut self) {
        self.length = None;
    }
}
