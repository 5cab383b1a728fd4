//! Bad input and faults: a clear message, and nothing lost that could be kept.

use crate::sandbox::{COARSE, Sandbox, TINY, assert_holds, expect_status, number};
use depthloom::{config::Config, feed::Feed, run::Run};
use depthloom_pipeline::Gpu;
use std::fs;

/// Checks that a run which stopped early left its trajectory and mesh, and returns the frames that it tracked.
#[track_caller]
fn kept_frames(sandbox: &Sandbox) -> usize {
    let (summary, poses) = (sandbox.json("out/summary.json"), sandbox.rows("out/trajectory.txt").len());
    assert!(summary["tracked"] == poses && number(&summary["mesh"]["triangles"]) > 100.0, "{summary}");
    assert!(sandbox.bytes("out/mesh.ply").len() > 1000 && summary["errors"][0].is_string());
    poses
}

#[test]
fn a_corrupt_image_is_a_counted_skip_and_an_earlier_truth_does_not_linger() {
    let sandbox = Sandbox::with_sequence(6);
    fs::write(sandbox.depth_image(3), &fs::read(sandbox.depth_image(3)).unwrap()[..200]).unwrap();
    fs::create_dir(sandbox.path("out")).unwrap();
    fs::rename(sandbox.path("seq/groundtruth.txt"), sandbox.path("out/groundtruth.txt")).unwrap();
    sandbox.write("out/summary.json", r#"{"ate_rmse_m": 0.01}"#);
    let printed = sandbox.ok(&format!("replay seq -o out --preset kfusion {COARSE}"));
    assert_holds(&printed.stderr, &[sandbox.depth_image(3).file_name().unwrap().to_str().unwrap()]);
    let summary = sandbox.json("out/summary.json");
    assert!(summary["tracked"] == 5 && summary["skipped"] == 1 && summary["ate_rmse_m"].is_null(), "{summary}");
    assert!(!sandbox.path("out/groundtruth.txt").exists());
}

#[test]
fn a_run_that_tracks_nothing_fails() {
    let sandbox = Sandbox::new();
    sandbox.fails("replay demo:covered@64x48 --frames 155..160 -o out", 1, &["no frame was tracked", "no depth"]);
    assert_eq!(sandbox.json("out/summary.json")["lost"], 5);
    assert!(!sandbox.text("out/frames.csv").contains("NaN"));
}

#[test]
fn a_full_map_keeps_what_it_holds() {
    let sandbox = Sandbox::new();
    let options = "--preset fast --set map_memory_mb=16 --set voxel_size_m=0.007";
    sandbox.fails(&format!("replay {TINY} -o out {options}"), 1, &["map_memory_mb"]);
    assert!((1..300).contains(&kept_frames(&sandbox)));
}

/// The binary's device cannot be taken away from outside, so this asks of the loop what `replay` asks after a fault.
#[test]
fn a_lost_gpu_is_an_error_and_keeps_the_trajectory() {
    let (gpu, mut config) = (Gpu::open(None).unwrap(), Config::default());
    config.set("voxel_size_m=0.03").unwrap();
    let mut run = Run::new(&gpu, Feed::open(TINY, &config).unwrap(), &config.settings).unwrap();
    (0..5).for_each(|_| drop(run.step().unwrap()));
    run.wait().unwrap();
    gpu.device.destroy();
    let error = (0..10).find_map(|_| run.step().err()).unwrap();
    assert_holds(&error.to_string(), &["the GPU failed"]);
    drop(run.drain());
    assert!(run.pipeline.mesh(&mut |_| {}).is_err());
    assert_eq!([run.reports.len(), run.pipeline.trajectory().len(), run.pipeline.online_trajectory().len()], [5; 3]);
}

#[test]
fn outputs_are_checked_before_the_run() {
    let sandbox = Sandbox::with_sequence(2);
    let truth = sandbox.text("seq/groundtruth.txt");
    sandbox.write("config.toml", "subsample = 2 # mine\n");
    sandbox.write("trajectory.txt", &truth);
    for (options, status, cause) in [
        ("-o seq/depth/..", 1, "overwritten"),
        ("-o out --slambench-log seq/groundtruth.txt", 1, "overwritten"),
        ("-o . --config config.toml", 1, "overwritten"),
        ("-o . --poses trajectory.txt", 1, "overwritten"),
        ("-o config.toml/out", 1, "config.toml/out"),
        ("-o out --slambench-log ./out/frames.csv", 1, "two outputs"),
        ("-o out --mesh room.fbx", 2, "glb"),
        ("-o out --video film.gif", 1, "y4m"),
        ("-o out --frames 2..", 1, "has 2"),
        ("-o out --adapter abacus", 1, "abacus"),
    ] {
        assert_eq!(sandbox.fails(&format!("replay seq {options}"), status, &[cause]).stdout, "");
    }
    assert_eq!([sandbox.text("seq/groundtruth.txt"), sandbox.text("trajectory.txt")], [truth.clone(), truth]);
    assert_eq!(sandbox.text("config.toml"), "subsample = 2 # mine\n");
    assert!(!sandbox.path("out/summary.json").exists());
}

#[test]
fn a_closed_stdout_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Sandbox::new().command("completions bash").stdout(writer).output().unwrap();
    assert_eq!(expect_status(output, 0).stderr, "");
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;
    use std::{
        io::{BufRead, BufReader},
        process::{Command, Stdio},
    };

    #[test]
    fn ctrl_c_keeps_the_scan_so_far() {
        let sandbox = Sandbox::with_sequence(6);
        // The warning about this image says that the run is under way; the long index keeps it going.
        fs::write(sandbox.depth_image(5), "not an image").unwrap();
        let images = sandbox.rows("seq/depth.txt");
        let line = |at: usize| format!("{} {}\n", at as f64 / 30.0, images[if at < 6 { at } else { 4 }][1]);
        sandbox.write("seq/depth.txt", &(0..20_000).map(line).collect::<String>());
        let mut command = sandbox.command(&format!("replay seq -o out --preset kfusion {COARSE}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(stderr.any(|line| line.contains("skipped")));
        // Twice, as `timeout` sends it.
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -INT {0}; sleep 0.02; kill -INT {0}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        assert_holds(&stderr.collect::<String>(), &["interrupted"]);
        expect_status(child.wait_with_output().unwrap(), 1);
        assert!((5..19_000).contains(&kept_frames(&sandbox)));
    }

    #[test]
    fn a_read_error_keeps_the_scan_so_far() {
        let sandbox = Sandbox::with_sequence(6);
        // Reading the start of this file fails as a bad disk does.
        fs::remove_file(sandbox.depth_image(4)).unwrap();
        std::os::unix::fs::symlink("/proc/self/mem", sandbox.depth_image(4)).unwrap();
        sandbox.fails(&format!("replay seq -o out --preset kfusion {COARSE}"), 1, &["Input/output error"]);
        assert_eq!(kept_frames(&sandbox), 4);
    }

    #[test]
    fn a_write_that_fails_leaves_the_earlier_file_whole() {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("out")).unwrap();
        sandbox.write("out/mesh.ply", "earlier");
        // A limit on the size of files stands in for a full disk.
        let replay = format!("replay {TINY} --frames ..4 -o out --preset kfusion {COARSE}");
        let script = format!("trap '' XFSZ; ulimit -f 100; exec \"$0\" {replay}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_depthloom")]).current_dir(sandbox.path(""));
        assert_holds(&expect_status(shell.output().unwrap(), 1).stderr, &["mesh.ply"]);
        assert_eq!((sandbox.text("out/mesh.ply"), sandbox.rows("out/trajectory.txt").len()), ("earlier".into(), 4));
        assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 7, "no temporary file is left");
    }
}
