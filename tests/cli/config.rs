//! Settings: their order of precedence, their file, and the messages for bad ones.

use crate::sandbox::{Sandbox, assert_holds};

#[test]
fn the_repository_file_is_the_defaults() {
    let file = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/config.toml")).unwrap();
    assert!(Sandbox::new().ok("config").stdout == file, "regenerate it: cargo run --release -- config > config.toml");
}

#[test]
fn options_win_over_the_file_and_the_file_over_the_preset() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", "voxel_size_m = 0.05\nfuse_every = 7\nframes = \"1..9\"\n");
    let printed = sandbox.ok("config --set fuse_every=3 --frames 2..4 --config mine.toml --preset KFusion");
    let lines = ["\nsubsample = 2\n", "\nvoxel_size_m = 0.05\n", "\nfuse_every = 3\n", "\nframes = \"2..4\"\n"];
    assert_holds(&printed.stdout, &lines);
}

#[test]
fn every_value_reads_back_as_written() {
    let sandbox = Sandbox::new();
    let options = "--preset kfusion --intrinsics 481.2,480,319.5,239.5 --depth-scale 5208.333333333 --frames 3.. \
        --set crop_m=-1,-0.1,1e-7,1,1,3 --set depth_filter=SRAD --set laser_power_mw=150 --set exposure_us=8500 \
        --set visual_preset=high-\"accuracy --set smallest_piece_m2=.5";
    let written = sandbox.ok(&format!("config {options}")).stdout;
    assert_holds(
        &written,
        &["[481.2, 480.0, 319.5, 239.5]", "= 5208.333333333", "\"srad\"", "smallest_piece_m2 = 0.5"],
    );
    sandbox.write("all.toml", &written);
    assert_eq!(sandbox.ok("config --config all.toml").stdout, written);
    sandbox.write("windows.toml", &format!("\u{feff}{}", written.replace('\n', "\r\n").replace(" = ", "\t=\t")));
    assert_eq!(sandbox.ok("config --config windows.toml").stdout, written);
}

#[test]
fn a_bad_file_gives_its_name_line_and_cause() {
    let sandbox = Sandbox::new();
    for (line, cause) in [
        ("voxel_size = 0.02", "did you mean `voxel_size_m`"),
        ("voxel_size_m = 5", "`voxel_size_m`: 5 is not a number from"),
        ("voxel_size_m = nan", "`voxel_size_m`"),
        ("voxel_size_m = 0,02", "0,02"),
        ("fuse_every = 1.5", "not a whole number"),
        ("crop_m = [0, 0, 0, 1, 1, -1]", "`crop_m`"),
        ("[map]\nvoxel_size_m = 0.02", "no section"),
        ("subsample = 3", "duplicate"),
    ] {
        sandbox.write("bad.toml", &format!("subsample = 2\n\n{line}\n"));
        sandbox.fails("config --config bad.toml", 1, &["bad.toml: line 3", cause]);
    }
    sandbox.fails("config --config absent.toml", 1, &["absent.toml"]);
}

#[test]
fn a_bad_option_is_wrong_usage() {
    let sandbox = Sandbox::new();
    for (option, cause) in [
        ("--set colur=true", "`colur`"),
        ("--set subsample", "key=value"),
        ("--set subsample=0", "`subsample`"),
        ("--preset slow", "kfusion"),
        ("--frames 5..5", "no frame"),
        ("--frames 5-9", "0..100"),
        ("--intrinsics 525,525,319.5", "fx, fy, cx, cy"),
        ("--intrinsics 481.2,-480,319.5,239.5", "positive"),
        ("--depth-scale 0.001", "`depth_scale`"),
    ] {
        sandbox.fails(&format!("replay demo -o out {option}"), 2, &[cause]);
    }
    assert!(!sandbox.path("out").exists());
}
