//! Appends to a vector without building the item on the stack first.
//!
//! `Vec::push` takes an item that it may have to drop, so the item gets a place on the stack and is then copied.
//! Copying memory that has only just been written stalls the processor, for as long as a small handler takes.

#![allow(unsafe_code)]

#[inline(always)]
pub(crate) fn push_with<T>(items: &mut Vec<T>, make: impl FnOnce() -> T) {
    if items.len() == items.capacity() {
        grow(items);
    }
    let len = items.len();
    let place = &mut items.spare_capacity_mut()[0];
    place.write(make());
    // SAFETY: `place` is item `len`. The index above has checked that it is within the capacity, and it has just
    // been written. `make` cannot reach `items`, and if it panics, the length stays as it was.
    unsafe { items.set_len(len + 1) };
}

#[cold]
#[inline(never)]
fn grow<T>(items: &mut Vec<T>) {
    items.reserve(1);
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn it_appends_as_push_does_and_adds_nothing_if_making_the_item_panics() {
        let mut items = Vec::new();
        let mut expected = Vec::new();
        for number in 0..20 {
            assert!(
                catch_unwind(AssertUnwindSafe(|| push_with(&mut items, || panic!("on purpose")))).is_err()
            );
            push_with(&mut items, || number.to_string());
            expected.push(number.to_string());
            assert_eq!(items, expected);
        }
    }
}
