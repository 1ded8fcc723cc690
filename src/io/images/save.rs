//! Encodes images in the format that the file extension selects.

use std::io::Cursor;
use std::path::Path;

use image::codecs::{jpeg::JpegEncoder, png::PngEncoder, tiff::TiffEncoder, webp::WebPEncoder};
use image::{ExtendedColorType, ImageEncoder, ImageFormat, ImageResult};
use rayon::prelude::*;

use super::Image;
use crate::base::Result;
use crate::io::files::{self, make_file_error};

const JPEG_QUALITY: u8 = 95;

/// Returns the image format for the extension of `path`. Fails if that format cannot be written.
pub fn get_output_format(path: &Path) -> Result<ImageFormat> {
    let format = ImageFormat::from_path(path).ok().filter(ImageFormat::writing_enabled);
    format.ok_or_else(|| make_file_error("write", path, "end its name in .png, .jpg, .webp, .tiff, .bmp or .gif"))
}

impl Image {
    /// Writes `pixels` to `path`, using this image's size and ICC profile.
    pub fn save_pixels(&self, pixels: &[u32], path: &Path) -> Result<()> {
        let ([width, height], rgba) = (self.size.to_array(), bytemuck::cast_slice(pixels));
        let mut file = Cursor::new(Vec::new());
        let result = match get_output_format(path)? {
            ImageFormat::Jpeg => {
                let rgb: Vec<[u8; 3]> = pixels.par_iter().map(|pixel| flatten_alpha(*pixel)).collect();
                self.encode_image(
                    JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY),
                    rgb.as_flattened(),
                    ExtendedColorType::Rgb8,
                )
            }
            ImageFormat::Png => self.encode_image(PngEncoder::new(&mut file), rgba, ExtendedColorType::Rgba8),
            ImageFormat::WebP => {
                self.encode_image(WebPEncoder::new_lossless(&mut file), rgba, ExtendedColorType::Rgba8)
            }
            ImageFormat::Tiff => self.encode_image(TiffEncoder::new(&mut file), rgba, ExtendedColorType::Rgba8),
            other => image::write_buffer_with_format(&mut file, rgba, width, height, ExtendedColorType::Rgba8, other),
        };
        result.map_err(|cause| make_file_error("write", path, cause))?;
        files::write_file_atomically(path, file.into_inner())
    }

    /// Encodes `pixels`, which have this image's size, as a JPEG thumbnail for reports.
    pub fn encode_preview(&self, pixels: &[u32]) -> Result<Vec<u8>> {
        const MAX_PREVIEW_DIMENSION: u32 = 1200;
        let resize_error = |cause: &dyn std::fmt::Display| make_file_error("shrink", self.name.as_ref(), cause);
        let [width, height] = self.size.to_array();
        let rgb = pixels.par_iter().flat_map_iter(|pixel| flatten_alpha(*pixel)).collect();
        let image = image::RgbImage::from_raw(width, height, rgb).ok_or_else(|| resize_error(&"pixels are missing"))?;
        let dimension = MAX_PREVIEW_DIMENSION.min(width.max(height));
        let (thumbnail, mut file) = (image::DynamicImage::from(image).thumbnail(dimension, dimension), Vec::new());
        thumbnail
            .write_with_encoder(JpegEncoder::new_with_quality(&mut file, 88))
            .map_err(|cause| resize_error(&cause))?;
        Ok(file)
    }

    /// Encodes `bytes` with `encoder`, embedding the image's ICC profile if it has one.
    fn encode_image(
        &self,
        mut encoder: impl ImageEncoder,
        bytes: &[u8],
        color_type: ExtendedColorType,
    ) -> ImageResult<()> {
        if let Some(profile) = &self.icc_profile {
            encoder.set_icc_profile(profile.clone()).map_err(image::ImageError::Unsupported)?;
        }
        let [width, height] = self.size.to_array();
        encoder.write_image(bytes, width, height, color_type)
    }
}

/// Composites the RGBA `pixel` over a white background and returns its RGB channels.
fn flatten_alpha(pixel: u32) -> [u8; 3] {
    let [red, green, blue, alpha] = pixel.to_le_bytes().map(u32::from);
    [red, green, blue].map(|level| ((level * alpha + 255 * (255 - alpha) + 127) / 255) as u8)
}
