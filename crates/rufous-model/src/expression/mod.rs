//! The one language of `when`, `where`, `derive`, `require` and pipelines' formulae.

mod operators;
mod parser;

use serde::{Deserialize, Serialize};

use self::operators::Operation;
pub use self::operators::{Operand, Truth, divide};
use self::parser::Parser;
pub(crate) use self::parser::{Term, Vocabulary};
use crate::Diagnostic;

/// Holds operations in postfix order, so that a long sum needs no recursion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expression {
    pub text: String,
    operations: Vec<Operation>,
}

/// What is left once some operations have run.
#[derive(Default)]
struct Stacks<'a> {
    operands: Vec<Operand<'a>>,
    truths: Vec<Truth>,
}

const SUPPLIED: &str = "the parser has supplied the operands";

impl<'a> Stacks<'a> {
    fn operand(&mut self) -> Operand<'a> {
        self.operands.pop().expect(SUPPLIED)
    }

    fn truth(&mut self) -> Truth {
        self.truths.pop().expect(SUPPLIED)
    }

    fn run(operations: &'a [Operation], variables: &[Operand<'a>], tolerance: f64) -> Self {
        let mut stacks = Self::default();
        for operation in operations {
            match operation {
                Operation::Number(number) => stacks.operands.push(Operand::Number(*number)),
                Operation::Text(text) => stacks.operands.push(Operand::of(text)),
                Operation::Variable(index) => stacks.operands.push(variables[*index]),
                Operation::Unary(function) => {
                    let result = function.apply(stacks.operand());
                    stacks.operands.push(result);
                }
                Operation::Binary(function) => {
                    let (right, left) = (stacks.operand(), stacks.operand());
                    stacks.operands.push(function.apply(left, right));
                }
                Operation::Compare(relation) => {
                    let (right, left) = (stacks.operand(), stacks.operand());
                    stacks.truths.push(relation.between(left, right, tolerance));
                }
                Operation::Not => {
                    let result = stacks.truth().negated();
                    stacks.truths.push(result);
                }
                Operation::And | Operation::Or => {
                    let join = if *operation == Operation::And { Truth::and } else { Truth::or };
                    let (right, left) = (stacks.truth(), stacks.truth());
                    stacks.truths.push(join(left, right));
                }
            }
        }
        stacks
    }
}

impl Expression {
    /// Parses arithmetic. It knows a variable by its index in `names`, where the last of a name counts.
    pub fn formula(text: &str, names: &[String]) -> Result<Self, Diagnostic> {
        Ok(Self { text: text.to_owned(), operations: Parser::new(text, names).formula()? })
    }

    /// Parses comparisons that are joined by `and`, `or` and `not`.
    pub fn condition(text: &str, names: &[String]) -> Result<Self, Diagnostic> {
        Ok(Self { text: text.to_owned(), operations: Parser::new(text, names).condition()? })
    }

    /// Parses a condition whose names are not known in advance.
    pub(crate) fn condition_in(
        text: &str,
        vocabulary: &mut dyn Vocabulary,
    ) -> Result<Self, Diagnostic> {
        let operations = Parser::new(text, &[]).with_vocabulary(vocabulary).condition()?;
        Ok(Self { text: text.trim().to_owned(), operations })
    }

    /// Lists the variables of each comparison, which the caller may renumber.
    pub(crate) fn variables_by_comparison(&mut self) -> Vec<Vec<&mut usize>> {
        let comparisons =
            self.operations.split_inclusive_mut(|it| matches!(it, Operation::Compare(_)));
        let variables = comparisons.map(|operations| {
            let indexes = operations.iter_mut().filter_map(|it| {
                if let Operation::Variable(index) = it { Some(index) } else { None }
            });
            indexes.collect()
        });
        variables.collect()
    }

    /// Parses `name = formula`, and returns the name and the formula.
    pub fn assignment(text: &str, names: &[String]) -> Result<(String, Self), Diagnostic> {
        let mut parser = Parser::new(text, names);
        let name = parser.assigned_name()?.to_owned();
        Ok((name, Self { text: text.to_owned(), operations: parser.formula()? }))
    }

