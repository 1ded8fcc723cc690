// The access patterns of patterns.cu, one per line.

@group(0) @binding(1) var<storage, read> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

var<workgroup> tile32: array<array<u32, 32>, 32>;
var<workgroup> tile33: array<array<u32, 33>, 32>;
var<workgroup> tile34: array<array<u32, 34>, 32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {
    var sum = input[t];
    sum += input[t + 1];
    sum += input[t * 2];
    sum += input[t * 32];
    sum += tile32[t % 32][0];
    sum += tile33[t % 32][0];
    sum += tile34[t % 32][0];
    sum += tile32[0][0];
    for (var k = 0u; k < 32; k++) { if t % 32 == k { sum += input[t]; } }
    for (var k = 0u; k < t % 4; k++) { sum += input[64 * k + t]; }
    for (var k = 0u; k < 8; k++) { if t % 32 >= 4 * k { sum += input[64 * k + t]; } }
    for (var k = 0u; k < 4; k++) { if t % 4 != k { continue; } sum += input[32 * t + k]; }
    output[id.x] = sum;
}
