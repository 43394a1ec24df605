//! The rows of `linalg` that rest on factorisations and products.

use super::*;

functions! {
    in "linalg";
}
