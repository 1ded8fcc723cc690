alias T = u32;
struct Params {
    n: u32, pairs: u32,
    // The length of the sorted runs in `input`.
    run: u32,
    // The range of each pair's outputs to write.
    begin: u32, end: u32,
}

@group(0) @binding(3)
var<storage, read_write> cursors: array<u32>;
