//! Decimal numbers, held exactly as they were written.

/// More digits than these are beyond both an `i64` and an `f64`, and are dropped.
const DIGITS_LIMIT: i128 = 10i128.pow(30);

/// `digits` × 10^`exponent`, with no zeroes ending a fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Number {
    digits: i128,
    exponent: i32,
}

/// What parted a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub symbol: u8,
    /// As in `1,234`, where it might as well group thousands.
    pub could_group: bool,
}

impl Number {
    /// Reads a finite number with a decimal point or comma and an optional exponent.
    pub fn parse(text: &[u8]) -> Option<(Self, Option<Mark>)> {
        let (is_negative, text) = match text {
            // The second is the typographic minus sign.
            [b'-', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] => (true, rest),
            [b'+', rest @ ..] => (false, rest),
            _ => (false, text),
        };
        let (whole, rest) = split_digits(text);
        let (symbol, (fraction, rest)) = match rest {
            [symbol @ (b'.' | b','), rest @ ..] => (Some(*symbol), split_digits(rest)),
            _ => (None, (&[][..], rest)),
        };
        let exponent = match rest {
            _ if whole.is_empty() && fraction.is_empty() => return None,
            [] => 0,
            [b'e' | b'E', power @ ..] => str::from_utf8(power).ok()?.parse::<i16>().ok()?,
            _ => return None,
        };
        let could_group =
            matches!(whole, [b'1'..=b'9', ..]) && whole.len() <= 3 && fraction.len() == 3;
        let mark =
            symbol.map(|symbol| Mark { symbol, could_group: could_group && rest.is_empty() });
        let mut number = Self::from_digits(whole, fraction, exponent.into());
        if is_negative {
            number.digits = -number.digits;
        }
        (number.exponent < 250 || number.to_f64().is_finite()).then_some((number, mark))
    }

    fn from_digits(whole: &[u8], fraction: &[u8], exponent: i32) -> Self {
        let mut number = Self { digits: 0, exponent: exponent - fraction.len() as i32 };
        for digit in whole.iter().chain(fraction) {
            if number.digits < DIGITS_LIMIT {
                number.digits = number.digits * 10 + i128::from(digit - b'0');
            } else {
                number.exponent += 1;
            }
        }
        if number.digits == 0 {
            return Self::default();
        }
        while number.exponent < 0 && number.digits % 10 == 0 {
            number = Self { digits: number.digits / 10, exponent: number.exponent + 1 };
        }
        number
    }

    /// The shortest decimal that reads back as `value`. Zero if that is not finite.
    pub fn from_f64(value: f64) -> Self {
        Self::parse(format!("{value:e}").as_bytes()).unwrap_or_default().0
    }

    /// How many digits follow the decimal mark.
    pub fn decimals(self) -> u32 {
        self.exponent.min(0).unsigned_abs()
    }

    /// The number × 10^`decimals`. `None` if that has a fraction or is too large.
    pub fn scaled(self, decimals: u32) -> Option<i128> {
        match u32::try_from(self.exponent.checked_add_unsigned(decimals)?).ok()? {
            0 => Some(self.digits),
            power => self.digits.checked_mul(10i128.checked_pow(power)?),
        }
    }

    /// `None` if the number has a fraction or does not fit.
    pub fn to_integer<T: TryFrom<i128>>(self) -> Option<T> {
        self.scaled(0)?.try_into().ok()
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        // Both operands are exact here, so the one rounding is the right one.
        if self.digits.unsigned_abs() < 1 << 53 && (-18..=0).contains(&self.exponent) {
            return self.digits as i64 as f64 / 10i64.pow(self.decimals()) as f64;
        }
        format!("{}e{}", self.digits, self.exponent).parse().unwrap_or(f64::INFINITY)
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<Number> {
        Number::parse(text.as_bytes()).map(|(number, _)| number)
    }

    #[test]
    fn every_spelling_of_a_number_reads_the_same() {
        for text in ["-1250", "-1250.00", "-1250,0", "-1.25e3", "-1,25E+03", "\u{2212}1250"] {
            assert_eq!(parse(text).unwrap().to_integer(), Some(-1250), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_finite_number_is_refused() {
        for text in ["", "-", ".", "e5", "1e", "NaN", "inf", "1e999", "1,234.5", "1 2", "0x10"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn floats_read_as_the_standard_library_reads_them() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let value = (rng.f64() - 0.5) * 10f64.powi(rng.i32(-30..30));
            for text in [format!("{value}"), format!("{value:e}"), format!("{value:.3}")] {
                assert_eq!(parse(&text).unwrap().to_f64(), text.parse::<f64>().unwrap(), "{text}");
            }
        }
    }
}
