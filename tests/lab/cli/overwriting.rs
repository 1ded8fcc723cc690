//! Tests that no command overwrites an input file or saved results.

use crate::support::*;

#[test]
fn blur_overwrites_only_with_force_and_never_its_input() {
    let directory = TestDirectory::new();
    image::RgbImage::from_fn(9, 9, |x, _| [30 * x as u8; 3].into()).save(directory.join_path("a.png")).unwrap();
    std::fs::hard_link(directory.join_path("a.png"), directory.join_path("alias.png")).unwrap();
    directory.write_file("b.png", "another photo");
    let original = std::fs::read(directory.join_path("a.png")).unwrap();
    for output in ["a.png", "./a.png --force", "alias.png --force"] {
        directory.run_gpulab(&format!("blur a.png {output}")).assert_error("one of this command's inputs");
    }
    directory
        .run_gpulab("screenshot --view blur --open a.png --out a.png")
        .assert_error("one of this command's inputs");
    directory.run_gpulab("blur a.png b.png").assert_error("--force");
    assert!(
        directory.read_text("b.png") == "another photo"
            && std::fs::read(directory.join_path("a.png")).unwrap() == original
    );
    directory.run_gpulab("blur a.png b.png --force").assert_exit_code(0);
    assert!(image::open(directory.join_path("b.png")).is_ok());
}

#[test]
fn compare_overwrites_summaries_but_not_result_files() {
    let directory = TestDirectory::new();
    for _ in 0..2 {
        directory.run_gpulab("sweep add --size 1k --out bob.json --out bob.csv --out carol.json").assert_exit_code(0);
        directory.run_gpulab("compare bob.json carol.json --out summary.json --out summary.csv").assert_exit_code(0);
    }
    let original_results = directory.read_text("bob.json");
    for output in ["bob.json", "bob.csv"] {
        directory.run_gpulab(&format!("compare --out {output} carol.json")).assert_error("holds results");
    }
    assert_eq!(directory.read_text("bob.json"), original_results);
}

#[test]
fn dump_does_not_overwrite_expected_array() {
    let directory = create_custom_kernel_directory(&format!("{BOUNDS_GUARD} output[id.x] = 1;"));
    directory.run_gpulab("run custom --kernel k.wgsl --size 5 --dump d").assert_exit_code(0);
    directory.write_file("k.wgsl", directory.read_text("k.wgsl").replace("= 1;", "= 2;"));
    directory
        .run_gpulab("run custom --kernel k.wgsl --expect d/custom.npy --dump d")
        .assert_error("one of this command's inputs");
    assert_eq!(directory.read_array::<u32>("d/custom.npy"), [1; 5]);
}
