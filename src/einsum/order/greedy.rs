//! A quick order for any number of operands.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Tree;

/// A label that hundreds of operands share would make every pair a candidate. Each tensor considers this many.
const MAX_NEIGHBOURS: usize = 64;

struct Candidate {
    score: f64,
    cost: f64,
    pair: (usize, usize),
}

/// The greatest is the best: the lowest score, then the lowest cost, then the earliest tensors.
impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(other.cost.total_cmp(&self.cost)).then(other.pair.cmp(&self.pair))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}

/// Always joins the neighbours whose result is smallest, less `weight` times the memory that they free.
pub(super) fn order(mut tree: Tree, weight: f64) -> Tree {
    let mut holders = vec![Vec::new(); tree.sizes.len()];
    let (mut is_live, mut candidates) = (Vec::new(), BinaryHeap::new());
    let mut last_paired_with = Vec::new();
    loop {
        for new in is_live.len()..tree.nodes.len() {
            is_live.push(true);
            last_paired_with.push(new);
            let mut neighbours = Vec::<usize>::new();
            for &(label, _) in &tree.nodes[new].legs {
                holders[label].retain(|&holder: &usize| is_live[holder]);
                neighbours.extend(holders[label].iter().rev().take(MAX_NEIGHBOURS));
                holders[label].push(new);
            }
            neighbours.retain(|&other| std::mem::replace(&mut last_paired_with[other], new) != new);
            candidates.extend(neighbours.into_iter().map(|other: usize| {
                let joined = tree.joined(other, new);
                let score = joined.size - weight * (tree.nodes[other].size + tree.nodes[new].size);
                Candidate { score, cost: joined.cost, pair: (other, new) }
            }));
        }
        let mut popped = std::iter::from_fn(|| candidates.pop().map(|candidate| candidate.pair));
        let (left, right) = match popped.find(|&(left, right)| is_live[left] && is_live[right]) {
            Some(pair) => pair,
            None => {
                // Nothing shares a label any more, so the outer products start from the smallest.
                let smallest = |taken: Option<usize>| {
                    let live = (0..is_live.len()).filter(|&node| is_live[node] && Some(node) != taken);
                    live.min_by(|&a, &b| tree.nodes[a].size.total_cmp(&tree.nodes[b].size))
                };
                let first = smallest(None);
                let (Some(a), Some(b)) = (first, smallest(first)) else { return tree };
                (a.min(b), a.max(b))
            }
        };
        (is_live[left], is_live[right]) = (false, false);
        tree.join(left, right);
    }
}
