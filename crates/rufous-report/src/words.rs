//! How numbers and users' text are written, wherever they are shown.

use serde_json::{Map, Value};

/// Stands where a table has no value.
pub(crate) const NO_VALUE: &str = "-";

/// Groups a number's digits in threes: `2,000`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut written = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            written.push(',');
        }
        written.push(digit);
    }
    written
}

/// Writes a number with its noun: `1 query`, `2,000 queries`.
pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(number), if number == 1 { one } else { many })
}

/// Counts queries: `1 query`, `2,000 queries`.
pub(crate) fn queries(number: u64) -> String {
    count(number, "query", "queries")
}

/// Writes a share with two significant digits, however small it is: `12%`, `0.0034%`.
pub(crate) fn percentage(share: f64) -> String {
    let decimals = (-1.0 - share.log10().floor()).clamp(0.0, 30.0) as usize;
    format!("{:.decimals$}%", 100.0 * share)
}

/// Writes a metric's value: `0.7930`.
pub(crate) fn score(value: f64) -> String {
    format!("{value:.4}")
}

/// Writes a difference of scores with its sign: `+0.0125`.
pub fn signed(difference: f64) -> String {
    format!("{difference:+.4}")
}

/// Writes a confidence interval of a difference: `-0.0010 to +0.0260`.
pub(crate) fn interval((low, high): (f64, f64)) -> String {
    format!("{} to {}", signed(low), signed(high))
}

/// Writes a running time in the unit that suits it: `1.5 s`, `12 min`.
pub fn duration(seconds: f64) -> String {
    match seconds as u64 {
        ..10 => format!("{seconds:.1} s"),
        whole @ ..120 => format!("{whole} s"),
        whole @ ..7200 => format!("{} min", whole / 60),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// Writes a setting on one line: `title=2 body=1`.
pub fn params(params: &Map<String, Value>) -> String {
    let pairs =
        params.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_str()?)));
    printable(&Vec::from_iter(pairs).join(" "))
}

/// Escapes control characters, so that the text stays on one line and no terminal acts on it.
pub fn printable(text: &str) -> String {
    escape_controls_except(text, &[])
}

/// Escapes control characters as [`printable`] does, but keeps the line breaks.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(printable)).join("\n")
}

/// Escapes every control character that is not one of `kept`.
pub(crate) fn escape_controls_except(text: &str, kept: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !kept.contains(&character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_grouped_in_threes() {
        let written = [0, 999, 1000, 123_456, 1_234_567].map(super::grouped);
        assert_eq!(written, ["0", "999", "1,000", "123,456", "1,234,567"]);
    }
}
