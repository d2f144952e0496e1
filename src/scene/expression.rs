//! Formulas of the time `t`, evaluated with `libm` so that every machine gets the same bytes.

use std::f64::consts::{E, PI, TAU};

use glam::DVec3;

use super::unknown;

/// Bounds how deep parsing and evaluation can recurse.
const MAX_LENGTH: usize = 1000;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const CONSTANTS: &[(&str, f64)] = &[("pi", PI), ("tau", TAU), ("e", E)];
const UNARY: &[(&str, Unary)] = &[
    ("sin", libm::sin),
    ("cos", libm::cos),
    ("tan", libm::tan),
    ("asin", libm::asin),
    ("acos", libm::acos),
    ("atan", libm::atan),
    ("tanh", libm::tanh),
    ("exp", libm::exp),
    ("ln", libm::log),
    ("sqrt", f64::sqrt),
    ("abs", f64::abs),
    ("floor", f64::floor),
];
const BINARY: &[(&str, Binary)] = &[("min", f64::min), ("max", f64::max), ("atan2", libm::atan2)];
/// Each with how tightly it holds its left and its right operand.
const OPERATORS: &[(char, u8, u8, Binary)] = &[
    ('+', 1, 2, |a, b| a + b),
    ('-', 1, 2, |a, b| a - b),
    ('*', 3, 4, |a, b| a * b),
    ('/', 3, 4, |a, b| a / b),
    ('%', 3, 4, f64::rem_euclid),
    ('^', 6, 5, libm::pow),
];
const NEGATION: u8 = 5;

/// One expression, or three with commas between them.
#[derive(Clone, Debug)]
pub struct Formula(Vec<Term>);

#[derive(Clone, Debug)]
enum Term {
    Number(f64),
    Time,
    Unary(Unary, Box<Term>),
    Binary(Binary, Box<[Term; 2]>),
}

impl Formula {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("the formula is longer than the limit of {MAX_LENGTH} characters"));
        }
        if has_decimal_comma(text) {
            return Err("a decimal comma must be a point, and a comma between two parts needs a space after it".into());
        }
        let mut parser = Parser { rest: text };
        let terms = parser.list()?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator"));
        }
        match terms.len() {
            1 | 3 => Ok(Self(terms)),
            count => Err(format!(
                "a formula has one part or three, but this has {count}: a decimal comma must be a point"
            )),
        }
    }

    /// The value of a single expression that does not use the time.
    pub fn constant(text: &str) -> Result<f64, String> {
        match &Self::parse(text)?.0[..] {
            [term] if term.uses_time() => Err("only a signal can change with `t`".into()),
            [term] => Some(term.at(0.0)).filter(|x| x.is_finite()).ok_or("it has no value".into()),
            _ => Err("it has three parts, where one number is needed".into()),
        }
    }

    /// A part with no value, such as `1/0`, gives zero.
    pub fn at(&self, t: f64) -> DVec3 {
        let value = match &self.0[..] {
            [x, y, z] => DVec3::new(x.at(t), y.at(t), z.at(t)),
            all => DVec3::splat(all[0].at(t)),
        };
        value.map(|x| if x.is_finite() { x } else { 0.0 })
    }
}

/// Whether a comma stands between two digits, outside the arguments of any function.
fn has_decimal_comma(text: &str) -> bool {
    let mut depth = 0;
    text.as_bytes().windows(3).any(|three| {
        depth += i32::from(three[0] == b'(') - i32::from(three[0] == b')');
        depth == 0 && matches!(three, [b'0'..=b'9', b',', b'0'..=b'9'])
    })
}

impl Term {
    fn uses_time(&self) -> bool {
        match self {
            Self::Number(_) => false,
            Self::Time => true,
            Self::Unary(_, argument) => argument.uses_time(),
            Self::Binary(_, arguments) => arguments.iter().any(Self::uses_time),
        }
    }

    fn at(&self, t: f64) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Time => t,
            Self::Unary(function, argument) => function(argument.at(t)),
            Self::Binary(function, arguments) => function(arguments[0].at(t), arguments[1].at(t)),
        }
    }
}

