// Launch script for copies of 0.1.0's floyd/blocked.
/* launch
let tiles = groups(n, TILE);
let paths = buffer(tiles * tiles * TILE * QUADS);
dispatch("pad", [tiles, 4 * tiles], #{ paths, plain: input, tiles });
for k in 0..tiles {
    let values = #{ paths, k, tiles };
    dispatch("pivot", 1, values);
    dispatch("pivot_lines", [tiles - 1, 2], values);
    dispatch("rest", [tiles - 1, tiles - 1], values);
}
dispatch("crop", [groups(n, TILE), groups(n, 16)], #{ paths, plain: output, tiles });
*/
