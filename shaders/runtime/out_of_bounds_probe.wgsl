// Writes out of bounds on a buffer with no redzone, to
// detect how the driver handles out-of-bounds writes.

/* launch
clear(output);
dispatch("main", 1);
*/

struct Params { n: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) t: u32) {
    output[params.n + t] = t + 1;
}
