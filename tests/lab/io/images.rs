//! Tests image decoding and encoding through `gpulab blur`.

use image::{ImageEncoder, Rgba, RgbaImage};

use crate::support::*;

fn create_test_image(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| Rgba([(x * 7) as u8, (y * 13) as u8, (x ^ y) as u8, 255]))
}

fn blur_image(directory: &TestDirectory, input: &str, options: &str) -> RgbaImage {
    directory.run_gpulab(&format!("blur {input} out.png --force {options}")).assert_exit_code(0);
    image::open(directory.join_path("out.png")).unwrap().into_rgba8()
}

fn encode_jpeg(
    source_image: &RgbaImage,
    configure_encoder: impl FnOnce(&mut image::codecs::jpeg::JpegEncoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut bytes);
    configure_encoder(&mut encoder);
    encoder.encode_image(&image::DynamicImage::from(source_image.clone()).into_rgb8()).unwrap();
    bytes
}

#[test]
fn sigma_zero_preserves_pixels_in_every_format_and_variant() {
    let directory = TestDirectory::new();
    let mut source_image = create_test_image(37, 21);
    source_image.pixels_mut().zip(0u32..).for_each(|(pixel, index)| pixel.0[3] = index as u8);
    for (extension, options) in [
        ("png", "--variant window"),
        ("webp", "--variant separable --linear"),
        ("tiff", "--variant tiles"),
        ("bmp", "--variant cpu-parallel"),
    ] {
        source_image.save(directory.join_path(&format!("in.{extension}"))).unwrap();
        // Use a misleading extension: the format must be detected from the contents.
        std::fs::rename(directory.join_path(&format!("in.{extension}")), directory.join_path("in.JPG")).unwrap();
        assert!(blur_image(&directory, "in.JPG", &format!("--sigma 0 {options}")) == source_image, "{extension}");
    }
}

#[test]
fn transparent_pixels_do_not_bleed_and_jpeg_composites_on_white() {
    let directory = TestDirectory::new();
    RgbaImage::from_fn(64, 16, |x, _| Rgba(if x < 32 { [0, 0, 255, 255] } else { [255, 0, 0, 0] }))
        .save(directory.join_path("in.png"))
        .unwrap();
    let result = blur_image(&directory, "in.png", "--sigma 4");
    assert!(result.pixels().filter(|pixel| pixel[3] > 0).all(|pixel| pixel.0[..3] == [0, 0, 255]));
    assert!((100..156).contains(&result[(32, 8)][3]));
    directory.run_gpulab("blur in.png out.jpg").assert_exit_code(0);
    assert!(
        image::open(directory.join_path("out.jpg")).unwrap().into_rgb8()[(60, 8)].0.iter().all(|level| *level > 250)
    );
}

#[test]
fn blur_applies_exif_orientation_and_preserves_icc_profile() {
    let directory = TestDirectory::new();
    let exif_rotate_90 = [&b"II*\0\x08\0\0\0\x01\0"[..], &[0x12, 0x01, 3, 0, 1, 0, 0, 0, 6, 0, 0, 0], &[0; 4]].concat();
    let profile = [&[1; 16][..], b"RGB ", &[2; 108]].concat();
    let half_black_image = RgbaImage::from_fn(48, 16, |x, _| Rgba([if x < 24 { 0 } else { 255 }; 4]));
    directory.write_file(
        "in.jpg",
        encode_jpeg(&half_black_image, |encoder| {
            encoder.set_exif_metadata(exif_rotate_90.clone()).and(encoder.set_icc_profile(profile.clone())).unwrap()
        }),
    );
    let result = blur_image(&directory, "in.jpg", "--sigma 1");
    assert!(result.dimensions() == (16, 48) && result[(8, 4)][0] < 10 && result[(8, 44)][0] > 245);
    let mut webp = Vec::new();
    let mut encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
    encoder.set_exif_metadata([b"Exif\0\0", &exif_rotate_90[..]].concat()).unwrap();
    encoder.write_image(&half_black_image, 48, 16, image::ExtendedColorType::Rgba8).unwrap();
    directory.write_file("in.webp", webp);
    assert_eq!(blur_image(&directory, "in.webp", "").dimensions(), (16, 48));
    for name in ["p.png", "p.jpg", "p.webp", "p.tiff"] {
        directory.run_gpulab(&format!("blur in.jpg {name}")).assert_exit_code(0);
        assert_eq!(
            gpulab::io::images::Image::from_path(&directory.join_path(name)).unwrap().icc_profile.as_ref(),
            Some(&profile),
            "{name}"
        );
    }
}

