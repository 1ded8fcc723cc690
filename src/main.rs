#[global_allocator]
static ALLOCATOR: gpulab::base::system_memory::Allocator = gpulab::base::system_memory::Allocator;

fn main() -> std::process::ExitCode {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Without a desktop session, Mesa's device-selection layer prints errors. gpulab sorts adapters itself, so the
        // layer is disabled.
        #[expect(unsafe_code)]
        // SAFETY: no other thread has been started yet.
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
    gpulab::cli::main()
}
