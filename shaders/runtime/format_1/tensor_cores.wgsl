// Launch script for copies of 0.1.0's matmul/tensor-cores.
/* launch
if limits.tensor_subgroup != 32 {
    decline("this adapter has no 16×16 tensor cores on subgroups of 32: choose register-tiles");
}
set_override("WG", 128);
let tiles = groups(n, BLOCK);
let depth = tiles * BLOCK;
let a_blocks = buffer(depth * depth / 2);
let b_blocks = buffer(depth * depth / 2);
let padded = buffer(depth * depth);
let slabs = [depth / 16, tiles];
dispatch("pack", slabs, #{ operand: a, blocks: a_blocks, depth, k_stride: 1, across_stride: n });
dispatch("pack", slabs, #{ operand: b, blocks: b_blocks, depth, k_stride: n, across_stride: 1 });

// Over 1400 values of k the rounding error is about 5e-6, half the tolerance.
let stretch = 32 * ceil_div(ceil_div(depth, ceil_div(depth, 1400)), 32);
for begin in range(0, depth, stretch) {
    let end = min(depth, begin + stretch);
    dispatch("main", [tiles, tiles], #{ a_blocks, b_blocks, padded, depth, begin, end });
}
dispatch("crop", [groups(n, BLOCK), groups(n, 8)], #{ operand: padded, depth });
*/
