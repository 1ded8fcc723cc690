//! Axis ranges, scales and tick placement.

/// A plot axis: its label, coordinate range and ticks.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub label: String,
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
    /// Whether grid lines are drawn at `ticks`.
    pub has_grid_lines: bool,
}

impl Default for Axis {
    fn default() -> Self {
        Self { label: String::new(), range: [0.0, 1.0], ticks: Vec::new(), has_grid_lines: false }
    }
}

/// How values are spaced along an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AxisScale {
    Linear,
    /// Logarithmic, with ticks at powers of ten.
    Log10,
    /// Logarithmic, with ticks at powers of two.
    Log2,
}

const MAX_TICK_COUNT: f64 = 8.0;

impl AxisScale {
    /// Maps `value` to an axis coordinate. The floor of 1e-9 is below any real measurement, and only keeps values from
    /// a corrupt file finite.
    pub fn to_coordinate(self, value: f64) -> f64 {
        if self == Self::Linear { value } else { value.max(1e-9).log10() }
    }

    /// Builds an axis whose range contains `values`, with a margin. `format_tick` formats the tick labels.
    pub fn build_axis(
        self,
        label: &str,
        values: impl IntoIterator<Item = f64>,
        format_tick: impl Fn(f64) -> String,
    ) -> Axis {
        let coordinates =
            values.into_iter().map(|value| self.to_coordinate(value)).filter(|coordinate| coordinate.is_finite());
        let Some([low, high]) =
            coordinates.map(|coordinate| [coordinate; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        else {
            return Axis { label: label.to_owned(), ..Axis::default() };
        };
        let min_span = if self == Self::Linear { if high > low { 0.0 } else { 1.0 } } else { 0.7 };
        let margin = (0.04 * (high - low)).max((min_span - (high - low)) / 2.0);
        let range = [low - margin, high + margin];
        let ticks = self.compute_ticks(range).into_iter().map(|value| (self.to_coordinate(value), format_tick(value)));
        Axis {
            label: label.to_owned(),
            range,
            ticks: ticks.filter(|(coordinate, _)| (range[0]..=range[1]).contains(coordinate)).collect(),
            has_grid_lines: true,
        }
    }

    fn compute_ticks(self, [low, high]: [f64; 2]) -> Vec<f64> {
        let iter_multiples = |step: f64| {
            ((low / step).floor() as i32..=(high / step).ceil() as i32).map(move |count| f64::from(count) * step)
        };
        let iter_powers = |base: f64| {
            let step = base.log10() * ((high - low) / base.log10() / MAX_TICK_COUNT).ceil();
            iter_multiples(step).map(move |coordinate| base.powf((coordinate / base.log10()).round()))
        };
        match self {
            Self::Linear => {
                let min_step = (high - low) / MAX_TICK_COUNT;
                let unit = 10f64.powf(min_step.log10().floor());
                let step = [unit, 2.0 * unit, 5.0 * unit].into_iter().find(|step| *step >= min_step);
                iter_multiples(step.unwrap_or(10.0 * unit)).collect()
            }
            Self::Log10 if high - low < 1.3 => {
                iter_powers(10.0).flat_map(|power| [power, 2.0 * power, 5.0 * power]).collect()
            }
            Self::Log10 if high - low < 2.4 => iter_powers(10.0).flat_map(|power| [power, 3.0 * power]).collect(),
            Self::Log10 => iter_powers(10.0).collect(),
            Self::Log2 => iter_powers(2.0).collect(),
        }
    }
}

impl Axis {
    /// Creates a categorical axis with one tick for each of `names`, at coordinates 0, 1, 2 and so on.
    pub fn from_categories(label: &str, names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        Self { label: label.to_owned(), range: [-0.5, ticks.len().max(1) as f64 - 0.5], ticks, has_grid_lines: false }
    }

    /// Returns the coordinate at `fraction` of `range`.
    pub fn interpolate_range(&self, fraction: f64) -> f64 {
        self.range[0] + fraction * self.get_span()
    }

    /// Returns the length of `range`.
    pub fn get_span(&self) -> f64 {
        self.range[1] - self.range[0]
    }
}
