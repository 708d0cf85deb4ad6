//! What a world tells its user about its windows.

use std::fmt;

/// What [look-ahead](crate::Kind::lookahead) has done since a world was built or loaded. These figures depend
/// on the machine and the thread count, unlike the world's results.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WindowStats {
    /// Windows that have run.
    pub count: u64,
    /// Windows that were shared among threads.
    pub parallel: u64,
    /// Events and samples that were handled in windows.
    pub calls: u64,
    /// What has ended windows or kept them from opening, and how often. The most frequent comes first.
    pub cuts: Vec<(WindowCut, u64)>,
}

impl WindowStats {
    pub(super) fn count_cut(&mut self, cut: WindowCut) {
        match self.cuts.iter_mut().find(|(known, _)| *known == cut) {
            Some((_, count)) => *count += 1,
            None => self.cuts.push((cut, 1)),
        }
    }
}

/// Why a window ended where it did, or did not open. A name is that of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WindowCut {
    /// The window ran for this kind's whole look-ahead.
    Lookahead(&'static str),
    /// An event was due for this kind, which has no look-ahead.
    NoLookahead(&'static str),
    /// Events were due both for this kind and for a kind that reads it, which may be the same kind.
    Read(&'static str),
    /// An event was due for an object of this kind whose despawn others would notice at once. See
    /// [`Kind::never_despawns`](crate::Kind::never_despawns).
    Linked(&'static str),
    /// A thousand or more objects of this kind were due to be sampled at one time. They are quicker as an
    /// ordinary round, which is shared among threads too.
    ManySamples(&'static str),
    /// An input was due.
    Input,
    /// The call that advances the world ended.
    EndOfCall,
    /// The window was shortened to limit its memory.
    Memory,
    /// Windows had too little work to pay for themselves, so rounds ran one by one for a while.
    TooLittleWork,
    /// The world keeps causes or steps, which are recorded round by round.
    Causes,
}

impl WindowCut {
    /// Whether this can keep a kind with a look-ahead out of windows altogether.
    pub(super) fn needs_attention(self) -> bool {
        matches!(self, Self::Read(_) | Self::Linked(_) | Self::ManySamples(_) | Self::Causes)
    }
}

impl fmt::Display for WindowCut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lookahead(kind) => write!(f, "the look-ahead of {kind}"),
            Self::NoLookahead(kind) => write!(f, "an event of {kind}, which has no look-ahead"),
            Self::Read(kind) => write!(f, "an event of {kind}, which is being read"),
            Self::Linked(kind) => write!(f, "an event of a linked {kind}, which may despawn"),
            Self::ManySamples(kind) => write!(f, "many samples of {kind} at once"),
            Self::Input => f.write_str("an input"),
            Self::EndOfCall => f.write_str("the end of the call"),
            Self::Memory => f.write_str("the limit on a window's memory"),
            Self::TooLittleWork => f.write_str("too little work"),
            Self::Causes => f.write_str("causes being kept"),
        }
    }
}
