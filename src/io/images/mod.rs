//! Image loading and saving. Images are RGBA8 with EXIF orientation applied and the ICC profile preserved.

mod open;
mod save;

use crate::base::SharedArray;
use crate::base::{Extent, Result};
pub use save::get_output_format;

/// A decoded RGBA8 image.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub name: String,
    pub size: Extent,
    /// One `u32` for each pixel, with red in the low byte and straight alpha.
    pub pixels: SharedArray,
    /// The embedded ICC profile, if its color space is RGB.
    pub icc_profile: Option<Vec<u8>>,
}

impl Image {
    /// Decodes the bundled sample image.
    pub fn load_sample_image() -> Result<Self> {
        Self::from_bytes(include_bytes!("../../../assets/raccoon.jpg"), "raccoon.jpg".as_ref())
    }
}
