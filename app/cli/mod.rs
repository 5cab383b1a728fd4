//! The command line: one file a command.

mod bench;
pub(crate) mod console;
mod convert;
mod devices;
mod download;
mod eval;
mod film;
mod frame_logs;
mod info;
mod mesh;
pub(crate) mod options;
mod outputs;
mod replay;
mod summary;

use crate::{regress, ui};
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use depthloom_datasets::realsense;
use options::{Adapter, SOURCE_HELP, Setup, WrongUsage};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  depthloom                            open the window on the built-in scene
  depthloom realsense                  scan with a RealSense
  depthloom replay demo -o out         no window: write a trajectory and a mesh
  depthloom eval out/trajectory.txt out/groundtruth.txt

Exit status: 0 done, 1 failed, 2 wrong usage.";

/// Real-time dense SLAM on any GPU: depth frames in, a trajectory and a coloured 3D model out.
#[derive(Parser)]
#[command(name = "depthloom", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[arg(help = SOURCE_HELP)]
    source: Option<String>,
    /// Open a saved map
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    #[command(flatten)]
    adapter: Adapter,
    #[command(flatten)]
    setup: Setup,
}

#[derive(Subcommand)]
enum Command {
    Replay(replay::Replay),
    Eval(eval::Eval),
    Regress(regress::Regress),
    Bench(bench::Bench),
    Info(info::Info),
    Convert(convert::Convert),
    Record(convert::Record),
    Mesh(mesh::MeshMap),
    Download(download::Download),
    /// List the GPUs and cameras
    Devices,
    /// Print every setting, as a config.toml
    #[command(after_help = "Example:\n  depthloom config --preset fast --set voxel_size_m=0.005 > fine.toml")]
    Config(Setup),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(depthloom completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command in the process's arguments.
pub fn main() -> ! {
    console::start_logging();
    let Err(error) = run(Cli::parse()) else { realsense::exit(0) };
    log::error!("{error:#}");
    realsense::exit(if error.is::<WrongUsage>() { 2 } else { 1 })
}

fn run(cli: Cli) -> Result<()> {
    realsense::preload();
    let Some(command) = cli.command else { return ui::run(cli.source, cli.setup.config()?, cli.adapter.name, cli.map) };
    match command {
        Command::Replay(replay) => replay.run(),
        Command::Eval(eval) => eval.run(),
        Command::Regress(regress) => regress.run(),
        Command::Bench(bench) => bench.run(),
        Command::Info(info) => info.run(),
        Command::Convert(convert) => convert.run(),
        Command::Record(record) => record.run(),
        Command::Mesh(mesh) => mesh.run(),
        Command::Download(download) => download.run(),
        Command::Devices => devices::list(),
        Command::Config(setup) => console::print(setup.config()?.to_toml()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "depthloom", &mut script);
            console::print(String::from_utf8(script)?)
        }
    }
}
