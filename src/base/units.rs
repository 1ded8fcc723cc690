//! Human-readable formatting of numbers and units.

/// Formats `value` with three significant digits and no trailing zeros.
pub fn format_number(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return format!("{value}");
    }
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    if decimals == 0 && value > 0.0 {
        return format_count(value.round() as u64);
    }
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// Formats `value` with thousands separators, as in `1,000,003`.
pub fn format_count(value: impl Into<u64>) -> String {
    let digits = value.into().to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Formats `value` with the singular or plural of `noun`, as in `1 element` or `24 elements`.
pub fn format_quantity(value: impl Into<u64>, noun: &str) -> String {
    let value = value.into();
    format!("{} {noun}{}", format_count(value), if value == 1 { "" } else { "s" })
}

fn format_scaled_value(mut value: f64, units: &[&str]) -> String {
    let mut unit_index = 0;
    while value.abs() >= 999.5 && unit_index + 1 < units.len() {
        value /= 1000.0;
        unit_index += 1;
    }
    format!("{}{}", format_number(value), units[unit_index])
}

/// Formats `value` with an SI suffix, as in `41k` or `1M`.
pub fn format_compact_number(value: f64) -> String {
    format_scaled_value(value, &["", "k", "M", "G", "T"])
}

/// Formats `duration_ms` in a suitable unit, as in `10 µs`.
pub fn format_duration(duration_ms: f64) -> String {
    format_scaled_value(duration_ms * 1e6, &[" ns", " µs", " ms", " s"])
}

/// Formats the per-second `value` with an SI prefix on `unit`, as in `2.9 TB/s`.
pub fn format_rate(value: f64, unit: &str) -> String {
    format_scaled_value(value, &[" ", " k", " M", " G", " T", " P"]) + unit
}

/// Formats the byte count `value` with a binary prefix, as in `128 MiB`.
pub fn format_bytes(value: u64) -> String {
    let unit_index = (value.max(1).ilog2() / 10).min(4);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][unit_index as usize];
    format!("{} {unit}", format_number(value as f64 / (1u64 << (10 * unit_index)) as f64))
}

/// Formats `value` as a factor, as in `3.2×`.
pub fn format_ratio(value: f64) -> String {
    let rounded = if value >= 10.0 {
        value.round()
    } else if value >= 1.5 {
        (value * 10.0).round() / 10.0
    } else {
        value
    };
    format!("{}×", format_number(rounded))
}

/// Formats `fraction` as a percentage, as in `97%`.
pub fn format_percent(fraction: f64) -> String {
    if fraction > 0.0 && fraction < 0.005 { "<1%".to_owned() } else { format!("{:.0}%", fraction * 100.0) }
}

/// Returns `text` with its first character in uppercase.
pub fn capitalize_first_letter(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Converts `duration` to milliseconds, the time unit used throughout gpulab.
pub fn to_millis(duration: std::time::Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
