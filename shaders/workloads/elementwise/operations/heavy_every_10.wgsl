fn map_value(x: u32, i: u32) -> u32 {
    if i % 10 == 0 { return mix_bits(x, i); }
    return x;
}
