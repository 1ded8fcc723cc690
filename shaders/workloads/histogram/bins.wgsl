fn get_bin(x: u32) -> u32 { return x * params.bins / 10001; }

struct Params { n: u32, bins: u32 }

@group(0) @binding(1)
var<storage, read> input: array<T>;
@group(0) @binding(2)
var<storage, read_write> counts: array<Count>;
