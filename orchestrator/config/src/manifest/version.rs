//! Version comparison.

use std::cmp::Ordering;

/// Compares versions numerically, so 1.10 is greater than 1.9 and 2 equals 2.0. A suffix that
/// starts with `-`, `~`, `rc`, `alpha`, `beta`, `pre` or `dev` sorts before the release, and any
/// other suffix after it. Returns `None` if `left` or `right` does not start with a digit.
pub fn compare_versions(left: &str, right: &str) -> Option<Ordering> {
    Some(parse_sort_key(left)?.cmp(&parse_sort_key(right)?))
}

fn parse_sort_key(version: &str) -> Option<(Vec<u128>, Ordering, &str)> {
    let end = version
        .find(|character: char| !character.is_ascii_digit() && character != '.')
        .unwrap_or(version.len());
    let (numbers, suffix) = version.split_at(end);
    let numbers = numbers.trim_end_matches('.').split('.').map(|number| number.parse().ok());
    let mut numbers: Vec<u128> = numbers.collect::<Option<_>>()?;
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    let prerelease_prefixes = ["-", "~", "rc", "alpha", "beta", "pre", "dev"];
    let suffix_ordering = match suffix {
        "" => Ordering::Equal,
        _ if prerelease_prefixes.iter().any(|prefix| suffix.starts_with(prefix)) => Ordering::Less,
        _ => Ordering::Greater,
    };
    Some((numbers, suffix_ordering, suffix))
}
