//! Tests parsing of array files.

use std::io::Write;

use crate::support::*;

fn encode_npz(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn reads_numpy_dtypes_orders_and_archives() {
    let directory = create_custom_kernel_directory(&format!("{BOUNDS_GUARD} output[id.x] = input[id.x];"));
    let sequence = vec![0, 1, 2, 3, 4, 5];
    for (name, bytes, expected) in [
        ("fortran.npy", encode_shaped_npy(&[2, 3], npyz::Order::Fortran, [0i64, 3, 1, 4, 2, 5].into_iter()), &sequence),
        ("bytes.npy", encode_npy(0..6u8), &sequence),
        ("shorts.npy", encode_npy(0..6i16), &sequence),
        ("halves.npy", encode_npy((0..6u8).map(npyz::half::f16::from)), &sequence),
        ("mask.npy", encode_npy([true, false].into_iter()), &vec![1, 0]),
        ("bundle.npz", encode_npz(&[("x", encode_npy(0..6i32))]), &sequence),
    ] {
        directory.write_file(name, bytes);
        directory.run_gpulab(&format!("run custom --kernel k.wgsl --input {name} --dump d")).assert_exit_code(0);
        assert_eq!(&directory.read_array::<u32>("d/custom.npy"), expected, "{name}");
    }
    directory.write_file("two.npz", encode_npz(&[("p", encode_npy(0..6i32)), ("q", encode_npy(0..6i32))]));
    directory.run_gpulab("run custom --kernel k.wgsl --input two.npz").assert_error("p, q");
}
