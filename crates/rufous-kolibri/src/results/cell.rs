//! Writes text and numbers as cells of a result file, and reads them back.
//!
//! The format has no quoting, so a character that would be misread is written as `\u{9}`, and an
//! empty value as `\u{}`. Kolibri's own files hardly hold that, so they read as they stand.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

pub(super) fn escape_char(c: char) -> String {
    c.escape_unicode().to_string()
}

/// Escapes the characters that would be misread. `separators` are those that divide the cell.
pub(super) fn escape(text: &str, separators: &[char]) -> String {
    if text.is_empty() {
        return r"\u{}".to_owned();
    }
    let mut cell = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let is_misread = match c {
            '\\' => rest.starts_with("u{"),
            '#' | '"' => at == 0,
            '\'' => at == 0 && rest.starts_with(FORMULA_STARTS),
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' => true,
            _ => {
                c.is_control()
                    || separators.contains(&c)
                    || c.is_whitespace() && (at == 0 || rest.is_empty())
            }
        };
        if is_misread { cell.push_str(&escape_char(c)) } else { cell.push(c) }
    }
    cell
}

pub(super) fn unescape(cell: &str) -> String {
    static CODE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\u\{([0-9a-f]{0,6})\}").expect("a valid pattern"));
    let decode = |code: &Captures| match u32::from_str_radix(&code[1], 16).map(char::from_u32) {
        Ok(Some(c)) => c.to_string(),
        Ok(None) => code[0].to_owned(),
        Err(_) => String::new(),
    };
    CODE.replace_all(cell, decode).into_owned()
}

/// Puts an apostrophe before what a spreadsheet would run as a formula.
pub(super) fn guard_formula(cell: String) -> String {
    let is_number = || cell.parse::<f64>().is_ok_and(f64::is_finite);
    if cell.starts_with(FORMULA_STARTS) && !is_number() { format!("'{cell}") } else { cell }
}

pub(super) fn unguard_formula(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(cell)
}

pub(super) fn write_values(values: &[String]) -> String {
    guard_formula(values.iter().map(|value| escape(value, &['&'])).collect::<Vec<_>>().join("&"))
}

pub(super) fn read_values(cell: &str) -> Vec<String> {
    unguard_formula(cell).split('&').map(unescape).collect()
}

/// Formats a number as Java's `%.4f` does, which rounds the shortest decimal text half up.
pub(crate) fn four_decimals(number: f64) -> String {
    let text = number.abs().to_string();
    if !number.is_finite() {
        return number.to_string();
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let sign = if number < 0.0 { "-" } else { "" };
    let Some((kept, rest)) = fraction.split_at_checked(4).filter(|(_, rest)| !rest.is_empty())
    else {
        return format!("{sign}{whole}.{fraction:0<4}");
    };
    // A number with five decimals is small enough for its digits to fit.
    let digits = whole
        .bytes()
        .chain(kept.bytes())
        .fold(0u64, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    let rounded = digits + u64::from(rest >= "5");
    format!("{sign}{}.{:04}", rounded / 10_000, rounded % 10_000)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn halves_round_up_as_in_java() {
        let numbers = [0.03125, 0.00015, 0.99995, 0.12344999, -1e-9, 0.0, 24.0, 1e20];
        let texts = [
            "0.0313",
            "0.0002",
            "1.0000",
            "0.1234",
            "-0.0000",
            "0.0000",
            "24.0000",
            "100000000000000000000.0000",
        ];
        assert_eq!(numbers.map(four_decimals), texts);
    }

    #[test]
    fn only_what_would_be_misread_is_changed() {
        let cell = |value: &str| write_values(&[value.to_owned()]);
        for plain in ["479.0", "-0.5", "title^2 body", r"a\:b 50%25", r#"{"a": "b"}"#, "'tis"] {
            assert_eq!(cell(plain), plain);
        }
        assert_eq!(
            ["=1+1", "-brand:x", "a&b\t", ""].map(cell),
            ["'=1+1", "'-brand:x", r"a\u{26}b\u{9}", r"\u{}"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn any_values_read_back(values in prop::collection::vec(r#"([-=@'"\#& \t\na1}\\]|u\{|\\u\{26\}|\PC){0,5}"#, 1..3)) {
            let cell = write_values(&values);
            prop_assert!(!cell.contains(['\t', '\n']) && !cell.starts_with(['=', '@', '"', '#']));
            prop_assert_eq!(read_values(cell.trim()), values);
        }
    }
}
