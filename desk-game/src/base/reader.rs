//! A trait for reading a world, so that one method works in a handler, in drawing and in a test.

use desk_core::{Context, Id, Object, Time, World};

pub(crate) mod sealed {
    use desk_core::{Id, Object, Time};

    pub trait Read {
        /// The only object of kind `U`.
        fn single<U: Object>(&self) -> Option<&U>;
        /// The world's time.
        fn time(&self) -> Time;
        /// An object's own clock, which follows its pace.
        fn time_of(&self, id: Id) -> Time;
    }
}

/// A handler's [`Context`], a [`View`](crate::View) or a [`World`]. Bodies and gauges are read through any of them.
pub trait Reader: sealed::Read {}

impl Reader for World {}

impl sealed::Read for World {
    #[inline]
    fn single<U: Object>(&self) -> Option<&U> {
        World::single(self)
    }

    #[inline]
    fn time(&self) -> Time {
        self.now()
    }

    #[inline]
    fn time_of(&self, id: Id) -> Time {
        self.clock(id)
    }
}

impl<T: Object> Reader for Context<'_, T> {}

impl<T: Object> sealed::Read for Context<'_, T> {
    #[inline]
    fn single<U: Object>(&self) -> Option<&U> {
        self.get(self.only::<U>()?)
    }

    #[inline]
    fn time(&self) -> Time {
        self.now()
    }

    #[inline]
    fn time_of(&self, id: Id) -> Time {
        self.clock(id)
    }
}
