//! Compares texts whose numbers may differ in the last digit, as they do between processors.

/// A number, or the text between two of them.
#[derive(Debug, PartialEq)]
enum Token<'a> {
    /// The value, and the size of its last digit; 0 for a whole number, which must not differ.
    Number(f64, f64),
    Text(&'a str),
}

fn tokens(mut line: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(start) = line.find(|c: char| c.is_ascii_digit()) {
        let (text, rest) = line.split_at(start);
        let run = rest.find(|c: char| !matches!(c, '0'..='9' | '.' | 'e' | '-')).unwrap_or(rest.len());
        let parse = |end: usize| Some((end, rest[..end].parse::<f64>().ok()?));
        let (end, value) = (1..=run).rev().find_map(parse).unwrap_or((1, 0.0));
        let (digits, exponent) = rest[..end].split_once('e').unwrap_or((&rest[..end], "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
        let unit = if decimals > 0 { 10_f64.powi(exponent.parse().unwrap_or(0) - decimals) } else { 0.0 };
        tokens.extend([Token::Text(text), Token::Number(value, unit)]);
        line = &rest[end..];
    }
    tokens.push(Token::Text(line));
    tokens
}

fn lines_agree(old: &str, new: &str) -> bool {
    let (old, new) = (tokens(old), tokens(new));
    let agree = |pair: (&Token, &Token)| match pair {
        // A trailing zero may be left off, so the finer of the two sets the tolerance.
        (Token::Number(a, first), Token::Number(b, second)) => {
            let unit = if first * second > 0.0 { first.min(*second) } else { first.max(*second) };
            (a - b).abs() <= 1.5 * unit
        }
        (a, b) => a == b,
    };
    old.len() == new.len() && old.iter().zip(&new).all(agree)
}

/// The first pair of lines that differ by more than one in a last digit.
pub fn first_difference(old: &str, new: &str) -> Option<String> {
    let count = old.lines().count().max(new.lines().count());
    let padded = |text| str::lines(text).chain(std::iter::repeat("(nothing)")).take(count);
    let (old, new) = padded(old).zip(padded(new)).find(|(old, new)| !lines_agree(old, new))?;
    Some(format!("  has:   {old:.200}\n  needs: {new:.200}"))
}

#[cfg(test)]
mod tests {
    use super::first_difference;

    #[test]
    fn only_a_last_digit_may_differ() {
        let differs = |new| first_difference("| 1e4 | 0.331 ± 0.002 | 2.70e-3 | 500 |\n", new).is_some();
        assert!(!differs("| 1e4 | 0.332 ± 0.002 | 2.69e-3 | 500 |\n"));
        assert!(differs("| 1e4 | 0.333 ± 0.002 | 2.70e-3 | 500 |\n"));
        assert!(differs("| 1e4 | 0.331 ± 0.002 | 2.70e-4 | 500 |\n"));
        assert!(differs("| 1e4 | -0.331 ± 0.002 | 2.70e-3 | 500 |\n"));
        assert!(differs("| 1e4 | 0.331 ± 0.002 | 2.70e-3 | 501 |\n"));
        assert!(differs(""));
    }
}
