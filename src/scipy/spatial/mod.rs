//! `scipy.spatial`.

pub mod distance;
