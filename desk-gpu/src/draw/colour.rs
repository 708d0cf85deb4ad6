//! Colours.

use serde::{Deserialize, Serialize};

/// An sRGB colour with an opacity. Colours are blended as a browser blends them, without linearising.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Colour([u8; 4]);

impl Colour {
    /// Opaque black.
    pub const BLACK: Self = Self::hex(0);
    /// Opaque white.
    pub const WHITE: Self = Self::hex(0xff_ffff);
    /// Draws nothing.
    pub const CLEAR: Self = Self([0; 4]);

    /// An opaque colour from `0xRRGGBB`.
    pub const fn hex(rgb: u32) -> Self {
        Self([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8, 255])
    }

    /// A colour from red, green and blue that are already multiplied by the opacity, which comes last.
    pub const fn from_premultiplied(channels: [u8; 4]) -> Self {
        Self(channels)
    }

    /// Red, green and blue, multiplied by the opacity, and the opacity.
    pub const fn to_premultiplied(self) -> [u8; 4] {
        self.0
    }

    /// The same colour with its opacity multiplied by `opacity`, from 0 to 1.
    #[must_use]
    pub fn faded(self, opacity: f64) -> Self {
        Self::CLEAR.mix(self, opacity)
    }

    /// The same colour as light: it adds to what is behind it and hides nothing.
    #[must_use]
    pub const fn light(self) -> Self {
        let [red, green, blue, _] = self.to_premultiplied();
        Self([red, green, blue, 0])
    }

    /// The colour that is `share` of the way to `other`.
    #[must_use]
    pub fn mix(self, other: Self, share: f64) -> Self {
        // A share that is not a number counts as zero.
        let share = if share >= 0.0 { share.min(1.0) as f32 } else { 0.0 };
        let from = self.to_premultiplied().map(f32::from);
        let to = other.to_premultiplied().map(f32::from);
        let mixed = |channel: usize| from[channel] + share * (to[channel] - from[channel]);
        Self(std::array::from_fn(|channel| (mixed(channel) + 0.5) as u8))
    }
}
