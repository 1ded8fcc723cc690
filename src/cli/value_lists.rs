//! Parses the lists and ranges in option values.

use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::base::extent::strip_thousands_separators;
use crate::workloads::Settings;

/// Maximum number of configurations in one sweep.
const MAX_SWEEP_CONFIGURATIONS: usize = 10_000;

/// Parses `text` as comma-separated values and `first..last` ranges. A range includes both ends, and `double_value`
/// computes each next value.
pub fn parse_value_list<T: Copy + PartialOrd>(
    text: &str,
    parse_value: impl Fn(&str) -> Result<T>,
    double_value: impl Fn(T, T) -> T,
) -> Result<Vec<T>> {
    // `128,256` is a list, but an item with a leading zero, such as `000`, marks the commas as thousands separators.
    let has_thousands_separators =
        text.split(',').skip(1).any(|item| matches!(item.as_bytes(), [b'0', b'0'..=b'9', b'0'..=b'9', ..]));
    let text = if has_thousands_separators { strip_thousands_separators(text) } else { text.to_owned() };
    let mut values = Vec::new();
    for item in text.split(',') {
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        let (first, last) = (parse_value(first)?, parse_value(last)?);
        if first > last {
            bail_invalid!("the range `{item}` runs backwards: put the smaller end first");
        }
        values.extend(
            std::iter::successors(Some(first), |value| Some(double_value(*value, last)).filter(|next| next > value))
                .take_while(|value| *value < last),
        );
        values.push(last);
    }
    Ok(values)
}

/// Returns the Cartesian product of `grid` and `values`, combined with `apply_value`.
pub fn expand_grid<T: Copy>(
    grid: &[Settings],
    values: &[T],
    apply_value: impl Fn(&Settings, T) -> Settings,
) -> Result<Vec<Settings>> {
    if grid.len() * values.len() > MAX_SWEEP_CONFIGURATIONS {
        bail_invalid!("the sweep has more than {MAX_SWEEP_CONFIGURATIONS} configurations: give fewer values");
    }
    Ok(grid.iter().flat_map(|settings| values.iter().map(|value| apply_value(settings, *value))).collect())
}
