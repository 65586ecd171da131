//! `format` and `formatlist`.

use num_bigint::BigInt;
use unicode_segmentation::UnicodeSegmentation;

use super::encodings::{json, json_string};
use super::{Args, Function, MANY, Outcome, as_whole, check_room, list, text};
use crate::inputs::hcl::operators::{self, boolean};
use crate::inputs::node::{Kind, Node};
use crate::inputs::number::{Number, with_point};

/// The largest width or precision.
const WIDEST: usize = 10_000;

pub(super) const FUNCTIONS: &[Function] = &[
    ("format", 1..=MANY, |args| format(&args.text(0)?, &args.0[1..]).map(text)),
    ("formatlist", 1..=MANY, formatlist),
];

fn formatlist(args: Args<'_>) -> Outcome {
    let (pattern, values) = (args.text(0)?, &args.0[1..]);
    let mut lengths = values.iter().filter_map(Node::items).map(<[_]>::len);
    let count = lengths.next().unwrap_or(1);
    if lengths.any(|length| length != count) {
        return Err("the lists differ in length".to_owned());
    }
    let mut bytes = 0;
    let line = |index: usize| {
        let row: Vec<Node> = values
            .iter()
            .map(|value| value.items().map_or(value, |items| &items[index]).clone())
            .collect();
        let line = format(&pattern, &row)?;
        bytes += line.len() + pattern.len();
        check_room(1, bytes).map(|()| text(line))
    };
    list((0..count).map(line).collect::<Outcome<Vec<_>>>()?)
}

fn format(pattern: &str, values: &[Node]) -> Outcome<String> {
    let (mut output, mut rest) = (String::new(), pattern);
    let (mut next, mut used) = (0, 0);
    while let Some((literal, after)) = rest.split_once('%') {
        output.push_str(literal);
        rest = after;
        if let Some(after) = rest.strip_prefix('%') {
            output.push('%');
            rest = after;
            continue;
        }
        let verb = Verb::take(&mut rest)
            .ok_or("a % is not followed by a valid verb; write %% for a literal one")?;
        let index = verb.argument.unwrap_or(next);
        output += &verb.apply(values.get(index).ok_or("there are fewer arguments than verbs")?)?;
        check_room(1, output.len())?;
        next = index + 1;
        used = used.max(next);
    }
    if used < values.len() {
        return Err("there are more arguments than verbs".to_owned());
    }
    Ok(output + rest)
}

/// `%[flags][width][.precision][[argument]]letter`
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    argument: Option<usize>,
    letter: char,
}

fn take_while<'a>(rest: &mut &'a str, wanted: fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn take_count(rest: &mut &str) -> Option<usize> {
    match take_while(rest, |c| c.is_ascii_digit()) {
        "" => Some(0),
        digits => digits.parse().ok().filter(|count| *count <= WIDEST),
    }
}

