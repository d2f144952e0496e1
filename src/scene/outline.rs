//! Finds where each entry and each comment is in RON text. The `ron` crate keeps neither.

use std::collections::BTreeMap;
use std::ops::Range;

/// The keys that lead to an entry, such as `nodes`, `jet`, `rate`. An entry with no key has its
/// index. The whole file has the empty path.
pub type KeyPath = Vec<String>;

/// Where a comment is, from its entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Above,
    /// At the end of the line on which its bracket opens.
    Opening,
    /// Between its last part and its closing bracket.
    Inside,
    /// At the end of its last line.
    Beside,
    Below,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub path: KeyPath,
    pub side: Side,
    /// With its `//`, or its `/*` and `*/`.
    pub text: String,
}

#[derive(Default)]
pub struct Outline {
    /// The bytes of each entry, from its key to the end of its value.
    pub entries: BTreeMap<KeyPath, Range<usize>>,
    pub comments: Vec<Comment>,
}

/// A bracket that is open.
#[derive(Default)]
struct Level {
    /// The path of the entry that was last begun in it.
    last: Option<KeyPath>,
    /// Whether that entry has yet to meet its comma.
    is_unfinished: bool,
    count: usize,
}

impl Outline {
    /// `text` is valid RON.
    pub fn of(text: &str) -> Self {
        let tokens = tokens(text);
        let is_code = |token: &&Range<usize>| !text[token.start..].starts_with('/');
        let (mut outline, mut waiting) = (Self::default(), Vec::<&str>::new());
        let (mut outer, mut level, mut code_end) = (Vec::<Level>::new(), Level::default(), None);
        for (index, token) in tokens.iter().enumerate() {
            let (word, next) = (&text[token.clone()], || tokens[index + 1..].iter().find(is_code));
            let parent = outer.last().and_then(|parent| parent.last.as_ref());
            let mut attach = |texts: &mut Vec<&str>, path: &KeyPath, side| {
                let comment = |text: &str| Comment { path: path.clone(), side, text: text.into() };
                outline.comments.extend(texts.drain(..).map(comment));
            };
            if !is_code(&token) {
                waiting.push(word.trim_end());
                let ends_line = code_end.is_some_and(|end| !text[end..token.end].contains('\n'))
                    && next().is_none_or(|next| text[token.end..next.start].contains('\n'));
                match (&level.last, parent) {
                    (Some(path), _) if ends_line => attach(&mut waiting, path, Side::Beside),
                    (None, Some(path)) if ends_line => attach(&mut waiting, path, Side::Opening),
                    _ => {}
                }
                continue;
            }
            code_end = Some(token.end);
            if word == "," {
                level.is_unfinished = false;
                continue;
            }
            if matches!(word, ")" | "]" | "}") {
                parent.inspect(|path| attach(&mut waiting, path, Side::Inside));
                level = outer.pop().unwrap_or_default();
            } else if !level.is_unfinished {
                let key = if next().is_some_and(|next| &text[next.clone()] == ":") {
                    ron::from_str(word).unwrap_or_else(|_| word.to_owned())
                } else {
                    level.count.to_string()
                };
                let path = parent.map_or(Vec::new(), |parent| [&parent[..], &[key]].concat());
                level = Level { last: Some(path), is_unfinished: true, count: level.count + 1 };
            }
            if let Some(path) = &level.last {
                attach(&mut waiting, path, Side::Above);
                outline.entries.entry(path.clone()).or_insert(token.clone()).end = token.end;
            }
            if matches!(word, "(" | "[" | "{") {
                outer.push(std::mem::take(&mut level));
            }
        }
        let last = |text: &str| Comment { path: Vec::new(), side: Side::Below, text: text.into() };
        outline.comments.extend(waiting.into_iter().map(last));
        outline
    }
}

/// The bytes of each comment, string, word and mark of punctuation.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let next = |end: usize| {
        let rest = text[end..].trim_start();
        let start = text.len() - rest.len();
        (!rest.is_empty()).then(|| start..start + token_length(rest).unwrap_or(rest.len()))
    };
    std::iter::successors(next(0), |token| next(token.end)).collect()
}

/// `None` if the first token runs to the end of the text.
fn token_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let raw = text.strip_prefix('r').map(|rest| rest.trim_start_matches('#'));
    if text.starts_with("//") {
        text.find('\n')
    } else if text.starts_with("/*") {
        // Block comments nest.
        let (mut at, mut depth) = (2, 1);
        while depth > 0 {
            (at, depth) = match bytes.get(at..at + 2)? {
                b"/*" => (at + 2, depth + 1),
                b"*/" => (at + 2, depth - 1),
                _ => (at + 1, depth),
            };
        }
        Some(at)
    } else if text.starts_with('"') {
        let mut at = 1;
        while *bytes.get(at)? != b'"' {
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        Some(at + 1)
    } else if let Some(body) = raw.and_then(|rest| rest.strip_prefix('"')) {
        let opening = text.len() - body.len();
        let closing = format!("\"{}", &text[1..opening - 1]);
        Some(opening + body.find(&closing)? + closing.len())
    } else {
        let ends_word = |c: char| c.is_whitespace() || "()[]{},:/\"".contains(c);
        Some(text.find(ends_word)?.max(1))
    }
}
