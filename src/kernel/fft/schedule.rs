//! Chooses a transform's passes, and their stages.

use smallvec::smallvec;

use super::looped;
use super::numbers::Numbers;
use crate::device::Device;
use crate::layout::Dims;

/// A butterfly of a prime takes about half its square in multiply-adds, so past this Bluestein's method is cheaper.
const MAX_PRIME: usize = 31;
/// The bytes that a GPU fetches from memory at once.
const SECTOR: usize = 32;
/// Beyond this a workgroup's points no longer fit its registers.
const MAX_TILE_BYTES: usize = 64 << 10;

/// What a device affords one pass.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// The largest butterfly, unless it is of a prime.
    radix: usize,
    prime: usize,
    /// The points that workgroup memory holds, or 0 if it is not to be used.
    pub tile: usize,
    /// How many interleaved transforms a workgroup needs to fetch whole sectors.
    pub abreast: usize,
    is_looped: bool,
}

impl Budget {
    /// For transforms with `size` terms in all.
    pub fn new(numbers: Numbers, size: usize, device: &Device) -> Self {
        let (tuning, limits, itemsize) = (device.tuning(), device.limits(), numbers.dtype.itemsize());
        // Emulated arithmetic takes far longer than memory does, so more passes cost it nothing.
        if numbers.are_emulated {
            let fits = |&prime: &usize| looped::iterations(prime) <= limits.max_loop_iterations as usize;
            return Self {
                radix: 4,
                prime: (3..=MAX_PRIME).rfind(fits).unwrap_or(3),
                tile: 0,
                abreast: 1,
                is_looped: true,
            };
        }
        let radix = if itemsize == 8 { tuning.fft_radix.0 } else { tuning.fft_radix.1 };
        // Twice the radix takes three times as long to compile, which only the passes saved over many terms repay.
        let radix = radix.min(match size {
            ..0x4000 => 16,
            0x4000..0x8_0000 => 32,
            _ => 64,
        });
        let bytes = if tuning.coalesces { MAX_TILE_BYTES.min(limits.max_workgroup_memory as usize) } else { 0 };
        // The twiddle factors of a convolution's stages, which are twice its points, must fit a binding.
        let tile = (bytes / itemsize).min(numbers.capacity(device) / 2) / 16 * 16;
        Self { radix, prime: MAX_PRIME, tile, abreast: SECTOR / itemsize, is_looped: false }
    }

    /// Whether butterflies alone can transform this many points.
    pub fn is_smooth(&self, length: usize) -> bool {
        (2..=self.prime).fold(length, |rest, factor| divided_out(rest, factor).0) == 1
    }

    /// The quickest smooth length from `least` up. There are few to choose from, so that lengths share shaders.
    pub fn smooth_from(&self, least: usize, are_interleaved: bool) -> usize {
        let odd_parts: &[usize] = if self.is_looped { &[1, 3] } else { &[1, 3, 5, 9, 15, 25] };
        let lengths = odd_parts.iter().map(|&odd| odd * least.div_ceil(odd).next_power_of_two().max(2));
        let cost = |&length: &usize| {
            let passes = self.passes(length, are_interleaved);
            length as u64 * passes.iter().map(|stages| 1 + stages.len() as u64).sum::<u64>()
        };
        lengths.min_by_key(cost).unwrap_or(least)
    }

    /// The radices of each pass of a smooth length.
    pub fn passes(&self, length: usize, are_interleaved: bool) -> Vec<Dims> {
        if self.tile == 0 {
            let mut radices = balanced(length, self.radix, 1);
            // The last butterfly of a convolution runs twice, which a looped odd one has no rounds for.
            radices.sort_by_key(|radix| self.is_looped && radix % 2 == 0);
            return radices.into_iter().map(|radix| smallvec![radix]).collect();
        }
        // Half a sector is enough where that saves a pass, since a neighbouring workgroup takes the rest from the cache.
        let is_one_pass = length <= self.tile / if are_interleaved { self.abreast / 2 } else { 1 };
        let points = if is_one_pass { smallvec![length] } else { balanced(length, self.tile / self.abreast, 1) };
        // If an invocation had a contiguous line to itself, its neighbours' loads would not coalesce.
        let least_stages = |points: usize| if is_one_pass && !are_interleaved && points >= 8 { 2 } else { 1 };
        points.into_iter().map(|points| balanced(points, self.radix, least_stages(points))).collect()
    }
}

/// What is left of a number without this factor, and how often it had it.
fn divided_out(mut number: usize, factor: usize) -> (usize, usize) {
    let mut count = 0;
    while number.is_multiple_of(factor) {
        (number, count) = (number / factor, count + 1);
    }
    (number, count)
}

/// Few and nearly equal factors of a smooth number, the largest first. None exceeds `most` unless it is a prime, and
/// there are `least` if it has that many.
fn balanced(number: usize, most: usize, least: usize) -> Dims {
    let (mut rest, mut primes) = (number, Dims::new());
    for factor in 2..=MAX_PRIME {
        let count;
        (rest, count) = divided_out(rest, factor);
        primes.extend(std::iter::repeat_n(factor, count));
    }
    let shared_among = |count: usize| {
        let mut factors: Dims = smallvec![1; count];
        for prime in primes.iter().rev() {
            factors[count - 1] *= prime;
            factors.sort_unstable_by(|a, b| b.cmp(a));
        }
        factors.iter().all(|factor| *factor <= most || primes.contains(factor)).then_some(factors)
    };
    (least.min(primes.len()).max(1)..=primes.len()).find_map(shared_among).unwrap_or(smallvec![number])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_are_few_and_nearly_equal() {
        assert_eq!(balanced(1, 16, 2)[..], [1]);
        assert_eq!(balanced(16, 16, 2)[..], [4, 4]);
        assert_eq!(balanced(2048, 16, 1)[..], [16, 16, 8]);
        assert_eq!(balanced(1000, 16, 1)[..], [10, 10, 10]);
        assert_eq!(balanced(31 * 31 * 8, 16, 1)[..], [31, 31, 8]);
    }
}
