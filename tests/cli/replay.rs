//! What `replay` writes.

use crate::sandbox::{COARSE, Sandbox, TINY, assert_holds, number};

#[test]
fn every_file_is_written_and_they_agree() {
    let sandbox = Sandbox::new();
    let extras = "--mesh more/room.obj --mesh room.GLB --points cloud.ply --slambench-log run.log --video film.y4m";
    let printed = sandbox.ok(&format!("replay {TINY} --frames 20..28 -o out {COARSE} {extras}"));
    assert_holds(&printed.stdout, &["8 tracked", "ATE RMSE", "triangles"]);

    let summary = sandbox.json("out/summary.json");
    assert_eq!(["frames", "tracked", "lost"].map(|key| number(&summary[key])), [8.0, 8.0, 0.0]);
    assert_eq!(summary["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(printed.stderr.contains("software adapter"), summary["adapter"].as_str().unwrap().contains("llvmpipe"));
    for (file, key) in [("trajectory.txt", "ate_rmse_m"), ("trajectory_online.txt", "online_ate_rmse_m")] {
        let scored = sandbox.printed_json(&format!("eval out/{file} out/groundtruth.txt --json"));
        assert_eq!(scored["pairs"], 8);
        assert!((number(&scored["ate_rmse_m"]) - number(&summary[key])).abs() < 1e-5 && number(&summary[key]) < 0.005);
    }

    let table = sandbox.text("out/frames.csv");
    let table: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((table.len(), table[1][0], table[8][0], table[8][2]), (9, "20", "27", "good"));
    assert!(table.iter().all(|row| row.len() == table[0].len()));

    let (log, online) = (sandbox.rows("run.log"), sandbox.rows("out/trajectory_online.txt"));
    assert!(log.len() == 9 && log.iter().all(|row| row.len() == 14) && !log[1..].concat().concat().contains('e'));
    let [logged_x, earlier_x] = [&log[8][9], &online[6][1]].map(|text| text.parse::<f64>().unwrap());
    assert!((logged_x - earlier_x).abs() < 2e-6, "a row holds the position before its frame");

    let faces = sandbox.text("more/room.obj").lines().filter(|line| line.starts_with("f ")).count();
    assert!(faces > 1000 && summary["mesh"]["triangles"] == faces);
    assert!(sandbox.bytes("room.GLB").starts_with(b"glTF"));
    let film = sandbox.bytes("film.y4m");
    assert_eq!(film.windows(6).filter(|bytes| bytes == b"FRAME\n").count(), 8);
    let surface = sandbox.printed_json("eval out/mesh.ply cloud.ply --json");
    assert!(number(&surface["accuracy_mean_m"]) < 1e-3 && number(&surface["completeness"]) > 0.99, "{surface}");
}

#[test]
fn the_written_config_repeats_the_run_byte_for_byte() {
    let sandbox = Sandbox::with_sequence(10);
    let options = "--frames 1..9 --intrinsics 105,105,63.5,47.5 --depth-scale 5050 --set crop_m=-1,-1,0,1,1,4";
    sandbox.ok(&format!("replay seq {COARSE} {options}"));
    sandbox.ok("replay seq --config depthloom-1/config.toml");
    for file in ["trajectory.txt", "trajectory_online.txt", "mesh.ply", "config.toml"] {
        assert!(
            sandbox.bytes(&format!("depthloom-1/{file}")) == sandbox.bytes(&format!("depthloom-2/{file}")),
            "{file}"
        );
    }
    assert!(number(&sandbox.json("depthloom-2/summary.json")["mesh"]["removed_triangles"]) > 100.0);
}

#[test]
fn known_poses_are_used_and_frames_without_one_are_skipped() {
    let sandbox = Sandbox::with_sequence(12);
    let poses: Vec<_> = sandbox.rows("seq/groundtruth.txt")[..8].iter().map(|row| row.join(" ")).collect();
    sandbox.write("poses.txt", &poses.join("\n"));
    let printed = sandbox.ok(&format!("replay seq --poses poses.txt -o out {COARSE}"));
    assert_holds(&printed.stderr, &["frame 11 has no pose"]);
    let summary = sandbox.json("out/summary.json");
    assert!(summary["tracked"] == 8 && summary["skipped"] == 4 && number(&summary["ate_rmse_m"]) < 1e-5, "{summary}");
}

#[test]
fn a_saved_map_gives_the_same_mesh_and_can_be_continued() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("replay {TINY} --frames 0..12 -o first --save-map room.dlmap {COARSE}"));
    sandbox.ok("mesh room.dlmap -o again.ply");
    assert!(sandbox.bytes("again.ply") == sandbox.bytes("first/mesh.ply"));

    sandbox.ok(&format!("replay {TINY} --frames 10..26 -o second --map room.dlmap {COARSE}"));
    // The saved map's world frame is the truth's, so no alignment is needed.
    let [ours, truth] =
        [sandbox.rows("second/trajectory.txt").pop().unwrap(), sandbox.rows("second/groundtruth.txt").remove(25)];
    let gap = |axis: usize| (ours[axis].parse::<f64>().unwrap() - truth[axis].parse::<f64>().unwrap()).abs();
    assert!((0..4).all(|field| gap(field) < 0.02), "{ours:?} is not {truth:?}");
    sandbox.fails(&format!("replay {TINY} -o third --map room.dlmap --save-map room.dlmap"), 1, &["overwritten"]);
}
