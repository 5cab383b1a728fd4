fn main() -> std::process::ExitCode {
    depthloom::cli::main()
}
