fn map_vector(x: vec4u, i: u32) -> vec4u {
    return vec4(
        map_value(x[0], i),
        map_value(x[1], i + 1),
        map_value(x[2], i + 2),
        map_value(x[3], i + 3),
    );
}
