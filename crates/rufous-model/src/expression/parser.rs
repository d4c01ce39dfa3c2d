//! Parses an expression by recursive descent, with one method for each level of precedence.

use super::operators::{Binary, NOT_FINITE, Operation, Relation, Unary};
use crate::{Diagnostic, suggest};

const MAX_DEPTH: usize = 64;
const FUNCTIONS: [(&str, Operation); 9] = [
    ("abs", Operation::Unary(Unary::Abs)),
    ("sqrt", Operation::Unary(Unary::Sqrt)),
    ("ln", Operation::Unary(Unary::Ln)),
    ("exp", Operation::Unary(Unary::Exp)),
    ("round", Operation::Unary(Unary::Round)),
    ("floor", Operation::Unary(Unary::Floor)),
    ("ceil", Operation::Unary(Unary::Ceil)),
    ("min", Operation::Binary(Binary::Min)),
    ("max", Operation::Binary(Binary::Max)),
];
/// The longer signs come first, since the shorter ones begin them.
const RELATIONS: [(&str, Relation); 6] = [
    ("<=", Relation::AtMost),
    (">=", Relation::AtLeast),
    ("==", Relation::Equal),
    ("!=", Relation::Unequal),
    ("<", Relation::Less),
    (">", Relation::Greater),
];
const HOW_TO_COMPARE: &str = "compare two values, as in a + b <= 1 or type == 'text', and join comparisons with and, or, not";

/// What a part of an expression comes to.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    Condition,
}

type Parsed = Result<Kind, Diagnostic>;

/// Reads the operands of a language that has more than plain names and numbers.
pub(crate) trait Vocabulary {
    /// Reads the term with which `text` begins, and returns it with its length. Returns `None` to
    /// leave a function's name or a malformed operand to the parser.
    fn read(&mut self, text: &str) -> Result<Option<(Term, usize)>, Diagnostic>;

    /// Gives an example of a condition, as the fix for one that is malformed.
    fn how_to_compare(&self) -> &'static str;
}

pub(crate) enum Term {
    Number(f64),
    Variable(usize),
}

