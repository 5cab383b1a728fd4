//! Opening things, well and badly.

use crate::driver::{SCENE, Window, config, environment};
use depthloom::feed;
use depthloom_datasets::{FolderWriter, Frames, download::Sequence, mesh};
use eframe::egui;
use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};
use tempfile::tempdir;

fn write_recording(folder: &Path, frames: usize) {
    let source = feed::open_source(SCENE, &config(frames)).unwrap();
    let Frames::Recorded(recording) = &source.frames else { panic!("a scene is recorded") };
    let mut writer = FolderWriter::for_source(folder, &source).unwrap();
    (0..frames).for_each(|index| writer.write(Arc::new(recording.read(index, true).unwrap())).unwrap());
    writer.finish().unwrap();
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_bad_path_is_explained_and_costs_nothing() {
    let home = tempdir().unwrap();
    let mut window = Window::open(Some("no/such/folder"), config(4), environment(home.path()));
    window.see("BUILT-IN SCENES");
    window.see("no/such/folder");
    window.click("Dismiss");
    assert!(!window.shows("no/such/folder"));

    write_recording(&home.path().join("salon été"), 3);
    window.open_path(&home.path().join("salon été"));
    window.see("Finished");
    window.click("Sources");
    window.open_path(&home.path().join("absent"));
    window.control("Dismiss");
    window.click("Back to salon été");
    window.see("3 good");
}

#[test]
fn a_dropped_folder_opens_and_is_remembered() {
    let home = tempdir().unwrap();
    write_recording(&home.path().join("kitchen"), 3);
    let mut window = Window::finished(2, home.path());
    window.harness.input_mut().dropped_files.push(Arc::new(Dropped(home.path().join("kitchen"))));
    window.see("3 / 3");

    let mut window = Window::finished(2, home.path());
    window.click("Sources");
    window.click("kitchen");
    window.see("3 / 3");
}

#[test]
fn a_scene_opens_from_the_start_screen_and_says_when_it_is_lost() {
    let home = tempdir().unwrap();
    let mut surroundings = environment(home.path());
    surroundings.open_source = |source, config| feed::open_source(&format!("{source}@160x120"), config);
    let mut around_the_cover = config(300);
    around_the_cover.set("frames=146..156").unwrap();
    let mut window = Window::open(Some("demo:covered"), around_the_cover, surroundings);
    window.see("Tracking lost");
    window.see("Uncover the lens");
    window.see("Go back to this view");
    window.click("Sources");
    window.click("shake");
    window.see(" / 150");
}

#[test]
fn unknown_intrinsics_and_scale_are_asked_for() {
    let home = tempdir().unwrap();
    write_recording(&home.path().join("recording"), 3);
    let bare = home.path().join("bare");
    fs::rename(home.path().join("recording/depth"), &bare).unwrap();
    let calibration = feed::open_source(SCENE, &config(1)).unwrap().calibration;
    let lens = calibration.depth;

    let mut window = Window::open(bare.to_str(), config(3), environment(home.path()));
    window.see("160 × 120");
    for (name, value) in [("fx", -1.0), ("fy", lens.fy), ("cx", lens.cx), ("cy", lens.cy)] {
        window.fill(name, &value.to_string());
    }
    window.fill("depth scale", &calibration.units_per_m.to_string());
    window.see("positive focal lengths");
    window.fill("fx", &lens.fx.to_string());
    window.click("Open source");
    window.see("3 good");
}

#[test]
fn a_saved_map_opens_exports_and_is_continued() {
    let home = tempdir().unwrap();
    write_recording(&home.path().join("again"), 8);
    let mut window = Window::finished(8, home.path());
    let (map, before) = (window.export("Map…", "room.dlmap"), window.export("Mesh…", "before.ply"));
    window.click("Sources");
    window.open_path(&map);
    window.see("Saved map");
    let after = window.export("Mesh…", "after.ply");
    assert_eq!(mesh::read(&after).unwrap(), mesh::read(&before).unwrap());

    window.click("Go on scanning…");
    window.open_path(&home.path().join("again"));
    window.see("Finished");
    assert!(window.shows("Tracking good"));
    window.click("Sources");
    window.see("Go on scanning in room.dlmap");
}

#[test]
fn a_sequence_is_downloaded_from_a_loopback_server_and_opened() {
    let home = tempdir().unwrap();
    write_recording(&home.path().join("served"), 3);
    let archive = Command::new("tar").args(["-cz", "served"]).current_dir(home.path()).output().unwrap().stdout;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/served.tgz", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
        write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", archive.len()).unwrap();
        client.write_all(&archive).unwrap();
    });

    let mut surroundings = environment(home.path());
    surroundings.catalogue = vec![Sequence { name: "served".into(), url, description: "Three frames".into() }];
    let mut window = Window::open(Some("absent"), config(3), surroundings);
    window.click("served");
    assert!(!home.path().join("cache").exists(), "nothing is fetched before the user agrees");
    window.click("Download");
    window.see("served is ready to open");
    window.click("served");
    window.see("3 good");
}