#[test]
fn undecodable_image_is_rejected_without_writing_output() {
    let directory = TestDirectory::new();
    let jpeg_bytes = encode_jpeg(&create_test_image(200, 200), |_| {});
    create_test_image(200, 200).save(directory.join_path("whole.png")).unwrap();
    let png = std::fs::read(directory.join_path("whole.png")).unwrap();
    // A BMP header that declares 20,000 × 20,000 pixels, with no pixel data.
    let header_words = [54, 0, 54, 40, 20_000, 20_000, 1 | 24 << 16, 0, 0, 0, 0, 0, 0u32];
    let oversized_bmp = [b"BM", bytemuck::cast_slice::<u32, u8>(&header_words)].concat();
    for (bytes, expected_text) in [
        (&[][..], "empty"),
        (&jpeg_bytes[..jpeg_bytes.len() / 2], "truncated"),
        (&jpeg_bytes[..jpeg_bytes.len() - 40], "truncated"),
        (&png[..png.len() / 2], "truncated"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (b"\0\0\0\x20ftypavif\0\0\0\0avifmif1", "AVIF"),
        (&oversized_bmp, "250 megapixels"),
    ] {
        directory.write_file("in.jpg", bytes);
        directory.run_gpulab("blur in.jpg out.png").assert_error(expected_text);
        assert!(!directory.join_path("out.png").exists());
    }
}

#[test]
fn unguarded_blur_still_writes_image() {
    let directory = TestDirectory::new();
    create_test_image(100, 75).save(directory.join_path("in.png")).unwrap();
    directory.run_gpulab("blur in.png out.png --no-guard").assert_exit_code(1);
    assert_eq!(image::image_dimensions(directory.join_path("out.png")).unwrap(), (100, 75));
}

#[test]
fn padding_between_jpeg_segments_is_ignored() {
    let directory = TestDirectory::new();
    let unpadded_jpeg = encode_jpeg(&create_test_image(40, 30), |_| {});
    let table_offset = unpadded_jpeg.windows(2).position(|marker| marker == [0xff, 0xdb]).unwrap();
    directory.write_file("clean.jpg", &unpadded_jpeg);
    directory
        .write_file("padded.jpg", [&unpadded_jpeg[..table_offset], &[0; 9], &unpadded_jpeg[table_offset..]].concat());
    assert!(blur_image(&directory, "padded.jpg", "") == blur_image(&directory, "clean.jpg", ""));
}

#[test]
fn tiff_subformats_are_decoded_or_reported_as_unsupported() {
    use tiff::encoder::{TiffEncoder, colortype};
    use tiff::tags::Tag;
    let directory = TestDirectory::new();
    let create_file = |name| std::fs::File::create(directory.join_path(name)).unwrap();

    let mut encoder = TiffEncoder::new(create_file("premultiplied.tif")).unwrap();
    let mut image = encoder.new_image::<colortype::RGBA8>(2, 2).unwrap();
    image.encoder().write_tag(Tag::ExtraSamples, 1u16).unwrap();
    image.write_data(&[50, 25, 10, 64].repeat(4)).unwrap();
    assert_eq!(blur_image(&directory, "premultiplied.tif", "")[(0, 0)].0, [199, 99, 39, 64]);

    TiffEncoder::new_big(create_file("big.tif")).unwrap().write_image::<colortype::RGB8>(2, 2, &[9; 12]).unwrap();
    assert_eq!(blur_image(&directory, "big.tif", "")[(1, 1)].0, [9, 9, 9, 255]);

    TiffEncoder::new(create_file("deep.tif")).unwrap().write_image::<colortype::Gray64>(2, 2, &[9; 4]).unwrap();
    directory.run_gpulab("blur deep.tif new.png").assert_error("this kind of TIFF is not supported: export it as PNG");
}
