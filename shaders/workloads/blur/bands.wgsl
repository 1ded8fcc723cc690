/* launch
fn get_radius() { ceiling(3.0 * sigma).to_int() }

// Clamp sigma to avoid division by zero. At 0.01
// all weights but the centre's are already 0.
fn build_weights() {
    let gaussian = [];
    for x in -get_radius()..=get_radius() {
        gaussian.push(exp(-0.5 * (x / max(sigma, 0.01)) ** 2));
    }
    let sum = gaussian.reduce(|sum, weight| sum + weight, 0.0);
    let weights = gaussian.map(|weight| weight / sum);
    weights.pad(weights.len() + 16, 0.0);
    table(weights)
}

// Returns the row count of a band, including its halo.
// `pixel_bytes` is the largest buffer's bytes per pixel.
fn count_band_rows(pixel_bytes) {
    let max_pixels = min(limits.binding_bytes, 512 << 20) / pixel_bytes;
    let rows = min(height, (max_pixels - 512) / width - 16);
    if rows < height && rows <= 2 * get_radius() {
        decline(`rows of ${width} pixels with their halo do not fit this adapter's buffers: lower sigma, or turn the picture`);
    }
    rows
}

// Splits an image that exceeds one binding into bands. Each
// is blurred with a halo, and only its interior is stored.
fn dispatch_bands(rows, tile, entries, bindings) {
    let radius = get_radius();
    let inner_rows = if rows < height { rows - 2 * radius } else { rows };
    let band = #{ input: buffer(rows * width), output: buffer(rows * width), weights: build_weights() };
    for top in range(0, height, inner_rows) {
        let bottom = min(height, top + inner_rows);
        let start = max(0, top - radius);
        let end = min(height, bottom + radius);
        upload(input, (start * width)..(end * width), band.input);
        for entry in entries {
            let grid = [groups(width, tile[0]), groups(end - start, tile[1])];
            dispatch(entry, grid, band + bindings + #{ size: [width, end - start], radius });
        }
        download(output, (top * width)..(bottom * width), band.output, (top - start) * width);
    }
}
*/
