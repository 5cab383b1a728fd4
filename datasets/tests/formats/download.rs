//! Downloads, from a server of the test's own on the loopback interface.

use crate::support::*;
use depthloom_datasets::{
    Error, Result,
    download::{self, Progress, Sequence},
};
use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    thread::{self, JoinHandle},
};
use tar::EntryType;

fn archive(entries: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none()));
    for &(name, kind, content) in entries {
        let mut header = tar::Header::new_gnu();
        // Set by hand, since the builder refuses the names that these tests need.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_link_name("../..").unwrap();
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

fn plain_archive() -> Vec<u8> {
    archive(&[("top/depth.txt", EntryType::Regular, b"index"), ("top/depth/0.png", EntryType::Regular, &[7; 3000])])
}

fn response(status: &str, headers: &str, length: usize, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nConnection: close\r\n{headers}Content-Length: {length}\r\n\r\n").as_bytes(), body]
        .concat()
}

fn whole(body: &[u8]) -> Vec<u8> {
    response("200 OK", "", body.len(), body)
}

/// Gives one response to each connection. The thread returns the requests, in lower case.
fn serve(responses: Vec<Vec<u8>>) -> (Sequence, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/room.tgz", listener.local_addr().unwrap());
    let answer = move |response: Vec<u8>| {
        let (mut socket, _) = listener.accept().unwrap();
        let lines = BufReader::new(&socket).lines().map(|line| line.unwrap());
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        socket.write_all(&response).unwrap();
        request.join("\n").to_lowercase()
    };
    let server = thread::spawn(|| responses.into_iter().map(answer).collect());
    (Sequence { name: "room".into(), url, description: String::new() }, server)
}

fn fetch(sequence: &Sequence, folder: &Folder) -> Result<PathBuf> {
    sequence.fetch(&folder.path("cache"), &AtomicBool::new(false), &mut |_| {})
}

#[track_caller]
fn assert_unpacked(outcome: Result<PathBuf>, folder: &Folder) {
    assert_eq!(std::fs::read(outcome.unwrap().join("depth/0.png")).unwrap(), [7; 3000]);
    assert_eq!(names_in(&folder.path("cache")), ["room"]);
}

#[test]
fn a_broken_download_resumes_and_is_then_cached() {
    let (folder, body) = (Folder::new(), plain_archive());
    let range = format!("Content-Range: bytes 1000-{}/{}\r\n", body.len() - 1, body.len());
    let (sequence, server) = serve(vec![
        response("200 OK", "ETag: \"v1\"\r\n", body.len(), &body[..1000]),
        response("503 Service Unavailable", "", 0, b""),
        response("206 Partial Content", &range, body.len() - 1000, &body[1000..]),
    ]);
    assert_fails(fetch(&sequence, &folder), &["room.tgz", "503"]);
    assert_eq!(sequence.cached(&folder.path("cache")), None);

    let mut reports = Vec::new();
    assert_unpacked(
        sequence.fetch(&folder.path("cache"), &AtomicBool::new(false), &mut |state| reports.push(state)),
        &folder,
    );
    assert_eq!(reports[0], Progress { unpacking: false, done_bytes: 1000, total_bytes: Some(body.len() as u64) });
    assert!(reports.last().unwrap().unpacking);
    let resumed = &server.join().unwrap()[2];
    assert!(resumed.contains("range: bytes=1000-") && resumed.contains("if-range: \"v1\""), "{resumed}");
    assert_unpacked(fetch(&sequence, &folder), &folder);
}

#[test]
fn a_server_that_ignores_ranges_starts_it_again() {
    let (folder, body) = (Folder::new(), plain_archive());
    let (sequence, _) = serve(vec![response("200 OK", "", 9000, &[1; 8000]), whole(&body)]);
    assert_unpacked(fetch(&sequence, &folder), &folder);
}

#[test]
fn cancelling_keeps_what_arrived() {
    let (folder, body, cancel) = (Folder::new(), plain_archive(), AtomicBool::new(false));
    let nothing_left =
        response("416 Range Not Satisfiable", &format!("Content-Range: bytes */{}\r\n", body.len()), 0, b"");
    let (sequence, _) = serve(vec![whole(&body), nothing_left]);
    let outcome =
        sequence.fetch(&folder.path("cache"), &cancel, &mut |state| cancel.store(state.unpacking, Ordering::Relaxed));
    assert!(matches!(outcome, Err(Error::Cancelled)));
    assert_unpacked(fetch(&sequence, &folder), &folder);
}

#[test]
fn entries_cannot_leave_their_folder() {
    let folder = Folder::new();
    for name in ["../../../escaped", "top/../../escaped", folder.path("escaped").to_str().unwrap()] {
        let (sequence, _) = serve(vec![whole(&archive(&[(name, EntryType::Regular, b"x")]))]);
        assert_fails(fetch(&sequence, &folder), &["would leave its folder"]);
        assert_eq!((names_in(&folder.path("")).len(), names_in(&folder.path("cache")).len()), (1, 0));
    }
    let through_link =
        [("top/depth", EntryType::Symlink, &[][..]), ("top/depth/0.png", EntryType::Regular, &[7; 3000])];
    let (sequence, _) = serve(vec![whole(&archive(&through_link))]);
    assert_unpacked(fetch(&sequence, &folder), &folder);
    assert!(!folder.path("cache/room/depth").is_symlink());
}

#[test]
fn bad_archives_are_not_cached() {
    let mut flipped = plain_archive();
    flipped[3000] ^= 1;
    let cases = [
        (whole(b"<html>Sign in</html>"), "not a whole .tar.gz"),
        (whole(&flipped), "not a whole .tar.gz"),
        (response("200 OK", "", 1 << 40, b""), "limit of 32 GB"),
        (response("404 Not Found", "", 0, b""), "404"),
    ];
    for (bad, cause) in cases {
        let folder = Folder::new();
        let (sequence, _) = serve(vec![bad, whole(&plain_archive())]);
        assert_fails(fetch(&sequence, &folder), &[cause]);
        assert_unpacked(fetch(&sequence, &folder), &folder);
    }
}

#[test]
fn names_lead_to_addresses() {
    assert!(download::find("icl_lr_kt2_noisy").unwrap().url.ends_with("/living_room_traj2n_frei_png.tar.gz"));
    assert!(download::find("TUM-fr1-desk").unwrap().url.ends_with("/freiburg1/rgbd_dataset_freiburg1_desk.tgz"));
    assert_fails(download::find("fr1/desk"), &["try tum_fr1_desk, tum_fr1_desk2"]);
}
