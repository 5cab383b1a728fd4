//! The smaller commands.

use crate::sandbox::{COARSE, Sandbox, TINY, assert_holds, number};
use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Command,
};

#[test]
fn help_has_examples_and_completions_know_the_options() {
    let sandbox = Sandbox::new();
    for command in ["", "replay", "eval", "regress", "bench", "info", "convert", "record", "mesh", "download"] {
        assert_holds(&sandbox.ok(&format!("{command} --help")).stdout, &["Example", &format!("  depthloom {command}")]);
    }
    assert_holds(&sandbox.ok("completions zsh").stdout, &["--slambench-log"]);
    sandbox.fails("replay", 2, &["SOURCE"]);
}

#[test]
fn devices_names_the_default_gpu_and_the_scenes() {
    assert_holds(&Sandbox::new().ok("devices").stdout, &["(the default)", "Cameras", "demo:room"]);
}

#[test]
fn a_converted_source_is_described_like_the_original() {
    let sandbox = Sandbox::with_sequence(3);
    let [original, copy] = [TINY, "seq"].map(|source| sandbox.printed_json(&format!("info {source} --json")));
    for key in ["width", "height", "fx", "fy", "cx", "cy", "depth_scale", "median_depth_m"] {
        assert_eq!(number(&original[key]), number(&copy[key]), "{key}");
    }
    assert!(original["frames"] == 300 && copy["frames"] == 3 && copy["width"] == 128);
    assert_holds(&sandbox.ok("info seq --intrinsics 100,101,60,40").stdout, &["fy 101", "--intrinsics"]);
    sandbox.fails(&format!("convert {TINY} seq"), 1, &["seq", "empty"]);
    sandbox.fails("info nowhere", 1, &["nowhere"]);
}

#[test]
fn without_a_camera_nothing_is_written() {
    let sandbox = Sandbox::new();
    for command in ["record out --camera realsense:0", "replay realsense:0 -o out"] {
        assert_holds(&sandbox.fails(command, 1, &[]).stderr.to_lowercase(), &["realsense"]);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn eval_measures_a_known_error_and_notices_a_mirror() {
    let sandbox = Sandbox::new();
    let helix = |name: &str, start_s: f64, y_sign: f64, wobble_m: f64| {
        let line = |at: i32| {
            let (turn, wobble_m) = (f64::from(at) / 20.0, wobble_m * f64::from(at % 2 * 2 - 1));
            let [x, y, z] = [turn.cos() + wobble_m, y_sign * turn.sin(), turn / 5.0];
            format!("{:.3} {x} {y} {z} 0 0 0 1\n", start_s + f64::from(at) / 25.0)
        };
        sandbox.write(name, &(0..200).map(line).collect::<String>());
    };
    helix("truth.txt", 0.5, 1.0, 0.0);
    helix("wobbly.txt", 0.5, 1.0, 0.01);
    helix("mirrored.txt", 0.5, -1.0, 0.0);
    helix("later.txt", 100.5, 1.0, 0.0);
    let score = sandbox.printed_json("eval wobbly.txt truth.txt --json");
    assert!((number(&score["ate_rmse_m"]) - 0.01).abs() < 1e-5 && (number(&score["rpe_rmse_m"]) - 0.02).abs() < 1e-4);
    assert_holds(&sandbox.ok("eval mirrored.txt truth.txt").stderr, &["mirrored"]);
    let rewritten = |name: &str, row: fn(usize, &[f64]) -> String| {
        let truth = String::from_utf8(sandbox.bytes("truth.txt")).unwrap();
        let values = |line: &str| line.split(' ').map(|value| value.parse().unwrap()).collect::<Vec<_>>();
        let rows = truth.lines().enumerate().map(|(at, line)| row(at, &values(line)) + " 0 0 0 1\n");
        sandbox.write(name, &rows.collect::<String>());
    };
    rewritten("numbered.txt", |at, row| format!("{at} {} {} {}", row[1], row[2], row[3]));
    rewritten("timed.txt", |at, row| format!("{:.6} {} {} {}", at as f64 / 30.0, row[1], row[2], row[3]));
    rewritten("mm.txt", |_, row| format!("{:.3} {} {} {}", row[0], row[1] * 1e3, row[2] * 1e3, row[3] * 1e3));
    assert!(number(&sandbox.printed_json("eval numbered.txt timed.txt --json")["ate_rmse_m"]) < 1e-6);
    assert_holds(&sandbox.ok("eval mm.txt truth.txt").stderr, &["in metres"]);
    sandbox.fails("eval later.txt truth.txt", 1, &["stamps", "100.50"]);
    sandbox.fails("eval truth.txt mesh.ply", 2, &["two meshes"]);
}

#[test]
fn bench_reports_every_figure() {
    let sandbox = Sandbox::new();
    let figures = sandbox.printed_json(&format!("bench {TINY} --frames ..4 --preset kfusion {COARSE} --json"));
    for key in ["throughput_ms", "latency_ms", "latency_p99_ms", "mesh_ms", "volume_view_ms", "map_mb", "ate_rmse_m"] {
        assert!(number(&figures[key]) > 0.0, "{key}");
    }
    assert!(figures["frames"] == 4 && figures["stages_ms"].is_object() && figures["adapter"].is_string());
    sandbox.fails("bench demo:hall --max-memory-gb 1", 1, &["--frames"]);
}

#[test]
fn a_download_is_unpacked_and_then_cached() {
    let sandbox = Sandbox::with_sequence(2);
    assert!(
        Command::new("tar").args(["czf", "seq.tgz", "seq"]).current_dir(sandbox.path("")).status().unwrap().success()
    );
    let (archive, listener) = (sandbox.bytes("seq.tgz"), TcpListener::bind("127.0.0.1:0").unwrap());
    let download = format!("download tum_fr1_xyz --data data --mirror http://{}/", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let head: String =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", archive.len()).unwrap();
        stream.write_all(&archive).unwrap();
        head
    });
    let fetch =
        || crate::sandbox::expect_status(sandbox.command(&download).env("NO_PROXY", "*").output().unwrap(), 0).stdout;
    let folder = fetch();
    assert_holds(&server.join().unwrap(), &["GET /rgbd_dataset_freiburg1_xyz.tgz "]);
    assert_eq!(sandbox.printed_json(&format!("info {folder} --json"))["frames"], 2);
    assert_eq!(fetch(), folder);
    assert_eq!(sandbox.ok("download --list --data data").stdout.matches("(downloaded)").count(), 1);
}
