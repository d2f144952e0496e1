//! Reads text as a stream of words and numbers, and knows the line of each.

use std::fmt::Display;
use std::iter::Peekable;
use std::path::Path;

use glam::Vec3;

use crate::files::FileError;

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub line: usize,
    pub starts_line: bool,
}

pub struct Words<'a> {
    path: &'a Path,
    rest: Peekable<Box<dyn Iterator<Item = Word<'a>> + 'a>>,
    /// The line of the last word taken.
    pub line: usize,
}

impl<'a> Words<'a> {
    /// With `comments`, a word that starts with `#` ends its line.
    pub fn new(path: &'a Path, text: &'a str, comments: bool) -> Self {
        let words = (1..).zip(text.lines()).flat_map(move |(line, text)| {
            text.split_whitespace()
                .take_while(move |word| !(comments && word.starts_with('#')))
                .enumerate()
                .map(move |(index, text)| Word { text, line, starts_line: index == 0 })
        });
        let words: Box<dyn Iterator<Item = Word<'a>>> = Box::new(words);
        Self { path, rest: words.peekable(), line: 1 }
    }

    pub fn peek(&mut self) -> Option<Word<'a>> {
        self.rest.peek().copied()
    }

    pub fn take(&mut self) -> Option<&'a str> {
        let word = self.rest.next()?;
        self.line = word.line;
        Some(word.text)
    }

    /// The next word, if it is on the line of the last one.
    pub fn take_on_line(&mut self) -> Option<&'a str> {
        self.rest.next_if(|word| !word.starts_line).map(|word| word.text)
    }

    pub fn skip_line(&mut self) {
        while self.take_on_line().is_some() {}
    }

    /// An error at the last word taken.
    pub fn error(&self, cause: impl Display) -> FileError {
        FileError::at(self.path, self.line, cause)
    }

    /// The next word. `what` names it in the error if the file has ended.
    pub fn word(&mut self, what: &str) -> Result<&'a str, FileError> {
        self.take().ok_or_else(|| self.error(format!("the file ends where {what} should be")))
    }

    pub fn parse(&self, word: &str, what: &str) -> Result<f64, FileError> {
        let finite = |text: &str| text.parse().ok().filter(|x: &f64| (*x as f32).is_finite());
        finite(word).ok_or_else(|| {
            let pointed = word.replace(',', ".");
            self.error(match finite(&pointed) {
                Some(_) if !word.ends_with(',') => {
                    format!("{what} has a decimal comma: write {pointed}, not {word}")
                }
                _ => format!("{what} should be a number, but is {:?}", shorten(word)),
            })
        })
    }

    pub fn number(&mut self, what: &str) -> Result<f32, FileError> {
        let word = self.word(what)?;
        Ok(self.parse(word, what)? as f32)
    }

    pub fn vector(&mut self, what: &str) -> Result<Vec3, FileError> {
        Ok(Vec3::new(self.number(what)?, self.number(what)?, self.number(what)?))
    }

    /// A whole number, which may be written `1.0`.
    pub fn integer(&mut self, what: &str) -> Result<i64, FileError> {
        let word = self.word(what)?;
        let value = self.parse(word, what)?;
        if value.fract() != 0.0 {
            return Err(self.error(format!("{what} should be a whole number, but is {word}")));
        }
        Ok(value as i64)
    }
}

/// Keeps a message short when the word comes from a file that is not text at all.
pub(super) fn shorten(word: &str) -> String {
    word.chars().take(40).collect()
}
