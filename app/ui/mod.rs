//! The desktop window.

/// Opens the window.
pub fn run(
    _: Option<String>,
    _: crate::config::Config,
    _: Option<String>,
    _: Option<std::path::PathBuf>,
) -> anyhow::Result<()> {
    anyhow::bail!("there is no window yet: use `depthloom replay`")
}
