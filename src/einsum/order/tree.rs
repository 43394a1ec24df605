//! A binary tree of contractions.

use smallvec::SmallVec;

use crate::einsum::network::{LabelId, Network};

/// How many tensors a subtree is reordered over at once. The search takes 3ⁿ steps.
const SUBTREE_TENSORS: usize = 7;
const MAX_SWEEPS: usize = 4;

/// A tensor's labels, each with the number of operands inside the tensor that have it.
pub(in crate::einsum) type Counted = SmallVec<[(LabelId, usize); 8]>;

#[derive(Clone)]
pub(in crate::einsum) struct Node {
    /// The labels that something outside this node still needs.
    pub legs: Counted,
    pub size: f64,
    /// `None` for an operand.
    pub children: Option<(usize, usize)>,
    /// What this one contraction costs.
    pub cost: f64,
    /// The earliest operand inside it, which goes on the left so that steps read in the user's order.
    first: usize,
}

/// The operands come first among the nodes, and the root last.
#[derive(Clone)]
pub(in crate::einsum) struct Tree<'a> {
    pub nodes: Vec<Node>,
    pub(super) sizes: &'a [usize],
    pub(super) uses: Vec<usize>,
    largest: f64,
}

impl<'a> Tree<'a> {
    /// The operands, not yet joined. A label that only one of them has is summed before any join.
    pub(super) fn new(network: &'a Network, largest: f64) -> Self {
        let mut tree = Self { nodes: Vec::new(), sizes: &network.sizes, uses: network.uses(), largest };
        for input in &network.inputs {
            let legs: Counted = input.iter().filter(|&&label| tree.uses[label] > 1).map(|&label| (label, 1)).collect();
            tree.nodes.push(Node {
                size: tree.volume(&legs),
                legs,
                children: None,
                cost: 0.0,
                first: tree.nodes.len(),
            });
        }
        tree
    }

    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    fn volume(&self, legs: &Counted) -> f64 {
        legs.iter().map(|&(label, _)| self.sizes[label] as f64).product()
    }

    /// The FLOPs of `terms` products that make `size` elements, made prohibitive if the result is too large to keep.
    pub(super) fn cost(&self, terms: f64, size: f64, is_output: bool) -> f64 {
        let flops = if terms > size { 2.0 * terms } else { terms };
        if size > self.largest && !is_output { flops * 1e6 } else { flops }
    }

    pub(super) fn joined(&self, left: usize, right: usize) -> Node {
        let first = self.nodes[left].first;
        if self.nodes[right].first < first {
            return self.joined(right, left);
        }
        let mut legs = self.nodes[left].legs.clone();
        for &(label, count) in &self.nodes[right].legs {
            match legs.iter_mut().find(|(known, _)| *known == label) {
                Some((_, known_count)) => *known_count += count,
                None => legs.push((label, count)),
            }
        }
        let terms = self.volume(&legs);
        legs.retain_mut(|&mut (label, count)| count < self.uses[label]);
        let size = self.volume(&legs);
        Node { legs, size, children: Some((left, right)), cost: self.cost(terms, size, false), first }
    }

    pub(super) fn join(&mut self, left: usize, right: usize) -> usize {
        self.nodes.push(self.joined(left, right));
        self.root()
    }

    pub(super) fn total_cost(&self) -> f64 {
        self.nodes.iter().map(|node| node.cost).sum()
    }

    /// Makes each small subtree optimal, until that gains little.
    pub(super) fn improve(&mut self) {
        for _ in 0..MAX_SWEEPS {
            let before = self.total_cost();
            for node in 0..self.nodes.len() {
                // A step too cheap to show in the total isn't worth the search.
                if self.nodes[node].children.is_some() && self.nodes[node].cost * 1e5 > self.total_cost() {
                    self.reorder(node, SUBTREE_TENSORS);
                }
            }
            if self.total_cost() > 0.99 * before {
                break;
            }
        }
    }

    /// Opens the costliest steps under `top` until there are `count` tensors, and joins those in the best order.
    pub(super) fn reorder(&mut self, top: usize, count: usize) {
        let (mut tensors, mut opened) = (vec![top], Vec::new());
        while tensors.len() < count {
            let inner = (0..tensors.len()).filter_map(|place| Some((place, self.nodes[tensors[place]].children?)));
            let by_cost = |a: &(usize, _), b: &(usize, _)| {
                self.nodes[tensors[a.0]].cost.total_cmp(&self.nodes[tensors[b.0]].cost)
            };
            let Some((place, (left, right))) = inner.max_by(by_cost) else { break };
            opened.push(std::mem::replace(&mut tensors[place], left));
            tensors.insert(place + 1, right);
        }
        if tensors.len() > 2 {
            let splits = super::exact::best_splits(self, &tensors, top == self.root());
            opened.reverse();
            self.rebuild(splits.len() - 1, &splits, &tensors, &mut opened);
        }
    }

    /// Joins the tensors in `subset`, reusing the places of the nodes that were opened. The top one comes off first.
    fn rebuild(&mut self, subset: usize, splits: &[usize], tensors: &[usize], free: &mut Vec<usize>) -> usize {
        if subset.is_power_of_two() {
            return tensors[subset.trailing_zeros() as usize];
        }
        let place = free.pop().expect("joining n tensors takes the n - 1 nodes that were opened");
        let [left, right] =
            [splits[subset], subset ^ splits[subset]].map(|part| self.rebuild(part, splits, tensors, free));
        self.nodes[place] = self.joined(left, right);
        place
    }
}
