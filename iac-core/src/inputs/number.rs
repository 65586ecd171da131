//! Terraform's numbers: binary floating point with 512 bits, so that results print the same.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};

const PRECISION: u64 = 512;
/// The decimal digits that always tell two numbers apart.
const MOST_DIGITS: i64 = 156;
/// Keeps magnitudes within about 1e-1200 to 1e1200, so that every operation is quick.
const MOST_EXPONENT: i64 = 4096;

/// `mantissa * 2^exponent`, with an odd mantissa or both zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Number {
    mantissa: BigInt,
    exponent: i64,
}

impl Number {
    /// Reads a decimal number with an optional sign, fraction and exponent.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Ok(whole) = text.parse::<i128>() {
            return Some(whole.into());
        }
        let (decimal, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = decimal.strip_prefix(['-', '+']).unwrap_or(decimal);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = format!("{whole}{fraction}");
        let power = i64::from(power.parse::<i32>().ok()?) - fraction.len() as i64;
        let in_range = digits.len() as i64 <= MOST_EXPONENT && power.abs() <= MOST_EXPONENT;
        if !in_range || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let magnitude = Self::decimal(digits.parse().ok()?, power)?;
        Some(if decimal.starts_with('-') { magnitude.negated() } else { magnitude })
    }

    fn decimal(digits: BigInt, power: i64) -> Option<Self> {
        let scale = BigUint::from(10u8).pow(power.unsigned_abs() as u32);
        if power < 0 {
            Self::quotient(&digits, &scale, 0)
        } else {
            Self::rounded(digits * BigInt::from(scale), 0)
        }
    }

    fn quotient(dividend: &BigInt, divisor: &BigUint, exponent: i64) -> Option<Self> {
        let shift = PRECISION + 2 + divisor.bits();
        let scaled = dividend.magnitude() << shift;
        // One more bit records a remainder, which breaks what would look like a tie.
        let inexact = u8::from(&scaled % divisor != BigUint::ZERO);
        let bits = ((scaled / divisor) << 1u8) + inexact;
        Self::rounded(BigInt::from_biguint(dividend.sign(), bits), exponent - shift as i64 - 1)
    }

    fn rounded(mantissa: BigInt, exponent: i64) -> Option<Self> {
        let excess = mantissa.bits().saturating_sub(PRECISION);
        let (sign, mut bits) = mantissa.into_parts();
        if excess > 0 {
            bits = divide_to_even(&bits, &(BigUint::from(1u8) << excess));
        }
        let number = Self::exact(BigInt::from_biguint(sign, bits), exponent + excess as i64);
        (number.binary_magnitude().abs() <= MOST_EXPONENT).then_some(number)
    }

    fn exact(mantissa: BigInt, exponent: i64) -> Self {
        match mantissa.trailing_zeros() {
            Some(zeros) => Self { mantissa: mantissa >> zeros, exponent: exponent + zeros as i64 },
            None => Self::default(),
        }
    }

    fn binary_magnitude(&self) -> i64 {
        self.exponent + self.mantissa.bits() as i64
    }

    /// Both mantissas over the same exponent, and that exponent.
    fn aligned(&self, other: &Self) -> (BigInt, BigInt, i64) {
        let exponent = self.exponent.min(other.exponent);
        let scaled = |number: &Self| &number.mantissa << (number.exponent - exponent);
        (scaled(self), scaled(other), exponent)
    }

    pub(crate) fn negated(&self) -> Self {
        Self { mantissa: -&self.mantissa, exponent: self.exponent }
    }

    pub(crate) fn plus(&self, other: &Self) -> Option<Self> {
        let (left, right, exponent) = self.aligned(other);
        Self::rounded(left + right, exponent)
    }

    pub(crate) fn times(&self, other: &Self) -> Option<Self> {
        Self::rounded(&self.mantissa * &other.mantissa, self.exponent + other.exponent)
    }

    pub(crate) fn over(&self, other: &Self) -> Option<Self> {
        if other.is_zero() {
            return None;
        }
        let exponent = self.exponent - other.exponent;
        let quotient = Self::quotient(&self.mantissa, other.mantissa.magnitude(), exponent)?;
        Some(if other.is_negative() { quotient.negated() } else { quotient })
    }

    pub(crate) fn modulo(&self, other: &Self) -> Option<Self> {
        if other.is_zero() {
            return Some(self.clone());
        }
        self.plus(&other.times(&self.over(other)?.truncated())?.negated())
    }

    pub(crate) fn truncated(&self) -> Self {
        if self.is_whole() {
            return self.clone();
        }
        let whole = self.mantissa.magnitude() >> -self.exponent;
        Self::exact(BigInt::from_biguint(self.mantissa.sign(), whole), 0)
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.mantissa.sign() == Sign::NoSign
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.mantissa.sign() == Sign::Minus
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    /// The number as `T`, if it is whole and fits.
    pub(crate) fn whole<T: TryFrom<BigInt>>(&self) -> Option<T> {
        self.is_whole().then(|| T::try_from(&self.mantissa << self.exponent).ok())?
    }

    /// The nearest `f64`, unless that is infinite.
    pub(crate) fn to_f64(&self) -> Option<f64> {
        self.to_string().parse().ok().filter(|float: &f64| float.is_finite())
    }

    /// Whether a 64-bit integer or float shows every digit before the point.
    pub(crate) fn fits_untyped(&self) -> bool {
        self.binary_magnitude() < 64
            || self.whole::<u64>().is_some()
            || self.to_f64().is_some_and(|float| float.to_string() == self.to_string())
    }

    /// The magnitude times `10^places`, rounded to a whole number.
    pub(crate) fn digits(&self, places: i64) -> BigUint {
        let power = |places: i64| BigUint::from(10u8).pow(places.max(0) as u32);
        let dividend = (self.mantissa.magnitude() * power(places)) << self.exponent.max(0);
        divide_to_even(&dividend, &(power(-places) << (-self.exponent).max(0)))
    }
}

fn divide_to_even(dividend: &BigUint, divisor: &BigUint) -> BigUint {
    let quotient = dividend / divisor;
    let up = match ((dividend % divisor) << 1u8).cmp(divisor) {
        Ordering::Equal => quotient.bit(0),
        ordering => ordering.is_gt(),
    };
    quotient + u8::from(up)
}

/// `digits` with a decimal point `places` from the right.
pub(crate) fn with_point(digits: &BigUint, places: i64) -> String {
    let count = places.unsigned_abs() as usize;
    if places <= 0 {
        return format!("{digits}{}", "0".repeat(count));
    }
    let mut text = format!("{digits:0>width$}", width = count + 1);
    text.insert(text.len() - count, '.');
    text
}

impl From<i128> for Number {
    fn from(whole: i128) -> Self {
        Self::exact(whole.into(), 0)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let (left, right, _) = self.aligned(other);
        left.cmp(&right)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The fewest digits that read back as the same number, never with an exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(whole) = self.whole::<i128>() {
            return write!(f, "{whole}");
        }
        let magnitude = if self.is_negative() { self.negated() } else { self.clone() };
        let first = -((self.binary_magnitude() as f64 * std::f64::consts::LOG10_2) as i64) - 1;
        let last = first + MOST_DIGITS + 3;
        let reads_back = |places: &i64| {
            Self::decimal(self.digits(*places).into(), -places).as_ref() == Some(&magnitude)
        };
        let candidates: Vec<i64> = (first..last).collect();
        let places = first + candidates.partition_point(|places| !reads_back(places)) as i64;
        let sign = if self.is_negative() { "-" } else { "" };
        write!(f, "{sign}{}", with_point(&self.digits(places), places))
    }
}
