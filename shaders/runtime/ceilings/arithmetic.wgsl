// Measures peak multiply-add throughput. Sixteen independent
// dependency chains saturate the arithmetic units.

const WG = 256u;
const ROUNDS = 256u;

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    let factor = vec4(scale);
    var a = vec4(0.1, 0.2, 0.3, 0.4) + f32(i % 7);
    var b = a + 1.0;
    var c = a + 2.0;
    var d = a + 3.0;
    for (var round = 0u; round < ROUNDS; round++) {
        for (var repeat = 0u; repeat < 8; repeat++) {
            a = fma(a, factor, factor);
            b = fma(b, factor, factor);
            c = fma(c, factor, factor);
            d = fma(d, factor, factor);
        }
    }
    output[i] = dot(a + b, c + d);
}

/* launch
dispatch("main", n / WG, #{ scale: 0.5 });
*/

@group(0) @binding(0)
var<uniform> scale: f32;
@group(0) @binding(1)
var<storage, read_write> output: array<f32>;
