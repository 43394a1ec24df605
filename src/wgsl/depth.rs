//! Refuses WGSL that is too deep. Compilers recurse over it, and a stack overflow can't be caught.

use std::collections::HashMap;

use super::items::{Item, items};
use super::lexer::{Token, tokens};
use crate::error::{Error, Result, error};

/// The operators of `a + b + c + ...`.
const MAX_CHAIN: usize = 256;
/// With every other symbol too: swizzles, indices, comparisons and `!`. Each term of a chain may have a few.
const MAX_SYMBOLS: usize = 1024;
/// Functions, constants and types, each of which uses the next.
const MAX_DEPENDENCIES: usize = 256;
/// Drivers inline every call, so functions that each call the next twice grow without bound. The longest source has a
/// tenth as many words.
const MAX_INLINED_WORDS: usize = 1 << 20;

/// How deep branches may lie inside one another. Drivers put each `else if` inside the one before, all that follows a
/// `return`, `break` or `continue` inside a branch of its own, and a function inside its caller.
#[derive(Clone, Copy)]
pub(crate) struct Nesting {
    limit: usize,
    /// Whether each `case` lies inside the one before.
    chains_cases: bool,
}

impl Nesting {
    pub fn on_adapter(name: &str, is_gl: bool) -> Self {
        // Past 80 levels llvmpipe silently ignores conditions, and the engine's own code takes a few.
        let is_llvmpipe = name.contains("llvmpipe");
        Self { limit: if is_llvmpipe { 72 } else { 512 }, chains_cases: is_llvmpipe && is_gl }
    }
}

/// Names the limit that `source` passes, at the place where it does.
pub(super) fn ensure_shallow(source: &str, nesting: Nesting) -> Result<()> {
    let refuse = |offset: usize, error: Error| Err(error.at(source, offset));
    let advice = "name its parts with `let`";
    if let Some(at) = too_tall(source, MAX_CHAIN, &|token| "+-*/%&|^".contains(token.text)) {
        return refuse(at, error!(Value, "an expression chains more than {MAX_CHAIN} operators; {advice}"));
    }
    if let Some(at) = too_tall(source, MAX_SYMBOLS, &|token| !token.is_word() && !"()]".contains(token.text)) {
        return refuse(at, error!(Value, "an expression is more than {MAX_SYMBOLS} symbols deep; {advice}"));
    }
    if cfg!(target_family = "wasm") {
        // A browser has limits of its own on the rest, and compiles in another process.
        return Ok(());
    }
    let items = items(source);
    let places = items.iter().enumerate().filter_map(|(place, item)| Some((item.name?, place))).collect();
    let mut uses = Uses { source, items: &items, nesting, places, extents: vec![None; items.len()] };
    for (place, item) in items.iter().enumerate() {
        let (at, Extent { depth, words, levels, .. }) = (item.span.start, uses.extent(place));
        if depth > MAX_DEPENDENCIES {
            return refuse(at, error!(Value, "declarations use one another more than {MAX_DEPENDENCIES} deep"));
        }
        if levels > nesting.limit {
            let (what, limit) = ("blocks, `else if`, `case` and early exits", nesting.limit);
            return refuse(at, error!(Value, "{what} are nested {levels} deep here, but this device allows {limit}"));
        }
        if words > MAX_INLINED_WORDS {
            return refuse(at, error!(Value, "with its calls inlined, this has more than {MAX_INLINED_WORDS} words"));
        }
    }
    Ok(())
}

/// Bounds the height of every expression by its tokens that count, plus those of its tallest bracketed part.
fn too_tall(source: &str, limit: usize, counts: &dyn Fn(&Token) -> bool) -> Option<usize> {
    #[derive(Default)]
    struct Bracket {
        operators: usize,
        tallest_part: usize,
        tallest_item: usize,
    }
    let (mut current, mut outer) = (Bracket::default(), Vec::new());
    for token in tokens(source) {
        let tallest_item = current.tallest_item.max(current.operators + current.tallest_part);
        current.operators += usize::from(counts(&token));
        match token.text {
            "," | ";" | "{" | "}" => current = Bracket { tallest_item, ..Bracket::default() },
            "(" | "[" => outer.push(std::mem::take(&mut current)),
            ")" | "]" => {
                current = outer.pop().unwrap_or_default();
                current.tallest_part = current.tallest_part.max(tallest_item);
            }
            _ => {}
        }
        if current.operators + current.tallest_part > limit {
            return Some(token.start);
        }
    }
    None
}

