//! Recorded folders replay with no options and without loss.

use crate::support::*;
use depthloom_datasets::{FolderWriter, OpenOptions, open};
use depthloom_pipeline::{Calibration, ColourCamera, ColourImage, DepthNoise, Frame, Lens, PixelFormat};
use std::{sync::Arc, time::Duration};

fn calibration(format: PixelFormat, padding_bytes: u32) -> Calibration {
    let lens =
        Lens { distortion: [0.1, -0.2, 0.0, 0.01, 0.3], readout_s: 0.02, ..Lens::pinhole(9, 3, [8.1, 8.2, 4.0, 1.0]) };
    let colour_from_depth = pose([0.015, 0.0, 0.001], [0.01, 0.02, 0.03]);
    let colour = ColourCamera {
        lens,
        format,
        stride_bytes: format.row_bytes(9) + padding_bytes,
        colour_from_depth,
        calibrated: true,
    };
    let depth = Lens::pinhole(7, 5, INTRINSICS);
    Calibration { depth, units_per_m: 4000.1, noise: DepthNoise::STEREO, range_m: [0.07, 0.5], colour: Some(colour) }
}

fn frame(n: u16, colour_time_s: Option<f64>, camera: &ColourCamera) -> Frame {
    let image = |time_s: f64| ColourImage {
        time_s,
        bytes: (0..camera.image_bytes()).map(|i| (i * 7 + time_s as usize) as u8).collect(),
    };
    Frame {
        time_s: f64::from(n) / 3.0,
        depth: (0..35).map(|i| i * 1800 + n).collect(),
        colour: colour_time_s.map(image),
    }
}

/// The bytes that belong to pixels, plane by plane.
fn without_padding(bytes: &[u8], camera: &ColourCamera) -> Vec<u8> {
    let stride = camera.stride_bytes as usize;
    let (luma, chroma) = bytes.split_at(3 * stride);
    let (chroma_stride, chroma_bytes) =
        if camera.format == PixelFormat::I420 { (stride.div_ceil(2), 5) } else { (stride.next_multiple_of(2), 10) };
    let rows = luma.chunks(stride).map(|row| &row[..camera.format.row_bytes(9) as usize]);
    rows.chain(chroma.chunks(chroma_stride).map(|row| &row[..chroma_bytes])).flatten().copied().collect()
}

#[test]
fn every_pixel_format_comes_back_exactly() {
    use PixelFormat::*;
    for (format, padding_bytes) in
        [Rgb8, Bgr8, Rgba8, Bgra8, Y8, Yuyv, Uyvy, Nv12, I420].into_iter().flat_map(|f| [(f, 0), (f, 6)])
    {
        let (folder, written) = (Folder::new(), calibration(format, padding_bytes));
        let camera = written.colour.unwrap();
        let originals: Vec<_> =
            (0..).zip([Some(0.1), Some(0.1), None, Some(1.0)]).map(|(n, at)| frame(n, at, &camera)).collect();
        let mut writer = FolderWriter::create(&folder.path("take"), &written).unwrap();
        originals.iter().for_each(|frame| writer.write(Arc::new(frame.clone())).unwrap());
        assert_eq!(writer.finish().unwrap(), 4);
        assert_eq!(names_in(&folder.path("take/rgb")), ["000000.png", "000003.png"]);

        let source = folder.open("take").unwrap();
        let read_camera = source.calibration.colour.unwrap();
        let colour = Some(ColourCamera { stride_bytes: read_camera.stride_bytes, ..camera });
        assert_eq!((source.calibration, source.warnings.len()), (Calibration { colour, ..written }, 0));
        let pixels = |frames: Vec<Frame>, camera| -> Vec<_> {
            let colour = |image: ColourImage| (image.time_s, without_padding(&image.bytes, &camera));
            frames.into_iter().map(|frame| (frame.time_s, frame.depth, frame.colour.map(colour))).collect()
        };
        assert_eq!(pixels(frames(&source), read_camera), pixels(originals, camera), "{format:?}");
    }
}

#[test]
fn a_conversion_keeps_truth_and_the_late_clock() {
    let (original, copy) = (Folder::tum(VGA), Folder::new());
    original.put("groundtruth.txt", "# freiburg1\n1.0 1 2 3 0 0 0 1\n2.0 1 2 4 0 0 0 1\n");
    let source = original.open("").unwrap();
    let mut writer = FolderWriter::for_source(&copy.path(""), &source).unwrap();
    frames(&source).into_iter().for_each(|frame| writer.write(Arc::new(frame)).unwrap());
    drop(writer);
    let converted = copy.open("").unwrap();
    assert!(frames(&converted) == frames(&source));
    assert_eq!(
        (converted.stamp_delay_s(), converted.calibration, converted.truth),
        (0.02, source.calibration, source.truth.clone())
    );
    assert_fails(FolderWriter::for_source(&original.path(""), &source), &["not empty"]);
}

#[test]
fn the_folder_replays_while_it_is_written_and_after_a_failure() {
    let (folder, written) = (Folder::new(), calibration(PixelFormat::Yuyv, 0));
    let numbered = |n| Arc::new(frame(n, Some(f64::from(n)), &written.colour.unwrap()));
    let mut writer = FolderWriter::create(&folder.path(""), &written).unwrap();
    (0..2).for_each(|n| writer.write(numbered(n)).unwrap());
    let replayable = || open(folder.path(""), &OpenOptions::default()).map_or(0, |source| frames(&source).len());
    assert!((0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10))).any(|_| replayable() == 2));

    folder.put("depth/000002.png/in the way", "");
    writer.write(numbered(2)).unwrap();
    assert_fails(writer.finish(), &["000002.png"]);
    assert_eq!(replayable(), 2);
}