/// Parses by precedence climbing.
struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("the formula ends where {what} should be"),
            rest => format!("the formula should have {what} before `{rest}`"),
        }
    }

    fn list(&mut self) -> Result<Vec<Term>, String> {
        let mut terms = vec![self.term(0)?];
        while self.eat(',') {
            terms.push(self.term(0)?);
        }
        Ok(terms)
    }

    /// The `N` terms that follow an opening bracket, and the closing one.
    fn bracketed<const N: usize>(&mut self) -> Result<[Term; N], String> {
        let terms = self.list()?;
        if !self.eat(')') {
            return Err(self.expected("`)`"));
        }
        let count = terms.len();
        terms
            .try_into()
            .map_err(|_| format!("the formula has {count} values in brackets that take {N}"))
    }

    fn term(&mut self, tightness: u8) -> Result<Term, String> {
        let mut left = self.operand()?;
        while let Some(&(_, _, right, function)) =
            OPERATORS.iter().find(|&&(symbol, left, ..)| left >= tightness && self.eat(symbol))
        {
            left = Term::Binary(function, Box::new([left, self.term(right)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Term, String> {
        if self.eat('-') {
            return Ok(Term::Unary(|x| -x, Box::new(self.term(NEGATION)?)));
        }
        if self.eat('+') {
            return self.term(NEGATION);
        }
        if self.eat('(') {
            return self.bracketed().map(|[term]| term);
        }
        let word = self.word();
        if word.is_empty() {
            return Err(self.expected("a value"));
        }
        if word.starts_with(|c: char| !c.is_alphabetic()) {
            return word.parse().map(Term::Number).map_err(|_| format!("`{word}` is not a number"));
        }
        if !self.eat('(') {
            return if word == "t" {
                Ok(Term::Time)
            } else {
                find(CONSTANTS, word, "value", &["t"]).map(Term::Number)
            };
        }
        if let Ok(function) = find(BINARY, word, "function", &[]) {
            return Ok(Term::Binary(function, Box::new(self.bracketed()?)));
        }
        let function = find(UNARY, word, "function", &["min", "max", "atan2"])?;
        self.bracketed().map(|[term]| Term::Unary(function, Box::new(term)))
    }

    /// A name, or a number with the sign of its exponent.
    fn word(&mut self) -> &'a str {
        let numeric = !self.rest.starts_with(char::is_alphabetic);
        let ends = |&(at, c): &(usize, char)| {
            let sign = numeric && matches!(c, '+' | '-') && self.rest[..at].ends_with(['e', 'E']);
            !(c.is_alphanumeric() || c == '.' || sign)
        };
        let (word, rest) = self
            .rest
            .split_at(self.rest.char_indices().find(ends).map_or(self.rest.len(), |end| end.0));
        self.rest = rest;
        word
    }
}

fn find<T: Copy>(
    table: &[(&str, T)],
    word: &str,
    what: &str,
    others: &[&str],
) -> Result<T, String> {
    let names = others.iter().copied().chain(table.iter().map(|entry| entry.0));
    table
        .iter()
        .find(|entry| entry.0 == word)
        .map(|entry| entry.1)
        .ok_or_else(|| unknown(what, word, names))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_follow_the_usual_order_of_operations() {
        for (text, value) in [
            ("1 + 2*t", 7.0),
            ("-t^2", -9.0),
            ("2^t^2", 512.0),
            ("10 - t - 2", 5.0),
            ("max(t, 4) / (1 + 1)", 2.0),
            ("cos(pi) * 25e-1", -2.5),
            ("1/0", 0.0),
        ] {
            assert_eq!(Formula::parse(text).unwrap().at(3.0), DVec3::splat(value), "{text}");
        }
        assert_eq!(Formula::parse("t, 0, -t").unwrap().at(3.0), DVec3::new(3.0, 0.0, -3.0));
    }

    #[test]
    fn a_bad_formula_says_what_is_wrong() {
        for (text, message) in [
            ("sinn(t)", "the nearest is `sin`"),
            ("1,5", "decimal comma"),
            ("(t", "ends where `)`"),
            ("t t", "an operator before `t`"),
        ] {
            assert!(Formula::parse(text).unwrap_err().contains(message), "{text}");
        }
    }
}
