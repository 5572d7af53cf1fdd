//! Draws the line of source that a message concerns.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use dxshift::SourcePlace;

/// Wider than any line that a place holds, so that none is cut twice.
const WIDTH: usize = 1000;

/// The line, with its range underlined.
pub fn excerpt(place: &SourcePlace) -> String {
    let before: Vec<char> = place.before.chars().collect();
    let after: Vec<char> = place.after.chars().collect();
    let leading = place.column.saturating_sub(place.columns.start) as usize;
    let following = place.columns.end.saturating_sub(place.column) as usize;
    let (outside_left, inside_left) = before.split_at(before.len().saturating_sub(leading));
    let (inside_right, outside_right) = after.split_at(following.min(after.len()));

    let mut line = shown(outside_left);
    let start = line.len();
    line += &shown(inside_left);
    line += &shown(inside_right);
    let end = line.len();
    line += &shown(outside_right);
    let snippet = Snippet::source(line)
        .line_start(place.line as usize)
        .annotation(AnnotationKind::Primary.span(start..end));
    let report = [Group::with_level(Level::ERROR).element(snippet)];
    Renderer::plain().term_width(WIDTH).render(&report) + "\n"
}

/// Text without what a terminal would act on.
fn shown(characters: &[char]) -> String {
    let text = String::from_iter(characters).replace('\t', "    ");
    dxshift::printable(&text).into_owned()
}
