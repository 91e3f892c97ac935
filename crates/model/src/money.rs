use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::str::FromStr;

use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Fine enough to hold one token's price exactly, after a multiplier such as 1.1.
const DECIMALS: u32 = 15;
const UNITS_PER_DOLLAR: u128 = 10u128.pow(DECIMALS);
const LARGEST_AMOUNT: u64 = 1_000_000_000;

/// An exact, non-negative amount of US dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(u128);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an amount of dollars from 0 to a billion, written like 3 or 0.25")]
pub struct BadAmount(String);

impl Usd {
    pub const ZERO: Self = Self(0);

    /// Drops the noise of binary floating point, so that 0.30000000000000004 is 0.3.
    pub fn from_f64(dollars: f64) -> Result<Self, BadAmount> {
        const RELIABLE_DIGITS: u32 = f64::DIGITS;
        if !(0.0..=LARGEST_AMOUNT as f64).contains(&dollars) {
            return Err(BadAmount(dollars.to_string()));
        }
        let decimals = (DECIMALS - 3).min(RELIABLE_DIGITS - 1 - (dollars as u64).checked_ilog10().unwrap_or_default());
        let digits = (dollars * 10u64.pow(decimals) as f64).round() as u128;
        Ok(Self(digits * 10u128.pow(DECIMALS - decimals)))
    }

    fn from_decimal(dollars: Decimal) -> Option<Self> {
        let mut scaled = (dollars <= LARGEST_AMOUNT.into()).then_some(dollars)?;
        scaled.rescale(DECIMALS);
        u128::try_from(scaled.mantissa()).ok().map(Self)
    }

    pub fn to_f64(self) -> f64 {
        self.0 as f64 / UNITS_PER_DOLLAR as f64
    }

    pub fn times(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor.into()))
    }

    pub fn divided_by(self, divisor: u64) -> Self {
        Self(self.0 / u128::from(divisor))
    }

    pub fn beyond(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    /// Rounded half up, for display only.
    pub fn rounded(self, decimals: u32) -> String {
        let rounded = self.decimal().round_dp_with_strategy(decimals, RoundingStrategy::MidpointAwayFromZero);
        format!("{rounded:.0$}", decimals as usize)
    }

    fn decimal(self) -> Decimal {
        let mantissa = i128::try_from(self.0).unwrap_or(i128::MAX);
        Decimal::try_from_i128_with_scale(mantissa, DECIMALS).unwrap_or(Decimal::MAX)
    }
}

/// Every digit, and no more.
impl fmt::Display for Usd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decimal().normalize().fmt(formatter)
    }
}

impl FromStr for Usd {
    type Err = BadAmount;

    fn from_str(text: &str) -> Result<Self, BadAmount> {
        let digits = text.trim().trim_start_matches('$');
        digits.parse().ok().and_then(Self::from_decimal).ok_or_else(|| BadAmount(text.to_owned()))
    }
}

/// A number of dollars in JSON and TOML, and whole units in the ledger.
impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { self.to_f64().serialize(serializer) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Self::from_f64(f64::deserialize(deserializer)?).map_err(de::Error::custom)
        } else {
            u128::deserialize(deserializer).map(Self)
        }
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact() {
        let sum = Usd::from_f64(0.1).unwrap() + Usd::from_f64(0.2).unwrap();
        assert_eq!(sum.to_string(), "0.3");
        assert_eq!(Usd::from_f64(0.1 + 0.2).unwrap(), sum);
        assert_eq!(Usd::from_f64(987_654.32).unwrap().to_string(), "987654.32");
    }

    #[test]
    fn halves_round_up() {
        assert_eq!("$1.005".parse::<Usd>().unwrap().rounded(2), "1.01");
        assert_eq!("7".parse::<Usd>().unwrap().rounded(2), "7.00");
    }

    #[test]
    fn negative_and_ambiguous_amounts_are_refused() {
        for text in ["-1", "1,5", "NaN", "", "10000000000"] {
            assert!(text.parse::<Usd>().is_err(), "{text}");
        }
    }
}
