//! Text files as people save them read like clean ones, or give file, line and cause.

use crate::support::*;
use depthloom_datasets::trajectory;

const POSES: &str = "1.5 0.25 -2.0 3.0 0.5 0.5 0.5 0.5\n2.5 1.0 2.0 -3.0 0.0 0.0 0.0 1.0\n";

fn variants(clean: &str) -> Vec<String> {
    let each_line = |change: fn(&str) -> String| clean.lines().map(|line| change(line) + "\n").collect();
    vec![
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.trim_end().into(),
        clean.replace(' ', "\t"),
        clean.replace(' ', ","),
        clean.replace(' ', ", "),
        clean.replace(' ', ";"),
        clean.replace('\n', "\n\n ,,\n"),
        clean.replace('\n', " # a remark\n# another\n"),
        format!("2024 scans of the lab\n\nstamp and the rest\n{clean}"),
        each_line(|line| format!("  {line}  ")),
        each_line(|line| format!("\"{}\"", line.replace(' ', "\",\""))),
        each_line(|line| line.replace('.', ",").replace(",png", ".png").replace(' ', ";")),
        each_line(|line| line.replace('.', ",").replace(",png", ".png")),
    ]
}

#[test]
fn trajectories_read_like_clean_ones() {
    let folder = Folder::new();
    let read =
        |text: &str| trajectory::read(&folder.put("poses.txt", text)).unwrap_or_else(|e| panic!("{text}: {e}")).poses;
    let clean = read(POSES);
    assert_eq!(clean.len(), 2);
    for variant in variants(POSES) {
        assert_eq!(read(&variant), clean, "{variant:?}");
    }
    assert_eq!(read("Time,qw,qx,qy,qz,X,Y,Z\n2.5,1,0,0,0,1,2,-3"), clean[1..]);
    assert_eq!(read("id,time,x,y,z,qx,qy,qz,qw,note\n7,2.5,1,2,-3,0,0,0,1,checked"), clean[1..]);
    for header in [
        "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1]",
        "%time,position.x,position.y,position.z,orientation.w,orientation.x,orientation.y,orientation.z,speed",
    ] {
        assert_eq!(read(&format!("{header}\n2.5,1,2,-3,1,0,0,0,9")), clean[1..], "{header}");
    }
    assert_eq!(read("1500000000500.25 0 0 0 0 0 0 1")[0].time_s, 1_500_000_000.500_25);
    let numbered = |decimals| String::from_iter((1..40).map(|n| format!("{n}{decimals} 1 2 3 0 0 0 1\n")));
    assert_eq!(read(&numbered(".000000")), read(&numbered("")));
    assert_eq!(read("1500000000500000000 0 0 0 0 0 0 1")[0].time_s, 1_500_000_000.5);
}

#[test]
fn indexes_read_like_clean_ones() {
    let folder = Folder::tum(SMALL);
    std::fs::remove_file(folder.path("depth.txt")).unwrap();
    folder.put("2 prises de vue/é, 1.png", depth_png(SMALL, 5001));
    let clean = "1.0 depth/0.png 1.0 rgb/0.png\n1.1 depth/1.png 1.1 rgb/1.png\n";
    let others = [
        clean.replace('/', "\\"),
        clean.replace("depth", "swap").replace("rgb", "depth").replace("swap", "rgb"),
        clean.replace("depth/1.png", "2 prises de vue/é, 1.png"),
    ];
    for variant in variants(clean).into_iter().chain(others) {
        folder.put("associations.txt", &variant);
        let source = folder.open_with_intrinsics("").unwrap_or_else(|error| panic!("{variant}: {error}"));
        assert_eq!(digest(&source), [(1.0, 5000, Some(10)), (1.1, 5001, Some(11))], "{variant:?}");
    }
    folder.put("associations.txt", "0.0 depth/0.png\n2.0e0 depth/2.png");
    assert_eq!(digest(&folder.open_with_intrinsics("").unwrap())[1].0, 2.0 / 30.0);
    folder.put("short.csv", "1.2,depth/2.png");
    assert_eq!(digest(&folder.open_with_intrinsics("short.csv").unwrap()), [(1.2, 5002, Some(12))]);
}

#[test]
fn calibration_files_read_like_clean_ones() {
    let folder = Folder::tum(SMALL);
    for variant in variants("10.0 0.0 3.0\n0.0 11.0 2.0\n0.0 0.0 1.0\n") {
        folder.put("camera-intrinsics.txt", &variant);
        assert_eq!(intrinsics(&folder.open("").unwrap()), INTRINSICS, "{variant:?}");
    }
    let lens = "[depth]\r\nwidth = 7\r\nheight = 5\r\nfx = 9\r\nfy = 11\r\ncx = 3\r\ncy = 2\r\n";
    folder.put("calibration.toml", format!("\u{feff}units_per_m\t= 5000\r\n\r\n{lens}"));
    assert_eq!(intrinsics(&folder.open("").unwrap())[0], 9.0);
    folder.put("calibration.toml", format!("units_per_m = 5000\nscale = 2\n{lens}"));
    assert_fails(folder.open(""), &["calibration.toml", "line 2", "scale"]);
    folder.put("calibration.toml", format!("units_per_m = 5000\n{lens}k1 = 0.2"));
    assert_fails(folder.open(""), &["calibration.toml", "line 9", "k1"]);
}

#[test]
fn a_bad_line_is_named() {
    let folder = Folder::tum(SMALL);
    let read = |text: &[u8]| trajectory::read(&folder.put("poses.txt", text));
    assert_fails(read(format!("{POSES}\n3.5 1 2 3\n").as_bytes()), &["poses.txt", "line 4", "expected 8", "found 4"]);
    assert_fails(read(POSES.replace("0.25", "o.25").as_bytes()), &["line 1", "`o.25` is not a number"]);
    assert_fails(read(b"0 0 1\n1 0 0 0\n0 1 0 0\n"), &["line 1", "ends within this pose"]);
    assert_fails(read(POSES.replace("1.5", "#N/A").as_bytes()), &["line 1", "`#N/A` is not a number"]);
    assert_fails(read(b"# nothing\n"), &["holds no poses"]);
    assert_fails(read(b"\xff\xfe1\0.\x005\0"), &["UTF-16"]);
    for (line, cause) in [("nan depth/1.png", "`nan` is not a time stamp"), ("1.1 depth/1", "expected a .png")] {
        folder.put("depth.txt", format!("1.0 depth/0.png\r\n{line}\r\n"));
        assert_fails(folder.open(""), &["depth.txt", "line 2", cause]);
    }
}
