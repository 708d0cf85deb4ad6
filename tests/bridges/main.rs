//! The bridges to Bevy and rapier. They have a binary of their own, so that turning those features on does not
//! build every other test again.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "rapier")]
#[path = "../integration/support/needs.rs"]
#[expect(dead_code, reason = "these tests need only its count of seeds")]
mod needs;
#[cfg(feature = "rapier")]
mod rigid;
