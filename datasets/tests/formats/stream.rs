//! Frames decoded ahead arrive in order, within bounds.

use crate::support::*;
use depthloom_datasets::{Error, FrameStream, Recording, Result, Selection};
use depthloom_pipeline::{Calibration, Frame, Lens};
use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

/// Counts its reads, takes longer over even frames and fails at frame 4.
#[derive(Default)]
struct Counting(AtomicUsize);

impl Recording for Counting {
    fn frame_count(&self) -> usize {
        1000
    }

    fn read(&self, index: usize, _: bool) -> Result<Frame> {
        self.0.fetch_add(1, SeqCst);
        std::thread::sleep(Duration::from_millis(u64::from(index.is_multiple_of(2))));
        let frame = Frame { time_s: index as f64, depth: Vec::new(), colour: None };
        if index == 4 { Err(Error::Source("bad".into())) } else { Ok(frame) }
    }
}

fn stream(recording: &Arc<Counting>, selection: Selection) -> FrameStream {
    let calibration = Calibration::new(Lens::pinhole(7, 5, INTRINSICS), 1000.0);
    FrameStream::new(recording.clone(), &calibration, selection.indices(1000).unwrap(), true)
}

#[test]
fn frames_keep_their_order_and_go_on_after_an_error() {
    let selection = Selection { start: 1, end: Some(11), stride: 3, reversed: true };
    let played: Vec<_> =
        stream(&Arc::default(), selection).map(|(n, frame)| (n, frame.ok().map(|f| f.time_s))).collect();
    assert_eq!(played, [(10, Some(10.0)), (7, Some(7.0)), (4, None), (1, Some(1.0))]);
    assert_fails(Selection { start: 5, ..Default::default() }.indices(5), &["5..", "the source has 5"]);
}

#[test]
fn reading_ahead_is_bounded_and_ends_with_the_stream() {
    let recording = Arc::default();
    let stream = stream(&recording, Selection::default());
    assert!(stream.ready(Duration::from_secs(60)));
    std::thread::sleep(Duration::from_millis(100));
    drop(stream);
    assert!(recording.0.load(SeqCst) <= 48);
    assert_eq!(Arc::strong_count(&recording), 1);
}
