//! Tests the response of commands to a full disk, exhausted memory, a broken pipe and SIGINT.

use std::process::Stdio;

use crate::support::*;

#[test]
fn full_disk_is_reported_and_preserves_existing_file() {
    let directory = TestDirectory::new();
    directory
        .write_file("a.json", directory.run_gpulab("run add --size 1k --json --dump d").assert_exit_code(0).stdout);
    directory.write_file("old.svg", "the old figure");
    // `ulimit -f 1` limits each file to one block.
    let script = format!("trap '' XFSZ; ulimit -f 1; exec '{GPULAB_EXECUTABLE}' compare a.json --out old.svg");
    CommandOutput::from_command(directory.create_command("sh").args(["-c", &script]))
        .assert_error("cannot write old.svg");
    assert_eq!(directory.read_text("old.svg"), "the old figure");
    assert_eq!(std::fs::read_dir(directory.join_path("")).unwrap().count(), 3, "a temporary file was not removed");

    let full_device = std::fs::File::options().write(true).open("/dev/full").unwrap();
    CommandOutput::from_command(directory.create_gpulab_command("list").stdout(full_device))
        .assert_error("No space left");
}

#[test]
fn host_out_of_memory_is_reported_without_abort() {
    // The input and output arrays need over 2 GB of host memory.
    let script = format!("ulimit -d 1000000; exec '{GPULAB_EXECUTABLE}' run add --variant cpu-serial --size 150M");
    CommandOutput::from_command(TestDirectory::new().create_command("sh").args(["-c", &script])).assert_error("memory");
}

#[test]
fn broken_pipe_exits_successfully() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        CommandOutput::from_command(TestDirectory::new().create_gpulab_command("list --json").stdout(writer))
            .assert_exit_code(0)
            .stderr,
        ""
    );
}

#[test]
fn sigint_during_sweep_writes_partial_results() {
    let directory = TestDirectory::new();
    let sweep_process = directory
        .create_gpulab_command("sweep heavy --size 1k..8M --workgroup 1..256 --dump d --out part.json")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // `cpu-parallel` is the last variant, so its dump file exists once the first configuration has been measured.
    while !directory.join_path("d/cpu-parallel.npy").exists() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    CommandOutput::from_command(
        directory.create_command("sh").args(["-c", &format!("kill -INT {}", sweep_process.id())]),
    )
    .assert_exit_code(0);
    CommandOutput::from_output(sweep_process.wait_with_output().unwrap()).assert_error("interrupted");
    assert!((2..150).contains(
        &gpulab::measure::ResultFile::read_file(&directory.join_path("part.json")).unwrap().measurements.len()
    ));
}
