//! Formulas, evaluated with `libm` so that every machine gets the same bytes.

use std::array::from_fn;
use std::f64::consts::{E, PI, TAU};
use std::ops::Range;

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
    ("sign", |x| if x == 0.0 { 0.0 } else { x.signum() }),
];
const BINARY: &[(&str, Binary)] = &[("min", f64::min), ("max", f64::max), ("atan2", libm::atan2)];
/// Each with how tightly it holds its left and its right operand.
const OPERATORS: &[(char, u8, u8, Operator)] = &[
    ('+', 1, 2, Operator::Add),
    ('-', 1, 2, Operator::Subtract),
    ('*', 3, 4, Operator::Multiply),
    ('/', 3, 4, Operator::Divide),
    ('%', 3, 4, Operator::Call(f64::rem_euclid)),
    ('^', 6, 5, Operator::Call(libm::pow)),
];
const NEGATION: u8 = 5;

/// What a formula is for: the variables that it may use, and how many parts it has.
#[derive(Debug)]
pub struct Dialect {
    /// Their values are given in this order.
    pub variables: &'static [&'static str],
    parts: &'static [usize],
    /// Those counts in words.
    form: &'static str,
}

impl Dialect {
    pub const SIGNAL: Self = Self { variables: &["t"], parts: &[1, 3], form: "one part or three" };
    pub const FORCE: Self = Self {
        variables: &[
            "t", "age", "x", "y", "z", "r", "vx", "vy", "vz", "v", "m", "q", "a", "b", "c",
        ],
        parts: &[3],
        form: "three parts, for X, Y and Z",
    };
    pub const THEORY: Self =
        Self { variables: &["t", "x", "a", "b", "c"], parts: &[1, 2], form: "one part or two" };
}

/// Expressions with commas between them.
#[derive(Clone, Debug)]
pub struct Formula(Vec<Term>);

#[derive(Clone, Debug)]
enum Term {
    Number(f64),
    Variable(usize),
    Unary(Unary, Box<Term>),
    Binary(Operator, Box<[Term; 2]>),
}

/// Arithmetic is named, so that it can be done on all lanes at once.
#[derive(Clone, Copy, Debug)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Call(Binary),
}

impl Formula {
    pub fn parse(text: &str, dialect: &Dialect) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("the formula is longer than the limit of {MAX_LENGTH} characters"));
        }
        if has_decimal_comma(text) {
            return Err("a decimal comma must be a point, and a comma between two parts needs a space after it".into());
        }
        let mut parser = Parser { text, rest: text, variables: dialect.variables };
        let terms = parser.list()?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator"));
        }
        match terms.len() {
            count if dialect.parts.contains(&count) => Ok(Self(terms)),
            1 => Err(format!("this formula needs {}, with commas between them", dialect.form)),
            count => Err(format!(
                "a formula has {}, but this has {count}: a decimal comma must be a point",
                dialect.form
            )),
        }
    }

    /// The value of a single expression that does not use the time.
    pub fn constant(text: &str) -> Result<f64, String> {
        match Self::parse(text, &Dialect::SIGNAL)? {
            formula if formula.uses(0..1) => Err("only a signal can change with `t`".into()),
            formula if formula.parts() > 1 => {
                Err("it has three parts, where one number is needed".into())
            }
            formula => Some(formula.lanes(0, &[[0.0]])[0])
                .filter(|x| x.is_finite())
                .ok_or("it has no value".into()),
        }
    }

    pub fn parts(&self) -> usize {
        self.0.len()
    }

    /// Whether it reads any of these variables of its dialect.
    pub fn uses(&self, variables: Range<usize>) -> bool {
        self.0.iter().any(|term| term.uses(&variables))
    }

    /// One part, for `N` sets of values of the variables at once.
    pub fn lanes<const N: usize>(&self, part: usize, variables: &[[f64; N]]) -> [f64; N] {
        self.0[part].lanes(variables)
    }

    /// As a signal. A part with no value, such as `1/0`, gives zero.
    pub fn at(&self, t: f64) -> DVec3 {
        let part = |part| self.lanes(part, &[[t]])[0];
        let value = if self.parts() == 3 {
            DVec3::from([0, 1, 2].map(part))
        } else {
            DVec3::splat(part(0))
        };
        value.map(|x| if x.is_finite() { x } else { 0.0 })
    }
}

