//! Stands in for the `smallvec` crate in a browser. Moving lists that are stored inline takes much more code than
//! moving a `Vec`, and there the size of the download matters more than a few allocations.

pub(crate) trait Inline {
    type Item;
}

impl<T, const N: usize> Inline for [T; N] {
    type Item = T;
}

pub(crate) type SmallVec<A> = Vec<<A as Inline>::Item>;

macro_rules! list {
    ($($items:tt)*) => { vec![$($items)*] };
}

pub(crate) use list as smallvec;
