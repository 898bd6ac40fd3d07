//! Splits a formula into tokens. It accepts what a word processor makes of `-` and `*`.

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Name(String),
    Symbol(&'static str),
    End,
}

/// What is wrong, and at which character, counted from 0.
#[derive(Debug)]
pub(super) struct Mistake {
    pub at: usize,
    pub problem: String,
}

/// Each spelling and the symbol that it means. A spelling comes before its own prefixes.
const SYMBOLS: [(&str, &str); 24] = [
    ("**", "^"),
    ("<=", "<="),
    (">=", ">="),
    ("==", "=="),
    ("!=", "!="),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("^", "^"),
    ("<", "<"),
    (">", ">"),
    ("(", "("),
    (")", ")"),
    (",", ","),
    ("−", "-"),
    ("–", "-"),
    ("×", "*"),
    ("·", "*"),
    ("⋅", "*"),
    ("÷", "/"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
];

fn starts_name(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

fn continues_name(character: char) -> bool {
    starts_name(character) || character.is_ascii_digit()
}

/// Whether a formula could refer to `text` as one name.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

/// The tokens and the character at which each starts. The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, usize)>, Mistake> {
    let (mut found, mut rest, mut at) = (Vec::new(), text, 0);
    while let Some(first) = rest.chars().next() {
        let length = if first.is_whitespace() {
            first.len_utf8()
        } else {
            let (token, length) = token(rest, first).map_err(|problem| Mistake { at, problem })?;
            found.push((token, at));
            length
        };
        at += rest[..length].chars().count();
        rest = &rest[length..];
    }
    found.push((Token::End, at));
    Ok(found)
}

/// The token that `text` starts with, and its length in bytes.
fn token(text: &str, first: char) -> Result<(Token, usize), String> {
    if first.is_ascii_digit() || first == '.' {
        return number(text);
    }
    if starts_name(first) {
        let length = text.find(|character| !continues_name(character)).unwrap_or(text.len());
        return Ok((Token::Name(text[..length].into()), length));
    }
    if let Some((spelling, symbol)) = SYMBOLS.iter().find(|(start, _)| text.starts_with(start)) {
        return Ok((Token::Symbol(symbol), spelling.len()));
    }
    let fix = match first {
        '=' => "Write == to compare.",
        '%' => "Write mod(a, b).",
        '[' | ']' | '{' | '}' => "Use round brackets.",
        '²' | '³' => "Write a power with ^, as in x^2.",
        '&' | '|' => "Write a*b for \"and\", max(a, b) for \"or\", and abs(a) for a magnitude.",
        '?' | ':' => "Write select(condition, a, b).",
        '"' | '\'' | '“' | '”' | '‘' | '’' => "Remove the quote.",
        _ => "Formulas use numbers, names, + - * / ^, comparisons and round brackets.",
    };
    Err(format!("{first:?} has no meaning in a formula. {fix}"))
}

fn number(text: &str) -> Result<(Token, usize), String> {
    let mut length = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    if let Some(signed) = text[length..].strip_prefix(['e', 'E']) {
        let exponent = signed.strip_prefix(['+', '-', '−', '–']).unwrap_or(signed);
        let after = exponent.trim_start_matches(|c: char| c.is_ascii_digit());
        if after.len() < exponent.len() {
            length = text.len() - after.len();
        }
    }
    let written = &text[..length];
    match written.replace(['−', '–'], "-").parse::<f64>() {
        Ok(value) if value.is_finite() => Ok((Token::Number(value), length)),
        Ok(_) => Err(format!("{written} is too large. Numbers go up to 1e308.")),
        Err(_) => Err(format!("\"{written}\" is not a number. Write one as 2, 0.5 or 1e-3.")),
    }
}
