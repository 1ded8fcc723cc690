// Reports the subgroup size, because the adapter's
// properties may give only a range.

/* launch
dispatch("main", 1);
*/

@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(64)
fn main(
    @builtin(local_invocation_index) t: u32,
    @builtin(subgroup_size) width: u32,
) {
    output[t] = width;
}