impl<'a> Verb<'a> {
    fn take(rest: &mut &'a str) -> Option<Self> {
        let (flags, width) = (take_while(rest, |c| "0#-+ ".contains(c)), take_count(rest)?);
        let (mut precision, mut argument) = (None, None);
        if let Some(after) = rest.strip_prefix('.') {
            *rest = after;
            precision = Some(take_count(rest)?);
        }
        if let Some(after) = rest.strip_prefix('[') {
            *rest = after;
            argument = Some(take_count(rest)?.checked_sub(1)?);
            *rest = rest.strip_prefix(']')?;
        }
        let letter = rest.chars().next().filter(|letter| "vtbdoxXeEfgGsq".contains(*letter))?;
        *rest = &rest[1..];
        Some(Self { flags, width, precision, argument, letter })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn apply(&self, value: &Node) -> Outcome<String> {
        Ok(match (self.letter, &value.kind) {
            ('v', Kind::Text(text)) if !self.has('#') => self.padded(text, self.has('0')),
            ('v', Kind::Number(number)) if !self.has('#') => {
                let sign = if number.is_negative() { "-" } else { "" };
                self.padded(&format!("{sign}{}", general(number, None)), self.has('0'))
            }
            ('v', _) => self.padded(&json(value), self.has('0')),
            ('t', _) => boolean(value)?.to_string(),
            ('s' | 'q', _) => {
                let most = self.precision.filter(|most| *most > 0).unwrap_or(usize::MAX);
                let cut: String = operators::text(value)?.graphemes(true).take(most).collect();
                self.padded(
                    &if self.letter == 'q' { json_string(&cut) } else { cut },
                    self.has('0'),
                )
            }
            ('b' | 'd' | 'o' | 'x' | 'X', _) => self.integer(&as_whole(value)?),
            _ => self.float(&*operators::number(value)?),
        })
    }

    fn padded(&self, text: &str, zeros: bool) -> String {
        let padding = (if zeros { "0" } else { " " })
            .repeat(self.width.saturating_sub(text.graphemes(true).count()));
        if self.has('-') { format!("{text}{padding}") } else { format!("{padding}{text}") }
    }

    /// Zeros go between the sign and the digits.
    fn signed(&self, negative: bool, prefix: &str, digits: &str, zeros: bool) -> String {
        let plus = ["+", " "].into_iter().find(|flag| self.flags.contains(flag));
        let lead = format!("{}{prefix}", if negative { "-" } else { plus.unwrap_or_default() });
        let width = if zeros { self.width.saturating_sub(lead.len()) } else { 0 };
        let number = self.padded(&format!("{lead}{digits:0>width$}"), false);
        if self.letter.is_ascii_uppercase() { number.to_uppercase() } else { number }
    }

    fn integer(&self, whole: &BigInt) -> String {
        let (radix, prefix) = match self.letter {
            'b' => (2, "0b"),
            'o' => (8, "0"),
            'd' => (10, ""),
            _ => (16, "0x"),
        };
        let digits =
            format!("{:0>1$}", whole.magnitude().to_str_radix(radix), self.precision.unwrap_or(0));
        let zeros = self.has('0') && !self.has('-') && self.precision.is_none();
        self.signed(*whole < BigInt::ZERO, if self.has('#') { prefix } else { "" }, &digits, zeros)
    }

    fn float(&self, number: &Number) -> String {
        let places = self.precision.unwrap_or(6);
        let digits = match self.letter {
            'f' => with_point(&number.digits(places as i64), places as i64),
            'e' | 'E' => scientific(significant(number, places + 1)),
            _ => general(number, self.precision),
        };
        self.signed(number.is_negative(), "", &digits, self.has('0'))
    }
}

/// The fewest digits of the magnitude, and the power of ten of the first.
fn shortest(number: &Number) -> (String, i64) {
    let text = number.to_string();
    let unsigned = text.trim_start_matches('-');
    let digits = unsigned.replace('.', "");
    let Some(first) = digits.find(|c| c != '0') else { return ("0".to_owned(), 0) };
    let point = unsigned.find('.').unwrap_or(unsigned.len());
    (digits.trim_matches('0').to_owned(), point as i64 - first as i64 - 1)
}

/// Like [`shortest`], rounded to `count` digits.
fn significant(number: &Number, count: usize) -> (String, i64) {
    let power = shortest(number).1;
    let digits = format!("{:0>count$}", number.digits(count as i64 - 1 - power));
    let carried = i64::from(digits.len() > count);
    (digits[..count].to_owned(), power + carried)
}

fn scientific((digits, power): (String, i64)) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{power:+03}", if rest.is_empty() { "" } else { "." })
}

fn general(number: &Number, precision: Option<usize>) -> String {
    let precision = precision.map(|precision| precision.max(1));
    let (digits, power) =
        precision.map_or_else(|| shortest(number), |count| significant(number, count));
    let digits = &digits[..digits.trim_end_matches('0').len().max(1)];
    if power < -4 || power >= precision.unwrap_or(6) as i64 {
        return scientific((digits.to_owned(), power));
    }
    with_point(&digits.parse().unwrap_or_default(), digits.len() as i64 - 1 - power)
}