/// Whether a comma stands between two digits, outside the arguments of any function. Before a lone 0
/// it is taken to part two parts, as in `x,0,0`.
fn has_decimal_comma(text: &str) -> bool {
    let mut depth = 0;
    format!("{text} ").as_bytes().windows(4).any(|four| {
        depth += i32::from(four[0] == b'(') - i32::from(four[0] == b')');
        depth == 0
            && matches!(
                four,
                [b'0'..=b'9', b',', b'1'..=b'9', _] | [b'0'..=b'9', b',', b'0', b'0'..=b'9']
            )
    })
}

impl Term {
    fn uses(&self, variables: &Range<usize>) -> bool {
        match self {
            Self::Number(_) => false,
            Self::Variable(index) => variables.contains(index),
            Self::Unary(_, argument) => argument.uses(variables),
            Self::Binary(_, arguments) => arguments.iter().any(|term| term.uses(variables)),
        }
    }

    fn lanes<const N: usize>(&self, variables: &[[f64; N]]) -> [f64; N] {
        // A function of the time or of a constant is called once for all the lanes.
        let is_even =
            |lanes: &[f64; N]| lanes.iter().all(|lane| lane.to_bits() == lanes[0].to_bits());
        match self {
            Self::Number(number) => [*number; N],
            Self::Variable(index) => variables[*index],
            Self::Unary(function, argument) => match argument.lanes(variables) {
                even if is_even(&even) => [function(even[0]); N],
                lanes => lanes.map(function),
            },
            Self::Binary(operator, arguments) => {
                let [a, b] = [0, 1].map(|side| arguments[side].lanes(variables));
                match operator {
                    Operator::Add => from_fn(|lane| a[lane] + b[lane]),
                    Operator::Subtract => from_fn(|lane| a[lane] - b[lane]),
                    Operator::Multiply => from_fn(|lane| a[lane] * b[lane]),
                    Operator::Divide => from_fn(|lane| a[lane] / b[lane]),
                    Operator::Call(function) if is_even(&a) && is_even(&b) => {
                        [function(a[0], b[0]); N]
                    }
                    Operator::Call(function) => from_fn(|lane| function(a[lane], b[lane])),
                }
            }
        }
    }
}

/// Parses by precedence climbing.
struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    variables: &'a [&'a str],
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
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        let (word, placed) =
            (self.word(), |cause| format!("at character {column} of the formula, {cause}"));
        if word.is_empty() {
            return Err(self.expected("a value"));
        }
        if word.starts_with(|c: char| !c.is_alphabetic()) {
            return word
                .parse()
                .map(Term::Number)
                .map_err(|_| placed(format!("`{word}` is not a number")));
        }
        if !self.eat('(') {
            return match self.variables.iter().position(|&name| name == word) {
                Some(index) => Ok(Term::Variable(index)),
                None => {
                    find(CONSTANTS, word, "value", self.variables).map(Term::Number).map_err(placed)
                }
            };
        }
        if let Ok(function) = find(BINARY, word, "function", &[]) {
            return Ok(Term::Binary(Operator::Call(function), Box::new(self.bracketed()?)));
        }
        let function = find(UNARY, word, "function", &["min", "max", "atan2"]).map_err(placed)?;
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
            assert_eq!(
                Formula::parse(text, &Dialect::SIGNAL).unwrap().at(3.0),
                DVec3::splat(value),
                "{text}"
            );
        }
        assert_eq!(
            Formula::parse("t, 0, -t", &Dialect::SIGNAL).unwrap().at(3.0),
            DVec3::new(3.0, 0.0, -3.0)
        );
    }

    #[test]
    fn a_bad_formula_says_what_is_wrong() {
        for (text, message) in [
            ("sinn(t)", "the nearest is `sin`"),
            ("2 * tt", "at character 5"),
            ("1,5", "decimal comma"),
            ("(t", "ends where `)`"),
            ("t t", "an operator before `t`"),
        ] {
            assert!(
                Formula::parse(text, &Dialect::SIGNAL).unwrap_err().contains(message),
                "{text}"
            );
        }
    }
}