/// The blocks that are open at some token of a function. The first is its body.
#[derive(Default)]
struct Blocks<'a> {
    /// The keyword that began each, and the levels that it stands for.
    open: Vec<(&'a str, usize)>,
    keyword: &'a str,
    /// The number of `else if` in the chain that has just ended a block.
    chain: usize,
    previous: &'a str,
    levels: usize,
}

impl<'a> Blocks<'a> {
    fn read(&mut self, token: &'a str, nesting: Nesting) {
        if self.previous == "}" && token != "else" {
            self.chain = 0;
        }
        match token {
            "if" if self.previous == "else" => self.chain += 1,
            "case" if nesting.chains_cases => self.deepen(&["switch"]),
            "return" if self.open.len() > 1 => self.deepen(&["fn"]),
            "continue" => self.deepen(&["for", "while", "loop"]),
            "break" if self.open.last().is_some_and(|block| block.0 != "case") => {
                self.deepen(&["for", "while", "loop", "switch"]);
            }
            "{" => {
                let levels = usize::from(!self.open.is_empty()) + std::mem::take(&mut self.chain);
                self.open.push((std::mem::take(&mut self.keyword), levels));
                self.levels += levels;
            }
            "}" => {
                let (_, levels) = self.open.pop().unwrap_or_default();
                (self.levels, self.chain) = (self.levels - levels, levels.saturating_sub(1));
            }
            _ => {}
        }
        if matches!(token, "fn" | "for" | "while" | "loop" | "switch" | "case") {
            self.keyword = token;
        }
        self.previous = token;
    }

    /// Adds a level to the rest of the innermost block that began with one of `keywords`.
    fn deepen(&mut self, keywords: &[&str]) {
        if let Some((_, levels)) = self.open.iter_mut().rfind(|(keyword, _)| keywords.contains(keyword)) {
            *levels += 1;
            self.levels += 1;
        }
    }
}

/// How far a declaration reaches through those that it uses.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    words: usize,
    levels: usize,
    is_function: bool,
}

struct Uses<'a> {
    source: &'a str,
    items: &'a [Item<'a>],
    nesting: Nesting,
    places: HashMap<&'a str, usize>,
    extents: Vec<Option<Extent>>,
}

impl Uses<'_> {
    /// Measures what it uses first, in a loop, since the caller's thread may have little stack.
    fn extent(&mut self, start: usize) -> Extent {
        let mut pending = vec![(start, false)];
        while let Some((place, is_ready)) = pending.pop() {
            if is_ready {
                self.extents[place] = Some(self.measure(place));
            } else if self.extents[place].is_none() {
                // A cycle is a local name that hides a declaration, or else a mistake for the compiler to explain.
                self.extents[place] = Some(Extent::default());
                pending.push((place, true));
                pending.extend(
                    self.items[place].mentions.iter().filter_map(|name| Some((*self.places.get(name)?, false))),
                );
            }
        }
        self.extents[start].unwrap_or_default()
    }

    fn measure(&self, place: usize) -> Extent {
        let (mut extent, mut blocks) = (Extent::default(), Blocks::default());
        for token in tokens(&self.source[self.items[place].span.clone()]) {
            let used = self.places.get(token.text).filter(|_| blocks.previous != ".");
            let used = used.and_then(|&used| self.extents[used]).unwrap_or_default();
            blocks.read(token.text, self.nesting);
            extent.is_function |= token.text == "fn";
            extent.depth = extent.depth.max(used.depth + 1);
            extent.words =
                extent.words.saturating_add(if used.is_function { used.words } else { token.is_word().into() });
            extent.levels = extent.levels.max(blocks.levels + used.levels);
        }
        extent
    }
}
