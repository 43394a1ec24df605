//! canSAS 1-D XML, versions 1.0 and 1.1.

use roxmltree::{Document, Node};

use super::cells::Cell;
use super::columns::Role;
use super::points::{Point, add_sets, flaw};
use super::{DataFile, DataSet, DecimalMark, QUnit, ReadOptions, excerpt, refuse};
use crate::Result;

/// For each [`Role`].
const TAGS: [&str; 6] = ["Q", "I", "Idev", "Qdev", "dQl", "dQw"];

const MOST_PREFIXES: usize = 200;

struct Reader<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    options: &'a ReadOptions,
    file: DataFile,
}

pub(super) fn read(text: &str, options: &ReadOptions) -> Result<DataFile> {
    if options.columns.is_some() {
        return refuse("`columns` is for text, and this is XML");
    }
    // The parser's time grows with their cube.
    if text.matches("xmlns:").count() > MOST_PREFIXES {
        return refuse(format!("it declares more than {MOST_PREFIXES} namespace prefixes"));
    }
    let document =
        Document::parse(text).or_else(|cause| refuse(format!("its XML is damaged or unsupported: {cause}")))?;
    let root = document.root_element();
    if root.tag_name().name() != "SASroot" {
        return refuse(format!(
            "it is XML whose root is <{}>, not canSAS's <SASroot>",
            excerpt(root.tag_name().name())
        ));
    }
    let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut reader = Reader { text, line_starts, options, file: DataFile::default() };

    let mut points = 0;
    for entry in children(root, "SASentry") {
        let field = |tag| children(entry, tag).next().map_or(String::new(), |node| excerpt(&content(node)));
        let (run, title) = (field("Run"), field("Title"));
        for data in children(entry, "SASdata") {
            let name = [run.as_str(), &excerpt(data.attribute("name").unwrap_or(""))].join(" ").trim().into();
            reader.data(data, DataSet { name, title: title.clone(), ..DataSet::default() })?;
            points += children(data, "Idata").count();
        }
    }
    if root.descendants().filter(|node| node.tag_name().name() == "Idata").count() > points {
        return refuse("it has <Idata> elements that are not in a <SASdata> of a <SASentry>");
    }
    match reader.file.skipped.first() {
        _ if !reader.file.sets.is_empty() => Ok(reader.file),
        Some(row) => refuse(format!("it has no usable point (line {}: {})", row.line, row.reason)),
        None => refuse("it has no <Idata> points"),
    }
}

fn children<'a, 'b>(node: Node<'a, 'b>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |child| child.tag_name().name() == tag)
}

fn content(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|child| child.text()).collect()
}

impl Reader<'_> {
    fn line(&self, node: Node) -> usize {
        self.line_starts.partition_point(|&start| start <= node.range().start)
    }

    fn data(&mut self, data: Node, mut template: DataSet) -> Result<()> {
        let mut points = Vec::new();
        for row in children(data, "Idata") {
            let (line, text) = (self.line(row), &self.text[row.range()]);
            if children(row, "Qx").next().is_some() {
                return refuse(format!("line {line}: it holds 2-D data, and only 1-D curves are read"));
            }
            match self.point(row, &mut template.intensity_unit)? {
                Err(reason) => self.file.bad_row(line, text, reason, self.options)?,
                Ok(point) => match flaw(&point) {
                    Some(reason) => self.file.skip(line, text, reason, true),
                    None => points.push(point),
                },
            }
        }
        add_sets(&mut self.file, points, &template)
    }

    /// The inner error is about this point alone.
    fn point(&self, row: Node, intensity_unit: &mut String) -> Result<Result<Point, String>> {
        let mut point = [f64::NAN, f64::NAN, 0.0, 0.0, 0.0, 0.0];
        let mut q_unit = self.options.q_unit.unwrap_or(QUnit::PER_ANGSTROM);
        for (role, tag) in Role::ALL.into_iter().zip(TAGS) {
            let mut nodes = children(row, tag);
            let Some(node) = nodes.next() else { continue };
            if nodes.next().is_some() {
                return Ok(Err(format!("the point has two <{tag}>")));
            }
            let text = content(node);
            let value = match (Cell::of(text.trim()), self.options.decimal) {
                (Cell::Empty, _) => continue,
                (Cell::Missing, _) => f64::NAN,
                (Cell::Number(_, Some(value)), Some(DecimalMark::Comma)) => value,
                (Cell::Number(Some(value), _), None | Some(DecimalMark::Point)) if !text.contains(',') => value,
                _ => return Ok(Err(format!("<{tag}> is {:?}, which is not a number", excerpt(&text)))),
            };
            // SasView 4 wrote a label and a bar before the unit.
            let unit = node.attribute("unit").and_then(|unit| unit.rsplit('|').next()).unwrap_or("").trim();
            let (line, shown) = (self.line(node), excerpt(unit));
            point[role as usize] = if unit == "%" && matches!(role, Role::Error | Role::Dq) {
                let quantity = if role == Role::Error { Role::Intensity } else { Role::Q };
                value / 100.0 * point[quantity as usize].abs()
            } else if matches!(role, Role::Intensity | Role::Error) {
                if intensity_unit.is_empty() {
                    intensity_unit.clone_from(&shown);
                }
                match (QUnit::of_intensity(unit), QUnit::of_intensity(intensity_unit)) {
                    (Some(own), Some(first)) => value * (own.per_centimetre() / first.per_centimetre()),
                    _ if shown.is_empty() || shown == *intensity_unit || value == 0.0 => value,
                    _ => {
                        return refuse(format!(
                            "line {line}: <{tag}> is in {shown}, but earlier intensities are in {intensity_unit}"
                        ));
                    }
                }
            } else {
                let own = match unit.parse() {
                    _ if self.options.q_unit.is_some() || unit.is_empty() => q_unit,
                    Ok(unit) => unit,
                    Err(_) => {
                        return refuse(format!("line {line}: {shown:?} is not a unit of q; give one with `q_unit`"));
                    }
                };
                q_unit = if role == Role::Q { own } else { q_unit };
                own.to_per_angstrom(value)
            };
        }
        Ok(Ok(point))
    }
}
