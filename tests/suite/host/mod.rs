//! What the host alone decides. No adapter or profile can change it, so `scripts/test` runs these tests only once.

#[cfg(feature = "sas")]
mod data_files;
mod expressions;
mod npy;
#[cfg(feature = "plot")]
mod plots;
mod promotion;
