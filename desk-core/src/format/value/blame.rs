//! Names the field that keeps a value from being saved.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::encode;
use super::problem::Problem;
use super::tree::{Children, Field, Node};
use super::writer::{Suspect, Writer};

/// Explains why the `written` form of `value` could not be read back.
#[cold]
pub(super) fn unreadable<T: Serialize>(value: &T, written: &[u8], problem: &Problem) -> String {
    // A failure in a value that serde has buffered has only the buffer's place, and not the field's.
    if !problem.names_a_field()
        && let Some(suspect) = first_suspect_within(value, Node::at(written, problem.offset()))
    {
        let field = name(written, suspect.offset);
        let fix = "move it out, or give it another form with `#[serde(with = ..)]`";
        return format!(
            "{field} is {}, which serde cannot read under `flatten`, `tag` or `untagged`; {fix}",
            suspect.what
        );
    }
    let field = name(written, problem.offset());
    if problem.is_unplaced() {
        format!("{field} is written but never read; use `#[serde(skip)]`, or read it too")
    } else {
        format!("{field} would not load: {problem}")
    }
}

/// Explains that `copy`, which was read from `written`, is not the value that was written.
#[cold]
pub(super) fn changed<T: Serialize>(written: &[u8], copy: &T) -> String {
    let mut rewritten = Vec::new();
    if let Err(cause) = encode(copy, &mut rewritten) {
        return cause;
    }
    let offset = first_difference(Node::root(written), Node::root(&rewritten));
    let field = name(written, offset.unwrap_or(0));
    format!("{field} would load as another value; make its `Deserialize` undo its `Serialize`")
}

fn name(written: &[u8], offset: usize) -> String {
    Node::root(written).path_to(offset).map_or_else(|| "it".to_owned(), |path| format!("the field {path}"))
}

/// The first value inside `node` that cannot be read from a buffer.
fn first_suspect_within<T: Serialize>(value: &T, node: Node) -> Option<Suspect> {
    let suspects = RefCell::new(Vec::new());
    value.serialize(&mut Writer::collecting(&mut Vec::new(), &suspects)).ok()?;
    suspects.into_inner().into_iter().find(|suspect| node.contains(suspect.offset))
}

/// Where in `ours` the innermost value starts that `theirs` does not match.
fn first_difference(ours: Node, theirs: Node) -> Option<usize> {
    if ours.bytes() == theirs.bytes() {
        return None;
    }
    match (ours.children(), theirs.children()) {
        (Children::Elements(our_elements), Children::Elements(their_elements))
            if our_elements.len() == their_elements.len() =>
        {
            // The order of a hash set is no difference.
            if as_set(&our_elements) == as_set(&their_elements) {
                return None;
            }
            let mut pairs = our_elements.into_iter().zip(their_elements);
            pairs.find_map(|(ours, theirs)| first_difference(ours, theirs))
        }
        (Children::Fields(our_fields), Children::Fields(their_fields)) => {
            let has_other_length = our_fields.len() != their_fields.len();
            first_different_field(&our_fields, &their_fields).or(has_other_length.then_some(ours.start))
        }
        _ => Some(ours.start),
    }
}

fn first_different_field(ours: &[Field], theirs: &[Field]) -> Option<usize> {
    let theirs: HashMap<_, _> = theirs.iter().map(|field| (field.key.bytes(), field.value)).collect();
    ours.iter().find_map(|field| match theirs.get(field.key.bytes()) {
        Some(&theirs) => first_difference(field.value, theirs),
        None => Some(field.value.start),
    })
}

fn as_set<'a>(elements: &[Node<'a>]) -> HashSet<&'a [u8]> {
    elements.iter().map(|element| element.bytes()).collect()
}
