//! Size ranges of workloads.

use super::Extent;

/// The kind of array that a problem's size describes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProblemShape {
    Vector,
    /// A square matrix, whose size is its width.
    Matrix,
    Image,
}

/// A workload's range of sizes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SizeRange {
    pub shape: ProblemShape,
    pub default_size: Extent,
    /// `min_length` and `max_length` bound the slider and sweeps, as a vector length or a matrix or image width. Text
    /// input accepts sizes outside these bounds.
    pub min_length: u32,
    pub max_length: u32,
    /// Upper limit on `Extent::get_area`, in the unit of [`SizeRange::get_unit_name`].
    pub max_area: u64,
}

impl SizeRange {
    /// The default range for vectors.
    pub const VECTOR: Self = Self {
        shape: ProblemShape::Vector,
        default_size: Extent::new_1d(1_000_003),
        min_length: 1000,
        max_length: 64_000_000,
        max_area: 1 << 30,
    };

    /// The default range for images.
    pub const IMAGE: Self = Self {
        shape: ProblemShape::Image,
        default_size: Extent::new_2d(993, 745),
        min_length: 64,
        max_length: 4096,
        max_area: 250_000_000,
    };

    /// The range for a custom kernel on square arrays. `default_size` is small enough for a matmul on a software
    /// adapter.
    pub const SQUARE: Self = Self { default_size: Extent::new_2d(251, 251), ..Self::IMAGE };

    /// Creates a range of square matrices with widths up to `max_length`.
    pub const fn new_matrix(default_length: u32, max_length: u32) -> Self {
        Self {
            shape: ProblemShape::Matrix,
            default_size: Extent::new_1d(default_length),
            min_length: 16,
            max_length,
            max_area: 1 << 14,
        }
    }

    /// Returns the plural noun for the unit of a size.
    pub fn get_unit_name(&self) -> &'static str {
        match self.shape {
            ProblemShape::Vector => "elements",
            ProblemShape::Matrix => "rows",
            ProblemShape::Image => "pixels",
        }
    }

    /// Returns the extent whose length or width is `length`.
    pub fn make_extent(&self, length: u32) -> Extent {
        match self.shape {
            ProblemShape::Image if self.default_size.is_square() => Extent::new_2d(length, length),
            ProblemShape::Image => Extent::new_2d(length, (length / 4 * 3).max(1)),
            _ => Extent::new_1d(length),
        }
    }

    /// Returns the slider size near `length`. Its length is prime, so that every workgroup size leaves excess threads.
    pub fn round_to_prime_size(&self, length: f64) -> Extent {
        let granularity = 10f64.powf((length.log10().floor() - 1.0).max(0.0));
        let rounded = ((length / granularity).round() * granularity).max(2.0) as u32;
        let is_prime = |n: &u32| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
        self.clamp_size(self.make_extent((rounded..=u32::MAX).find(is_prime).unwrap_or(rounded)))
    }

    /// Returns `size`, or the extent of `max_length` if `size` exceeds `max_area`.
    pub fn clamp_size(&self, size: Extent) -> Extent {
        if size.get_area() <= self.max_area { size } else { self.make_extent(self.max_length) }
    }

    /// Lists the sizes of a sweep, each with about twice the elements of the previous one.
    pub fn list_sweep_sizes(&self) -> Vec<Extent> {
        let factor = if self.shape == ProblemShape::Vector { 2.0 } else { std::f64::consts::SQRT_2 };
        let lengths = std::iter::successors(Some(f64::from(self.min_length)), |length| Some(length * factor));
        let mut sizes: Vec<_> = lengths
            .take_while(|length| *length < 1.1 * f64::from(self.max_length))
            .map(|length| self.round_to_prime_size(length))
            .collect();
        sizes.dedup();
        sizes
    }
}
