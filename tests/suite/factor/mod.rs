//! Factorisations and triangular solves.
