//! The text that Graphviz would show for a node's label.

use std::rc::Rc;

use super::tokens::Name;

/// A longer label is cut. One default label can name a million tasks, so each copy must be small.
const MOST_LETTERS: usize = 200;

/// A label with its backslash escapes still in it. Clones share the text.
#[derive(Clone)]
pub struct Label {
    template: Rc<str>,
}

impl Label {
    pub fn new(name: &Name) -> Self {
        let html;
        let text = if name.is_html {
            html = html_text(&name.text).replace('\\', "\\\\");
            &html
        } else {
            &*name.text
        };
        // An escape is two letters, so this is enough for the longest name.
        let template: String = text.chars().take(2 * MOST_LETTERS).collect();
        Self { template: template.into() }
    }

    /// The name of the node `id` in the graph `graph`, or `None` if the label shows nothing.
    pub fn text(&self, id: &str, graph: &str) -> Option<String> {
        let mut text = Vec::new();
        let mut letters = self.template.chars();
        while let Some(letter) = letters.next()
            && text.len() < MOST_LETTERS
        {
            if letter != '\\' {
                text.push(letter);
                continue;
            }
            match letters.next() {
                Some('N') => text.extend(id.chars().take(MOST_LETTERS)),
                Some('G') => text.extend(graph.chars().take(MOST_LETTERS)),
                Some('n' | 'l' | 'r') => text.push('\n'),
                other => text.extend(other),
            }
        }
        let text: String = text.into_iter().take(MOST_LETTERS).collect();
        let text = text.trim();
        (!text.is_empty()).then(|| text.to_owned())
    }
}

/// The words of an HTML label, with a space in place of each run of tags.
fn html_text(html: &str) -> String {
    let mut text = String::new();
    for piece in html.split('>') {
        let before_tag = piece.split('<').next().unwrap_or_default().trim();
        if !before_tag.is_empty() {
            text.push_str(before_tag);
            text.push(' ');
        }
    }
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
