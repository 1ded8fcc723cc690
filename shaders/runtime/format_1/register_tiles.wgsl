// Launch script for copies of 0.1.0's matmul/register-tiles.
/* launch
set_override("WG", 256);
let tiles = groups(n, TILE);
let depth = DEPTH * ceil_div(n, DEPTH);
let a_panels = buffer(tiles * QUADS * depth);
let b_panels = buffer(tiles * QUADS * depth);
let slabs = [depth / DEPTH, tiles];
dispatch("pack", slabs, #{ operand: a, panels: a_panels, depth, k_stride: 1, across_stride: n });
dispatch("pack", slabs, #{ operand: b, panels: b_panels, depth, k_stride: n, across_stride: 1 });
dispatch("main", [tiles, tiles], #{ a_panels, b_panels, depth });
*/
