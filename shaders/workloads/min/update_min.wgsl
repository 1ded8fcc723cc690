const IDENTITY = 0xffffffffu;

// Most threads read a smaller global minimum and skip
// the atomic, which reduces contention.
fn update_min(value: u32) {
    if value < atomicLoad(&output[0]) {
        atomicMin(&output[0], value);
    }
}

@group(0) @binding(1)
var<storage, read> input: array<T>;
@group(0) @binding(2)
var<storage, read_write> output: array<atomic<u32>>;
