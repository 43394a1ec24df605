//! Finding the order in which to contract.

mod exact;
mod greedy;
mod tree;

use std::str::FromStr;

pub(super) use tree::Tree;

use super::network::Network;
use crate::error::{Error, Result, ensure, error};

/// `Auto` searches every order of up to this many operands.
const AUTO_EXACT_OPERANDS: usize = 10;
/// The exact search takes 3ⁿ steps.
const MAX_EXACT_OPERANDS: usize = 16;

/// How to find the order of an einsum's contractions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Optimize {
    /// The cheapest order for up to 10 operands. For more, greedy orders whose parts are then made optimal.
    #[default]
    Auto,
    /// Always the pair that frees the most memory.
    Greedy,
    /// The cheapest order, for up to 16 operands. For more it is `Auto`.
    Optimal,
    /// From left to right: NumPy's `optimize=False`.
    InOrder,
    /// A path as NumPy gives it: each step names positions in the list of operands, removes them, and appends the
    /// result.
    Path(Vec<Vec<usize>>),
}

/// Parses `auto`, `greedy`, `optimal`, and NumPy's `True` and `False`.
impl FromStr for Optimize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "auto" | "true" => Ok(Self::Auto),
            "greedy" => Ok(Self::Greedy),
            "optimal" => Ok(Self::Optimal),
            "false" => Ok(Self::InOrder),
            _ => Err(error!(Value, "unknown optimize value {text:?}; use auto, greedy, optimal, true or false")),
        }
    }
}

impl Optimize {
    /// An order that avoids temporaries of more than `largest` elements, as far as this strategy can.
    pub(super) fn order<'a>(&self, network: &'a Network, largest: f64) -> Result<Tree<'a>> {
        let leaves = Tree::new(network, largest);
        let count = network.inputs.len();
        let exact_up_to = if *self == Self::Optimal { MAX_EXACT_OPERANDS } else { AUTO_EXACT_OPERANDS };
        Ok(match self {
            Self::Path(path) => follow(leaves, path)?,
            Self::InOrder => follow(leaves, &[(0..count).collect()])?,
            Self::Greedy => greedy::order(leaves, 1.0),
            Self::Auto | Self::Optimal if count <= exact_up_to => {
                let mut tree = greedy::order(leaves, 1.0);
                tree.reorder(tree.root(), count);
                tree
            }
            Self::Auto | Self::Optimal => {
                let improved = |weight: f64| {
                    let mut tree = greedy::order(leaves.clone(), weight);
                    tree.improve();
                    (tree.total_cost(), tree)
                };
                let mut best = improved(1.0);
                for weight in [0.0, 4.0] {
                    let other = improved(weight);
                    best = if other.0 < best.0 { other } else { best };
                }
                best.1
            }
        })
    }
}

fn follow<'a>(mut tree: Tree<'a>, path: &[Vec<usize>]) -> Result<Tree<'a>> {
    let mut live: Vec<_> = (0..tree.nodes.len()).collect();
    for (number, step) in path.iter().enumerate() {
        let mut positions = step.clone();
        positions.sort_unstable();
        positions.dedup();
        ensure!(
            positions.len() == step.len() && positions.last().is_some_and(|&last| last < live.len()),
            Value,
            "step {number} of the path is {step:?}, but must name distinct positions among {} operands",
            live.len()
        );
        let joined = step[1..].iter().fold(live[step[0]], |sum, &position| tree.join(sum, live[position]));
        positions.iter().rev().for_each(|&position| _ = live.remove(position));
        live.push(joined);
    }
    ensure!(live.len() == 1, Value, "the path leaves {} operands uncontracted", live.len());
    Ok(tree)
}
