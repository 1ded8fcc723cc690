// Write your kernel here. Arrays that it loads are inputs,
// and arrays that it stores are outputs. gpulab launches
// one thread per element, unless you add a launch script,
// as the built-in kernels do.

override WG: u32 = 64;

// With several passes, `round` is the pass index from 0,
// and each pass reads the previous one's output.
struct Params { n: u32, round: u32 }

@group(0) @binding(0)
var<uniform> params: Params;
@group(0) @binding(1)
var<storage, read> input: array<u32>;
@group(0) @binding(2)
var<storage, read_write> output: array<u32>;

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i >= params.n { return; }
    output[i] = input[i] * 2;
}
