//! What a rank needs of a transport.

/// A few words that one rank tells all others in an exchange.
pub(crate) type Head = [u64; 4];

/// What one rank sent another in an exchange.
pub(crate) struct Parcel {
    pub head: Head,
    pub body: Vec<u8>,
}

/// The rank with this number has ended, so it will never answer.
pub(crate) struct Ended(pub usize);

/// One rank's connection to all the others. Bodies and letters may have any length.
pub(crate) trait Link: Send + Sync {
    /// Gives every rank `head` and its entry of `bodies`, and returns what each rank gave this one. All ranks
    /// call it together. A rank's own body must be empty.
    fn exchange(&self, head: Head, bodies: &[&[u8]]) -> Result<Vec<Parcel>, Ended>;

    /// Sends a letter to one rank, and waits until that rank takes it.
    fn send(&self, to: usize, letter: &[u8]) -> Result<(), Ended>;

    /// Waits for the next letter from one rank.
    fn receive(&self, from: usize) -> Result<Vec<u8>, Ended>;

    /// A rank whose letter is waiting, if there is one.
    fn poll(&self) -> Option<usize>;

    /// Ends this rank's part without a word, in such a way that no other rank waits for it.
    fn abort(&self);
}

/// The link of a rank that has no others.
pub(super) struct Alone;

impl Link for Alone {
    fn exchange(&self, head: Head, _: &[&[u8]]) -> Result<Vec<Parcel>, Ended> {
        Ok(vec![Parcel { head, body: Vec::new() }])
    }

    fn send(&self, to: usize, _: &[u8]) -> Result<(), Ended> {
        Err(Ended(to))
    }

    fn receive(&self, from: usize) -> Result<Vec<u8>, Ended> {
        Err(Ended(from))
    }

    fn poll(&self) -> Option<usize> {
        None
    }

    fn abort(&self) {}
}
