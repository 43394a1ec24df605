//! The rows of `fft`.

use super::*;

functions! {
    in "fft";
}
