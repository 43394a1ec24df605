//! The NumPy functions, a file for each family.

mod creation;
mod statistics;
