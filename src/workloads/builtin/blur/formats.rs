//! Intermediate pixel formats of the CPU blur.

use std::sync::LazyLock;

/// Number of channel values accumulated together in SIMD registers.
pub const LANES: usize = 128;

pub trait PixelFormat {
    type Channel: Copy + Default + Send + Sync;
    type Weight: Sync;

    fn decode_pixel(pixel: u32) -> [Self::Channel; 4];
    fn encode_pixel(channels: [Self::Channel; 4]) -> u32;
    /// Converts `weight`, which must be at most 0.5.
    fn convert_weight(weight: f32) -> Self::Weight;
    /// Returns the initial value of a sum of `term_count` terms.
    fn get_initial_sum(term_count: usize) -> Self::Channel;
    /// Returns `sum + weight · (near + far)`.
    fn accumulate_weighted_pair(
        sum: Self::Channel,
        weight: &Self::Weight,
        lane: usize,
        near: Self::Channel,
        far: Self::Channel,
    ) -> Self::Channel;
}

/// f32 channels with premultiplied alpha, as in the GPU kernels.
pub struct FloatFormat<const LINEAR: bool>;

/// Keeps alpha above zero, so that premultiplication is invertible.
const MIN_ALPHA: f32 = 1e-9;

static SRGB_TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| match level as f32 / 255.0 {
        srgb if srgb <= 0.04045 => srgb / 12.92,
        srgb => ((srgb + 0.055) / 1.055).powf(2.4),
    })
});

impl<const LINEAR: bool> PixelFormat for FloatFormat<LINEAR> {
    type Channel = f32;
    type Weight = f32;

    #[inline(always)]
    fn decode_pixel(pixel: u32) -> [f32; 4] {
        let level = |shift: u32| ((pixel >> shift) & 255).cast_signed() as f32 * (1.0 / 255.0);
        let color =
            |shift: u32| if LINEAR { SRGB_TO_LINEAR[usize::from((pixel >> shift) as u8)] } else { level(shift) };
        let alpha = level(24) + MIN_ALPHA;
        [color(0) * alpha, color(8) * alpha, color(16) * alpha, alpha]
    }

    #[inline(always)]
    fn encode_pixel([red, green, blue, alpha]: [f32; 4]) -> u32 {
        // Adding 2²³ leaves the rounded value in the low bits. Unlike a cast, this vectorizes.
        let level = |value: f32| (value * 255.0 + (1 << 23) as f32).to_bits() & 255;
        let inverse_alpha = 1.0 / alpha;
        let color = |premultiplied: f32| match premultiplied * inverse_alpha {
            srgb if !LINEAR => level(srgb),
            linear if linear <= 0.003_130_8 => level(linear * 12.92),
            linear => level(1.055 * linear.powf(1.0 / 2.4) - 0.055),
        };
        color(red) | color(green) << 8 | color(blue) << 16 | level(alpha) << 24
    }

    fn convert_weight(weight: f32) -> f32 {
        weight
    }

    fn get_initial_sum(_: usize) -> f32 {
        0.0
    }

    #[inline(always)]
    fn accumulate_weighted_pair(sum: f32, weight: &f32, _: usize, near: f32, far: f32) -> f32 {
        sum + weight * (near + far)
    }
}

/// u16 channels with seven fractional bits, so that twice as many fit in a register. Alpha is ignored.
pub struct FixedPointFormat;

impl PixelFormat for FixedPointFormat {
    type Channel = u16;
    /// One copy per lane. With a scalar weight, the compiler widens the product to 32 bits.
    type Weight = [u16; LANES];

    #[inline(always)]
    fn decode_pixel(pixel: u32) -> [u16; 4] {
        let pairs = (u64::from(pixel) | u64::from(pixel) << 16) & 0x0000_ffff_0000_ffff;
        bytemuck::cast(((pairs | pairs << 8) & 0x00ff_00ff_00ff_00ff) << 7)
    }

    #[inline(always)]
    fn encode_pixel(channels: [u16; 4]) -> u32 {
        let levels = ((bytemuck::cast::<_, u64>(channels) + 0x0040_0040_0040_0040) >> 7) & 0x00ff_00ff_00ff_00ff;
        let pairs = (levels | levels >> 8) & 0x0000_ffff_0000_ffff;
        (pairs | pairs >> 16) as u32
    }

    fn convert_weight(weight: f32) -> Self::Weight {
        [(weight * 65_536.0).round() as u16; LANES]
    }

    /// Compensates for truncation, which loses half a unit per term on average.
    fn get_initial_sum(term_count: usize) -> u16 {
        term_count as u16 / 2
    }

    #[inline(always)]
    fn accumulate_weighted_pair(sum: u16, weight: &Self::Weight, lane: usize, near: u16, far: u16) -> u16 {
        sum.wrapping_add(((u32::from(near.wrapping_add(far)) * u32::from(weight[lane])) >> 16) as u16)
    }
}