    /// Computes a formula.
    pub fn value<'a>(&'a self, variables: &[Operand<'a>]) -> Operand<'a> {
        Stacks::run(&self.operations, variables, 0.0).operand()
    }

    /// Decides a condition. Numbers that differ by no more than `tolerance` are equal.
    pub fn truth(&self, variables: &[Operand], tolerance: f64) -> Truth {
        Stacks::run(&self.operations, variables, tolerance).truth()
    }

    /// Computes the two sides of a condition that is a single comparison.
    pub fn sides<'a>(&'a self, variables: &[Operand<'a>]) -> Option<[Operand<'a>; 2]> {
        let (Operation::Compare(_), sides) = self.operations.split_last()? else { return None };
        Stacks::run(sides, variables, 0.0).operands.try_into().ok()
    }

    /// Lists the variables that it names.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        let index =
            |it: &Operation| if let Operation::Variable(it) = it { Some(*it) } else { None };
        self.operations.iter().filter_map(index)
    }

    /// Lists each variable that is compared with a text, and that text.
    pub fn compared_texts(&self) -> impl Iterator<Item = (usize, &str)> {
        use Operation::{Compare, Text, Variable};
        self.operations.windows(3).filter_map(|window| match window {
            [Variable(index), Text(text), Compare(_)]
            | [Text(text), Variable(index), Compare(_)] => Some((*index, text.as_str())),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARIABLES: [Operand; 3] = [Operand::Number(3.0), Operand::Text("a b"), Operand::Absent];

    fn names() -> Vec<String> {
        ["größe", "the-type", "gone"].map(str::to_owned).into()
    }

    fn value(formula: &str) -> Result<f64, String> {
        let parsed =
            Expression::formula(formula, &names()).map_err(|it| it.problem().to_owned())?;
        Ok(parsed.value(&VARIABLES).number()?)
    }

    fn truth(condition: &str) -> Truth {
        Expression::condition(condition, &names()).unwrap().truth(&VARIABLES, 1e-9)
    }

    #[test]
    fn operators_bind_as_in_mathematics() {
        for (expression, expected) in [
            ("1 + 2 * größe", 7.0),
            ("(1 + 2) * 3", 9.0),
            ("8 - 3 - 2", 3.0),
            ("8 / 4 / 2", 1.0),
            ("-2^2", -4.0),
            ("2^3^2", 512.0),
            ("2^-1", 0.5),
            ("2.5e-1-1", -0.75),
            ("max(1, min(größe, 5)) + abs(-2) * sqrt(16)", 11.0),
            ("1 - gone - 2 * gone", 1.0),
        ] {
            assert_eq!(value(expression), Ok(expected), "{expression}");
        }
        assert_eq!(value(&["1"; 100_000].join("+")), Ok(100_000.0));
    }

    #[test]
    fn a_fault_is_named() {
        for (expression, words) in [
            ("1 +", "ends where a number"),
            ("(1", "where `)`"),
            ("1 2", "where an operator"),
            ("1,5", "where an operator"),
            ("max(1)", "where `,`"),
            ("size", "unknown name"),
            ("log(2)", "unknown function"),
            ("1 / (größe - 3)", "division by zero"),
            ("min(1, sqrt(-1))", "not a finite"),
            ("1e999", "not a finite"),
            ("`the-type` + 1", "a text"),
            ("1 + (2 < 3)", "a condition where a number"),
            ("'open", "never closed"),
            (&"(".repeat(10_000), "nests"),
            (&"not ".repeat(10_000), "nests"),
        ] {
            assert!(value(expression).unwrap_err().contains(words), "{expression}");
        }
        for (condition, words) in [("größe", "one of <"), ("größe = 3", "=="), ("1 < 2 < 3", "and")]
        {
            let error = Expression::condition(condition, &names()).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }

    #[test]
    fn conditions_join_and_a_false_one_guards_the_next() {
        for (condition, holds) in [
            ("0.1 + 0.2 == 0.3", true),
            ("0.1 + 0.2 > 0.3", false),
            ("`the-type` == 'a b' && größe != \"4\"", true),
            ("größe > 5 and größe > 4 or größe == 3", true),
            ("not größe < 5 or (größe + 1) * 2 < 8", false),
            ("größe != 3 and 1 / (größe - 3) < 1", false),
            ("gone == null and gone != 'a' and not (gone == 0)", true),
        ] {
            let truth = truth(condition);
            assert_eq!([truth.is_true(), truth.is_false()], [holds, !holds], "{condition}");
        }
        let unknown = truth("gone > 1");
        assert!(!unknown.is_true() && !unknown.is_false() && unknown.fault().is_none());
        assert_eq!(truth("1 / (größe - 3) < 1").fault(), Some("division by zero"));
        assert!(truth("größe <= 1").distance() > truth("größe <= 2").distance());
    }
}
