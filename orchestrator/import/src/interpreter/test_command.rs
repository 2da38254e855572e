//! The `test` command.

use super::{Status, SymbolicInterpreter};
use crate::arithmetic;
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::text::SymbolicText;

const NUMERIC_OPERATORS: [(&str, &str); 6] =
    [("-eq", "=="), ("-ne", "!="), ("-lt", "<"), ("-le", "<="), ("-gt", ">"), ("-ge", ">=")];

/// An argument and its constant value, if any. Only a constant can be an operator.
type Operand<'a> = (&'a SymbolicText, Option<String>);

fn get_token<'a>(operands: &'a [Operand<'_>], index: usize) -> &'a str {
    operands.get(index).and_then(|(_, token)| token.as_deref()).unwrap_or("")
}

fn is_binary(operator: &str) -> bool {
    matches!(operator, "=" | "==" | "!=" | "-ef" | "-nt" | "-ot" | "<" | ">")
        || NUMERIC_OPERATORS.iter().any(|(name, _)| *name == operator)
}

fn is_unary(operator: &str) -> bool {
    matches!(operator.as_bytes(), [b'-', character] if b"bcdefghknprstuwxzLS".contains(character))
}

impl SymbolicInterpreter {
    pub fn run_test(&mut self, arguments: &[SymbolicText]) -> Status {
        let operands: Vec<_> = arguments.iter().map(|text| (text, text.to_constant())).collect();
        let mut rest = operands.as_slice();
        // On a syntax error, a shell prints a message and continues with a failure status.
        let success =
            self.evaluate_disjunction(&mut rest, 0).filter(|_| rest.is_empty()).unwrap_or(NEVER);
        let success =
            self.conditions.abstract_if_large(&mut self.analysis, success, self.cursor.line);
        Status { success, failure_code: Some("1".into()) }
    }

    fn evaluate_disjunction(&mut self, rest: &mut &[Operand<'_>], depth: usize) -> Option<Guard> {
        let (mut disjunction, mut conjunction) = (NEVER, ALWAYS);
        loop {
            let next = self.evaluate_primary(rest, depth)?;
            conjunction = self.diagram().and(conjunction, next);
            match get_token(rest, 0) {
                "-a" => {}
                "-o" => {
                    (disjunction, conjunction) =
                        (self.diagram().or(disjunction, conjunction), ALWAYS)
                }
                _ => return Some(self.diagram().or(disjunction, conjunction)),
            }
            *rest = &rest[1..];
        }
    }

    fn evaluate_primary(&mut self, rest: &mut &[Operand<'_>], depth: usize) -> Option<Guard> {
        let operands = *rest;
        let (first, second) = (get_token(operands, 0), get_token(operands, 1));
        let (consumed_count, success) = match operands {
            [] => return None,
            [(left, _), _, (right, _), ..] if is_binary(second) => {
                (3, self.evaluate_binary_test(left, second, right))
            }
            [_, _, ..] if matches!(first, "!" | "(") && depth < 100 => {
                *rest = &operands[1..];
                if first == "!" {
                    return self
                        .evaluate_primary(rest, depth + 1)
                        .map(|success| self.diagram().not(success));
                }
                let inner = self
                    .evaluate_disjunction(rest, depth + 1)
                    .filter(|_| get_token(rest, 0) == ")")?;
                *rest = &rest[1..];
                return Some(inner);
            }
            [_, (operand, _), ..] if is_unary(first) => {
                (2, self.evaluate_unary_test(first, operand))
            }
            [(operand, _), ..] => (1, self.evaluate_unary_test("-n", operand)),
        };
        *rest = &operands[consumed_count..];
        Some(success)
    }

    fn evaluate_unary_test(&mut self, operator: &str, operand: &SymbolicText) -> Guard {
        match operator {
            "-z" => self.test_empty(operand),
            "-n" => {
                let empty = self.test_empty(operand);
                self.diagram().not(empty)
            }
            _ => self.test_file(operator, operand),
        }
    }

    fn evaluate_binary_test(
        &mut self,
        left: &SymbolicText,
        operator: &str,
        right: &SymbolicText,
    ) -> Guard {
        if let Some((_, operator)) = NUMERIC_OPERATORS.iter().find(|(name, _)| *name == operator) {
            return self.compare_numbers(left, operator, right);
        }
        match operator {
            "=" | "==" => self.test_equal(left, right),
            "!=" => {
                let equal = self.test_equal(left, right);
                self.diagram().not(equal)
            }
            _ => self.make_unknown_guard("the result of"),
        }
    }

    fn compare_numbers(
        &mut self,
        left: &SymbolicText,
        operator: &'static str,
        right: &SymbolicText,
    ) -> Guard {
        if self.has_many_symbols(left) || self.has_many_symbols(right) {
            let [left_is_number, right_is_number] =
                [left, right].map(|operand| self.test_match(operand, &"[0-9]*".into()));
            let comparison = self.defer_comparison(left.clone(), operator, right.clone());
            return self
                .diagram()
                .and(self.diagram().and(left_is_number, right_is_number), comparison);
        }
        let mut condition = NEVER;
        for (left_guard, left_string) in self.enumerate_strings(left) {
            for (right_guard, right_string) in self.enumerate_strings(right) {
                let guard = self.diagram().and(left_guard, right_guard);
                let comparison = self.with_guard(guard, |this| {
                    this.compare_number_strings(&left_string, operator, &right_string)
                });
                condition = self
                    .diagram()
                    .or(condition, self.diagram().and(guard, comparison.unwrap_or(NEVER)));
            }
        }
        condition
    }

    fn compare_number_strings(&mut self, left: &str, operator: &'static str, right: &str) -> Guard {
        let [left_number, right_number] =
            [left, right].map(|operand| operand.trim().parse::<i64>().ok());
        let [left, right] = [left, right].map(SymbolicText::from);
        if (left_number.is_none() && !left.has_symbols())
            || (right_number.is_none() && !right.has_symbols())
        {
            return NEVER;
        }
        match left_number.zip(right_number) {
            Some((left, right)) if arithmetic::apply_operator(left, operator, right) == Some(1) => {
                ALWAYS
            }
            Some(_) => NEVER,
            None if right_number == Some(0) && matches!(operator, "==" | "!=") => {
                self.evaluate_binary_test(&left, operator, &"0".into())
            }
            None => self.defer_comparison(left, operator, right),
        }
    }
}
