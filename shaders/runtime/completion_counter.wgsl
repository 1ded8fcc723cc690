// The last dispatch of a pass: if it ran, all earlier ones
// did. The increment is a large odd constant, so that stale
// memory is unlikely to equal the expected total.

@group(0) @binding(0) var<storage, read_write> total: u32;

@compute @workgroup_size(1)
fn main() {
    total += 0x9e3779b1;
}
