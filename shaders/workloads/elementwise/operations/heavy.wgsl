fn map_value(x: u32, i: u32) -> u32 {
    return mix_bits(x, i);
}
