//! RFC 3339, which is how a caller that speaks only JSON writes a date.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::Date;
use crate::Fault;

/// ```
/// use mortise::Date;
///
/// assert_eq!("2024-02-29T01:00:00.5+01:00".parse(), Ok(Date::from_millis(1_709_164_800_500)));
/// assert_eq!("1969-12-31t23:59:59z".parse(), Ok(Date::from_millis(-1000)));
/// assert!("2023-02-29T00:00:00Z".parse::<Date>().is_err());
/// ```
impl FromStr for Date {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        parse(text).ok_or_else(|| Fault::new("decode", "expected a date such as 2030-01-31T12:00:00Z"))
    }
}

fn parse(text: &str) -> Option<Date> {
    let (date, rest) = text.split_once(['T', 't', ' '])?;
    let (time, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let [year, month, day] = numbers(date, '-', [0..=9999, 1..=12, 1..=31])?;
    let [hour, minute, second] = numbers(time, ':', [0..=23, 0..=59, 0..=60])?;
    let days = days_before(year, month) + day - 1;
    if days >= days_before(year, month + 1) || !is_digits(fraction) {
        return None;
    }
    let seconds = ((days * 24 + hour) * 60 + minute - offset_minutes(zone)?) * 60 + second;
    let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(9);
    Some(Date { seconds, nanos: digits.fold(0, |nanos, digit| nanos * 10 + u32::from(digit - b'0')) })
}

fn offset_minutes(zone: &str) -> Option<i64> {
    let (sign, amount) = match zone.split_at(1) {
        ("Z" | "z", "") => return Some(0),
        ("+", amount) => (1, amount),
        ("-", amount) => (-1, amount),
        _ => return None,
    };
    numbers(amount, ':', [0..=23, 0..=59]).map(|[hours, minutes]| sign * (hours * 60 + minutes))
}

/// Days from 1970 to the start of a month. Years are counted from March, which puts each leap day last.
fn days_before(year: i64, month: i64) -> i64 {
    const UNTIL_1970: i64 = 719_468;
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (month * 153 + 2) / 5 - UNTIL_1970
}

fn numbers<const N: usize>(text: &str, separator: char, ranges: [RangeInclusive<i64>; N]) -> Option<[i64; N]> {
    let mut parts = text.splitn(N, separator);
    let mut numbers = [0; N];
    for (number, range) in numbers.iter_mut().zip(ranges) {
        *number = parts.next().filter(|part| is_digits(part))?.parse().ok().filter(|part| range.contains(part))?;
    }
    Some(numbers)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
