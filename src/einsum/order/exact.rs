//! The cheapest order of a few tensors, by dynamic programming over their subsets.

use std::collections::BTreeMap;

use super::Tree;

/// Labels that the same tensors have, taken as one.
struct Bundle {
    tensors: usize,
    needed_outside: bool,
    size: f64,
}

fn bundles(tree: &Tree, tensors: &[usize]) -> Vec<Bundle> {
    let mut labels = BTreeMap::<usize, (usize, usize)>::new();
    for (bit, &tensor) in tensors.iter().enumerate() {
        for &(label, count) in &tree.nodes[tensor].legs {
            let (holders, total) = labels.entry(label).or_default();
            (*holders, *total) = (*holders | 1 << bit, *total + count);
        }
    }
    let mut sizes = BTreeMap::new();
    for (label, (holders, total)) in labels {
        *sizes.entry((holders, total < tree.uses[label])).or_insert(1.0) *= tree.sizes[label] as f64;
    }
    sizes.into_iter().map(|((tensors, needed_outside), size)| Bundle { tensors, needed_outside, size }).collect()
}

/// For each subset of `tensors`, as a bit mask, the part of it that is best joined with the rest last.
pub(super) fn best_splits(tree: &Tree, tensors: &[usize], makes_output: bool) -> Vec<usize> {
    let (bundles, all) = (bundles(tree, tensors), (1usize << tensors.len()) - 1);
    let (mut costs, mut splits) = (vec![0.0; all + 1], vec![0; all + 1]);
    let mut inner: Vec<&Bundle> = Vec::new();
    for subset in (1..=all).filter(|subset| !subset.is_power_of_two()) {
        let mut size = 1.0;
        inner.clear();
        for bundle in bundles.iter().filter(|bundle| bundle.tensors & subset != 0) {
            if bundle.needed_outside || bundle.tensors & !subset != 0 {
                size *= bundle.size
            } else {
                inner.push(bundle)
            }
        }
        // The left part always has the lowest tensor, so that each split comes up once.
        let (lowest, mut best) = (subset & subset.wrapping_neg(), f64::INFINITY);
        splits[subset] = lowest;
        let mut right = subset ^ lowest;
        while right != 0 {
            let left = subset ^ right;
            let below = costs[left] + costs[right];
            if below + size < best {
                let summed = inner.iter().filter(|bundle| bundle.tensors & left != 0 && bundle.tensors & right != 0);
                let terms = summed.fold(size, |terms, bundle| terms * bundle.size);
                let cost = below + tree.cost(terms, size, makes_output && subset == all);
                if cost < best {
                    (best, splits[subset]) = (cost, left);
                }
            }
            right = (right - 1) & (subset ^ lowest);
        }
        costs[subset] = best;
    }
    splits
}