pub(super) struct Parser<'a> {
    names: &'a [String],
    vocabulary: Option<&'a mut dyn Vocabulary>,
    /// This is the text that is left to parse. It never starts with white space.
    rest: &'a str,
    operations: Vec<Operation>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, names: &'a [String]) -> Self {
        Self { names, vocabulary: None, rest: text.trim(), operations: Vec::new() }
    }

    pub fn with_vocabulary(self, vocabulary: &'a mut dyn Vocabulary) -> Self {
        Self { vocabulary: Some(vocabulary), ..self }
    }

    pub fn formula(mut self) -> Result<Vec<Operation>, Diagnostic> {
        require_value(self.disjunction(0)?)?;
        self.finish()
    }

    pub fn condition(mut self) -> Result<Vec<Operation>, Diagnostic> {
        let kind = self.disjunction(0)?;
        self.require_condition(kind)?;
        self.finish()
    }

    /// Consumes `name =`.
    pub fn assigned_name(&mut self) -> Result<&'a str, Diagnostic> {
        self.name().filter(|_| self.accept("=")).ok_or_else(|| {
            Diagnostic::new("this is not an assignment").fix("write it like \"gain = new - old\"")
        })
    }

    fn finish(self) -> Result<Vec<Operation>, Diagnostic> {
        match self.rest.chars().next() {
            None => Ok(self.operations),
            Some('<' | '>' | '=') => Err(self.expected("`and` or `or`").fix(self.how_to_compare())),
            Some(_) => Err(self.expected("an operator")),
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        token
    }

    /// Consumes `sign` if it comes next, and returns whether it did.
    fn accept(&mut self, sign: &str) -> bool {
        let is_there = self.rest.starts_with(sign);
        if is_there {
            self.take(sign.len());
        }
        is_there
    }

    /// Consumes a word in any letter case, unless it is a variable's name.
    fn accept_word(&mut self, word: &str) -> bool {
        let next = self.next_word();
        next.eq_ignore_ascii_case(word) && self.variable(next).is_none() && self.accept(next)
    }

    fn require(&mut self, sign: &str) -> Result<(), Diagnostic> {
        if self.accept(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn next_word(&self) -> &'a str {
        self.rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }

    fn name(&mut self) -> Option<&'a str> {
        let name = self.next_word();
        name.starts_with(|c: char| !c.is_numeric()).then(|| self.take(name.len()))
    }

    /// Consumes what stands between two of `quotes`, if one comes next.
    fn quoted(&mut self, quotes: &[char]) -> Result<Option<&'a str>, Diagnostic> {
        let Some(inner) = self.rest.strip_prefix(quotes) else { return Ok(None) };
        let quote = &self.rest[..1];
        let Some((text, _)) = inner.split_once(quote) else {
            return Err(Diagnostic::new(format!("a {quote} is never closed")).fix("close it"));
        };
        self.take(text.len() + 2);
        Ok(Some(text))
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.rest {
            "" => "ends".to_owned(),
            rest => format!("has {:?}", String::from_iter(rest.chars().take(20))),
        };
        let fix = match &self.vocabulary {
            Some(vocabulary) => vocabulary.how_to_compare(),
            None => "use numbers, names without braces, + - * / ^ and brackets",
        };
        Diagnostic::new(format!("the formula {found} where {wanted} should be")).fix(fix)
    }

    fn how_to_compare(&self) -> &'static str {
        self.vocabulary.as_ref().map_or(HOW_TO_COMPARE, |vocabulary| vocabulary.how_to_compare())
    }

    fn require_condition(&self, kind: Kind) -> Result<(), Diagnostic> {
        match kind {
            Kind::Condition => Ok(()),
            Kind::Value => Err(self.expected("one of < <= > >= == !=").fix(self.how_to_compare())),
        }
    }

    fn disjunction(&mut self, depth: usize) -> Parsed {
        self.joined(depth, ["or", "||"], Operation::Or, Self::conjunction)
    }

    fn conjunction(&mut self, depth: usize) -> Parsed {
        self.joined(depth, ["and", "&&"], Operation::And, Self::negation)
    }

    fn joined(
        &mut self,
        depth: usize,
        [word, sign]: [&str; 2],
        join: Operation,
        part: fn(&mut Self, usize) -> Parsed,
    ) -> Parsed {
        let first = part(self, depth)?;
        while first == Kind::Condition && (self.accept_word(word) || self.accept(sign)) {
            let next = part(self, depth)?;
            self.require_condition(next)?;
            self.operations.push(join.clone());
        }
        Ok(first)
    }

    fn negation(&mut self, depth: usize) -> Parsed {
        if self.accept_word("not") || self.accept("!") {
            let kind = self.negation(deeper(depth)?)?;
            self.require_condition(kind)?;
            self.operations.push(Operation::Not);
            return Ok(kind);
        }
        let left = self.sum(depth)?;
        let Some((_, relation)) = RELATIONS.into_iter().find(|(sign, _)| self.accept(sign)) else {
            return Ok(left);
        };
        require_value(left)?;
        require_value(self.sum(depth)?)?;
        self.operations.push(Operation::Compare(relation));
        Ok(Kind::Condition)
    }

    fn sum(&mut self, depth: usize) -> Parsed {
        self.chain(depth, [("+", Binary::Add), ("-", Binary::Subtract)], Self::product)
    }

    fn product(&mut self, depth: usize) -> Parsed {
        self.chain(depth, [("*", Binary::Multiply), ("/", Binary::Divide)], Self::power)
    }

    fn chain(
        &mut self,
        depth: usize,
        operators: [(&str, Binary); 2],
        part: fn(&mut Self, usize) -> Parsed,
    ) -> Parsed {
        let first = part(self, depth)?;
        while let Some((_, operator)) = operators.into_iter().find(|(sign, _)| self.accept(sign)) {
            require_value(first)?;
            require_value(part(self, depth)?)?;
            self.operations.push(Operation::Binary(operator));
        }
        Ok(first)
    }

    /// Parses a negative or a power. As in mathematics, `-2^2` is -4 and `2^3^2` is 512.
    fn power(&mut self, depth: usize) -> Parsed {
        if self.accept("-") {
            require_value(self.power(deeper(depth)?)?)?;
            self.operations.push(Operation::Unary(Unary::Negate));
            return Ok(Kind::Value);
        }
        let base = self.operand(depth)?;
        if self.accept("^") {
            require_value(base)?;
            require_value(self.power(deeper(depth)?)?)?;
            self.operations.push(Operation::Binary(Binary::Power));
        }
        Ok(base)
    }

    fn operand(&mut self, depth: usize) -> Parsed {
        if self.accept("(") {
            let kind = self.disjunction(deeper(depth)?)?;
            return self.require(")").map(|()| kind);
        }
        let operation = if let Some(term) = self.term()? {
            term
        } else if let Some(text) = self.quoted(&['\'', '"'])? {
            Operation::Text(text.to_owned())
        } else {
            match self.quoted(&['`'])?.or_else(|| self.name()) {
                Some(name) if self.accept("(") => self.call(name, deeper(depth)?)?,
                Some(name) => self.named(name)?,
                None => self.number()?,
            }
        };
        self.operations.push(operation);
        Ok(Kind::Value)
    }

    /// Consumes a term of the vocabulary, if there is one and no function comes next.
    fn term(&mut self) -> Result<Option<Operation>, Diagnostic> {
        let is_function = FUNCTIONS.iter().any(|(name, _)| *name == self.next_word());
        let Some(vocabulary) = self.vocabulary.as_mut().filter(|_| !is_function) else {
            return Ok(None);
        };
        let Some((term, length)) = vocabulary.read(self.rest)? else { return Ok(None) };
        self.take(length);
        Ok(Some(match term {
            Term::Number(number) => Operation::Number(number),
            Term::Variable(index) => Operation::Variable(index),
        }))
    }

    /// Finds a variable. The latest assignment to a name counts.
    fn variable(&self, name: &str) -> Option<usize> {
        self.names.iter().rposition(|known| known == name)
    }

    fn named(&self, name: &str) -> Result<Operation, Diagnostic> {
        if let Some(index) = self.variable(name) {
            return Ok(Operation::Variable(index));
        }
        if matches!(name, "true" | "false" | "null") {
            return Ok(Operation::Text(name.to_owned()));
        }
        let fix = match self.names {
            [] => "no name has a value here".to_owned(),
            known => format!("{}; a text goes in quotes: '{name}'", suggest(name, known)),
        };
        Err(Diagnostic::new(format!("the formula has an unknown name, `{name}`")).fix(fix))
    }

    fn call(&mut self, name: &str, depth: usize) -> Result<Operation, Diagnostic> {
        let Some((_, operation)) = FUNCTIONS.into_iter().find(|(known, _)| *known == name) else {
            let problem = format!("the formula has an unknown function, `{name}`");
            return Err(Diagnostic::new(problem).fix(suggest(name, &FUNCTIONS.map(|it| it.0))));
        };
        require_value(self.sum(depth)?)?;
        if matches!(operation, Operation::Binary(_)) {
            self.require(",")?;
            require_value(self.sum(depth)?)?;
        }
        self.require(")")?;
        Ok(operation)
    }

    fn number(&mut self) -> Result<Operation, Diagnostic> {
        let ends_number = |(index, c): &(usize, char)| match c {
            '0'..='9' | '.' | 'e' | 'E' => false,
            '+' | '-' => !self.rest[..*index].ends_with(['e', 'E']),
            _ => true,
        };
        let length =
            self.rest.char_indices().find(ends_number).map_or(self.rest.len(), |(index, _)| index);
        let number: f64 =
            self.rest[..length].parse().map_err(|_| self.expected("a number or a name"))?;
        if !number.is_finite() {
            return Err(Diagnostic::new(NOT_FINITE).fix("write a smaller number"));
        }
        self.take(length);
        Ok(Operation::Number(number))
    }
}

fn require_value(kind: Kind) -> Result<(), Diagnostic> {
    match kind {
        Kind::Value => Ok(()),
        Kind::Condition => {
            Err(Diagnostic::new("the formula has a condition where a number should be")
                .fix("compute with numbers only, and join conditions with and, or"))
        }
    }
}

fn deeper(depth: usize) -> Result<usize, Diagnostic> {
    if depth < MAX_DEPTH {
        return Ok(depth + 1);
    }
    let problem = format!("the formula nests more than {MAX_DEPTH} deep");
    Err(Diagnostic::new(problem).fix("split it into several"))
}
