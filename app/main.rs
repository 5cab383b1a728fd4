fn main() {
    // Outside a desktop session Mesa's device-select layer prints a needless error. We choose the adapter ourselves.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    depthloom::cli::main()
}
