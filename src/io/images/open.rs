//! Decodes image files, applying EXIF orientation and converting to straight alpha.

use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use rayon::prelude::*;
use tiff::tags::{ExtraSamples, Tag};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use super::Image;
use crate::base::sizes::SizeRange;
use crate::base::{Extent, Result, units};
use crate::io::files::{self, make_file_error};

const SUPPORTED_FORMATS: &str = "PNG, JPEG, WebP, GIF, BMP or TIFF";

impl Image {
    /// Decodes the image file at `path`.
    pub fn from_path(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path).map_err(|cause| make_file_error("open", path, cause))?;
        Self::from_reader(BufReader::new(file), path)
    }

    pub(super) fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        Self::from_reader(Cursor::new(bytes), path)
    }

    fn from_reader(mut file: impl BufRead + Seek, path: &Path) -> Result<Self> {
        let open_error = |cause: String| make_file_error("open", path, cause);
        let corrupt_error = |cause: &dyn std::fmt::Display| {
            open_error(format!("it is corrupt or truncated ({}): copy or export it again", cause.to_string().trim()))
        };
        let format =
            detect_format(file.fill_buf().map_err(|cause| open_error(cause.to_string()))?).map_err(open_error)?;

        let decode_error = |cause: ImageError| match cause {
            ImageError::Unsupported(_) => {
                let name = format!("{format:?}").to_uppercase();
                open_error(format!(
                    "this kind of {name} is not supported: export it as PNG or JPEG from a photo viewer"
                ))
            }
            cause => corrupt_error(&cause),
        };

        let tiff = if format == ImageFormat::Tiff { TiffTags::from_reader(&mut file) } else { TiffTags::default() };
        file.rewind().map_err(|cause| open_error(cause.to_string()))?;
        let mut reader = ImageReader::with_format(&mut file, format);
        // Disable the decoder's allocation limits. The pixel count is checked below instead.
        reader.no_limits();
        let mut decoder = reader.into_decoder().map_err(decode_error)?;
        let ((width, height), max_pixels) = (decoder.dimensions(), SizeRange::IMAGE.max_area);
        if !(1..=max_pixels).contains(&Extent::new_2d(width, height).get_area()) {
            let max_pixels = units::format_count(max_pixels / 1_000_000);
            return Err(open_error(format!(
                "it is {width} × {height}, and the limit is {max_pixels} megapixels: scale it down"
            )));
        }
        // Many WebP files have the JPEG `Exif` prefix before their EXIF data, which the `image` crate does not handle.
        let exif = decoder.exif_metadata().ok().flatten().unwrap_or_default();
        let prefixed_orientation = exif.strip_prefix(b"Exif\0\0").and_then(Orientation::from_exif_chunk);
        let orientation =
            prefixed_orientation.or_else(|| decoder.orientation().ok()).unwrap_or(Orientation::NoTransforms);
        // A grayscale or CMYK profile would be invalid for the decoded RGB pixels.
        let icc_profile = tiff
            .icc_profile
            .or_else(|| decoder.icc_profile().ok()?)
            .filter(|icc_profile| icc_profile.get(16..20) == Some(b"RGB "));

        let mut image = if format == ImageFormat::Jpeg {
            drop(decoder);
            decode_jpeg_strictly(file, width, height).map_err(|cause| corrupt_error(&cause))?
        } else {
            DynamicImage::from_decoder(decoder).map_err(decode_error)?
        };
        if tiff.is_premultiplied {
            image = unpremultiply_alpha(image);
        }
        image.apply_orientation(orientation);
        let size = Extent::new_2d(image.width(), image.height());
        let pixels: Vec<u32> = match image {
            DynamicImage::ImageRgb8(rgb) => {
                rgb.as_chunks().0.par_iter().map(|[r, g, b]| u32::from_le_bytes([*r, *g, *b, 255])).collect()
            }
            other => other.into_rgba8().as_chunks().0.par_iter().map(|rgba| u32::from_le_bytes(*rgba)).collect(),
        };
        Ok(Self { name: files::get_file_name(path), size, pixels: pixels.into(), icc_profile })
    }
}

/// TIFF metadata that the `image` crate does not expose.
#[derive(Default)]
struct TiffTags {
    /// Read directly because, once limits are set, the `image` crate drops a profile that is large relative to the
    /// pixel data.
    icc_profile: Option<Vec<u8>>,
    is_premultiplied: bool,
}

impl TiffTags {
    /// Reads the tags from `file`. Returns the defaults if it is unreadable; the decoder reports that error later.
    fn from_reader(file: impl Read + Seek) -> Self {
        let Ok(mut decoder) = tiff::decoder::Decoder::new(file) else { return Self::default() };
        let extra_samples = decoder.get_tag_u16_vec(Tag::ExtraSamples).unwrap_or_default();
        Self {
            icc_profile: decoder.get_tag_u8_vec(Tag::IccProfile).ok(),
            is_premultiplied: extra_samples.first() == Some(&ExtraSamples::AssociatedAlpha.to_u16()),
        }
    }
}

/// Divides each color channel by alpha at 16-bit precision, then converts to 8 bits.
fn unpremultiply_alpha(image: DynamicImage) -> DynamicImage {
    let rgba16 = image.into_rgba16();
    let unpremultiply = |x, y| {
        let [red, green, blue, alpha] = rgba16[(x, y)].0.map(u32::from);
        let divide_by_alpha = |level: u32| (level * 255 / alpha.max(1)).min(255) as u8;
        image::Rgba([divide_by_alpha(red), divide_by_alpha(green), divide_by_alpha(blue), (alpha >> 8) as u8])
    };
    image::RgbaImage::from_fn(rgba16.width(), rgba16.height(), unpremultiply).into()
}

/// Detects the format from the `header` bytes, because file extensions are unreliable.
fn detect_format(header: &[u8]) -> std::result::Result<ImageFormat, String> {
    let unsupported_error = |name: &str| {
        Err(format!("it is {name}, which gpulab cannot read: export it as JPEG or PNG from a photo viewer"))
    };
    match (image::guess_format(header), header.get(4..11)) {
        (Ok(ImageFormat::Avif), _) | (_, Some(b"ftypavi")) => unsupported_error("AVIF"),
        (_, Some(b"ftyphei" | b"ftyphev" | b"ftypmif" | b"ftypmsf")) => unsupported_error("HEIC"),
        (Ok(format), _) if format.reading_enabled() => Ok(format),
        // BigTIFF, which the `image` crate decodes but does not detect.
        _ if header.starts_with(b"II+\0") || header.starts_with(b"MM\0+") => Ok(ImageFormat::Tiff),
        _ if header.is_empty() => Err("it is empty".to_owned()),
        _ => Err(format!("it is not an image that gpulab can read: give a {SUPPORTED_FORMATS} file")),
    }
}

/// Decodes a JPEG with `zune_jpeg` in strict mode, which reports truncation. The `image` crate silently fills a
/// truncated JPEG with gray.
fn decode_jpeg_strictly(
    mut file: impl Read + Seek,
    width: u32,
    height: u32,
) -> std::result::Result<DynamicImage, Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(width as usize)
        .set_max_height(height as usize)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder =
        zune_jpeg::JpegDecoder::new_with_options(zune_jpeg::zune_core::bytestream::ZCursor::new(&bytes), options);
    // Padding between headers is harmless, so strict mode applies only to the pixel data.
    decoder.decode_headers()?;
    decoder.set_options(options.set_strict_mode(true));
    let rgb = decoder.decode()?;
    Ok(image::RgbImage::from_raw(width, height, rgb).ok_or("too few pixels")?.into())
}
