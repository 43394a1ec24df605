//! Picks the library items that a kernel needs.

use std::collections::{HashMap, HashSet};

use super::items::{Item, items};
use super::lexer::tokens;
use super::template;

/// The library, expanded for either native or emulated 64-bit types.
pub(super) struct Library {
    native_wide: bool,
    definitions: Vec<Definition>,
    index_of: HashMap<String, usize>,
}

struct Definition {
    text: String,
    uses: Vec<usize>,
}

impl Library {
    /// Parses `(name, text)` pairs. An error names the file at fault.
    pub(super) fn parse(files: &[(&str, &str)], native_wide: bool) -> Result<Self, String> {
        let mut sources = Vec::new();
        for (file, text) in files {
            sources.push((file, template::expand(text, native_wide).map_err(|cause| format!("{file}: {cause}"))?));
        }
        let mut index_of = HashMap::new();
        let mut found = Vec::new();
        for (file, source) in &sources {
            for item in items(source) {
                let text = &source[item.span];
                let Some(name) = item.name else {
                    // WGSL allows a semicolon after a struct.
                    if text == ";" {
                        continue;
                    }
                    return Err(format!("{file}: `{text}` declares nothing"));
                };
                if index_of.insert(name.to_owned(), found.len()).is_some() {
                    return Err(format!("{file}: `{name}` is defined twice"));
                }
                found.push((text, item.mentions));
            }
        }
        let resolve = |names: &[&str]| names.iter().filter_map(|name| index_of.get(*name).copied()).collect();
        let definitions =
            found.iter().map(|(text, names)| Definition { text: (*text).to_owned(), uses: resolve(names) }).collect();
        Ok(Self { native_wide, definitions, index_of })
    }

    /// The names of all items, in no particular order.
    #[cfg(test)]
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.index_of.keys().map(String::as_str)
    }

    /// The names of all items, and of the built-in functions and types that they call.
    pub(super) fn vocabulary(&self) -> impl Iterator<Item = &str> {
        let called = self.definitions.iter().flat_map(|Definition { text, .. }| {
            tokens(text).filter(|token| text[token.end()..].starts_with('(')).map(|token| token.text)
        });
        self.index_of.keys().map(String::as_str).chain(called)
    }

    pub(super) fn link(&self, source: &str) -> String {
        let items = items(source);
        let mut module = String::from(if self.native_wide { "enable wgpu_f64;\n" } else { "" });
        let mut source = source.to_owned();
        for directive in items.iter().take_while(|item| item.is_directive) {
            let text = &source[directive.span.clone()];
            module.extend([text, "\n"]);
            let blanks: String = text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
            source.replace_range(directive.span.clone(), &blanks);
        }
        for index in self.needed_by(&items) {
            module.extend([&self.definitions[index].text, "\n"]);
        }
        module + &source
    }

    fn needed_by(&self, items: &[Item]) -> impl Iterator<Item = usize> + use<> {
        let find = |name: &str| self.index_of.get(name).copied();
        let replaced: HashSet<usize> = items.iter().filter_map(|item| find(item.name?)).collect();
        let mut pending: Vec<usize> =
            items.iter().flat_map(|item| &item.mentions).filter_map(|name| find(name)).collect();
        let mut needed = vec![false; self.definitions.len()];
        while let Some(index) = pending.pop() {
            if !replaced.contains(&index) && !std::mem::replace(&mut needed[index], true) {
                pending.extend(&self.definitions[index].uses);
            }
        }
        (0..needed.len()).filter(move |&index| needed[index])
    }
}
