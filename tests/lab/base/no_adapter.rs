//! Tests the parsing of extents and the formatting of units.

use gpulab::base::{Extent, units};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn extent_round_trips_through_text_and_json(x in 1u32.., y in proptest::option::of(1u32..)) {
        let size = Extent { x, y };
        prop_assert_eq!(size.to_string().parse::<Extent>().unwrap(), size);
        prop_assert_eq!(serde_json::from_str::<Extent>(&serde_json::to_string(&size).unwrap()).unwrap(), size);
    }

    #[test]
    fn size_suffixes_parse_as_decimal_or_binary(n in 1u32..4000) {
        for (suffix, scale) in [("k", 1000), ("K", 1000), ("M", 1_000_000), ("Ki", 1 << 10), ("Mi", 1 << 20)] {
            prop_assert_eq!(format!("{n}{suffix}").parse::<Extent>().unwrap().x, n * scale);
        }
    }

    #[test]
    fn parsed_extent_is_never_empty(text in "[-0-9.eEkKmMiIxX× _naf]{0,9}|\\PC*") {
        prop_assert!(text.parse::<Extent>().map_or_else(|error| error.to_string().contains(&text), |size| size.get_area() > 0));
    }
}

#[test]
fn formats_times_counts_bytes_and_rates() {
    assert_eq!([0.01, 0.9996, 1234.0].map(units::format_duration), ["10 µs", "1 ms", "1.23 s"]);
    assert_eq!([1e6, 41_000.0].map(units::format_compact_number), ["1M", "41k"]);
    assert_eq!(
        (units::format_count(1_000_003u32), units::format_bytes(128 << 20), units::format_rate(2.9e12, "B/s")),
        ("1,000,003".into(), "128 MiB".into(), "2.9 TB/s".into())
    );
}
