//! One name for the three things through which a world is read.

use crate::{Context, Id, Object, Time, View, World};

pub(crate) mod sealed {
    use crate::{Id, Object, Time};

    pub trait Read {
        fn single<U: Object>(&self) -> Option<&U>;
        fn time(&self) -> Time;
        fn time_of(&self, id: Id) -> Time;
    }
}

/// A handler's [`Context`], a [`View`] or a [`World`]. Bodies and gauges are read through any of them.
pub trait Reader: sealed::Read {}

macro_rules! reader {
    ($type:ty $(, $kind:ident)?) => {
        impl$(<$kind: Object>)? Reader for $type {}

        impl$(<$kind: Object>)? sealed::Read for $type {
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
    };
}

reader!(World);
reader!(View<'_>);
reader!(Context<'_, T>, T);
