//! Pixel formats in and YUV out, on the GPU, with ffmpeg as the judge.
//!
//! ffmpeg stretches the chroma of odd-sized images, so it converts the next even size, which is then cropped.

use depthloom_datasets::video::Film;
use depthloom_pipeline::{
    Calibration, ColourCamera, ColourImage, Frame, Gpu, Lens, Pipeline, PixelFormat, Preset, View, ViewTexture,
};
use std::sync::{Arc, LazyLock};
use std::{fs, path::Path, process::Command};

const SIZES: [[u32; 2]; 2] = [[48, 32], [37, 23]];
const EXACT: &str = "accurate_rnd+full_chroma_int+full_chroma_inp";

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open(None).unwrap());

fn noise(length: u32, seed: u32) -> Vec<u8> {
    (0..length).map(|index| crc32fast::hash(&(index ^ seed << 20).wrapping_pow(3).to_le_bytes()) as u8).collect()
}

fn ffmpeg(input_options: &str, input: &Path, output_options: &str) -> Vec<u8> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error"]).args(input_options.split_whitespace()).arg("-i").arg(input);
    let output =
        command.args(output_options.split_whitespace()).args(["-f", "rawvideo", "-"]).output().expect("ffmpeg");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn convert(bytes: &[u8], [width, height]: [u32; 2], from: &str, to: &str, sampling: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let input_options = format!("-f rawvideo -pix_fmt {from} -s {width}x{height}");
    ffmpeg(&input_options, file.path(), &format!("-vf scale=flags={sampling}+{EXACT} -pix_fmt {to}"))
}

/// The first `rows` rows of a plane, each cut or padded to `stride` bytes.
fn restride(plane: &[u8], old_stride: u32, stride: u32, rows: u32) -> Vec<u8> {
    let rows = plane.chunks(old_stride as usize).take(rows as usize);
    rows.flat_map(|row| row.iter().copied().chain([0xAA].into_iter().cycle()).take(stride as usize)).collect()
}

fn largest_difference(ours: &[u8], theirs: &[u8]) -> u8 {
    assert_eq!(ours.len(), theirs.len());
    ours.iter().zip(theirs).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

fn shown(camera: ColourCamera, bytes: Vec<u8>) -> Vec<u8> {
    let lens = Lens::pinhole(32, 24, [30.0, 30.0, 16.0, 12.0]);
    let calibration = Calibration { colour: Some(camera), ..Calibration::new(lens, 1000.0) };
    let mut pipeline = Pipeline::new(&GPU, &calibration, &Preset::Fast.settings()).unwrap();
    let colour = Some(ColourImage { time_s: 0.0, bytes });
    pipeline.push(Arc::new(Frame { time_s: 0.0, depth: vec![1000; lens.pixels()], colour })).unwrap();
    let view = ViewTexture::new(&GPU, camera.lens.width, camera.lens.height);
    pipeline.render(&View::Colour, &view).unwrap();
    view.read(&GPU).unwrap()
}

#[test]
fn every_input_format_agrees_with_ffmpeg() {
    use PixelFormat::*;
    let formats = [Rgb8, Bgr8, Rgba8, Bgra8, Y8, Yuyv, Uyvy, Nv12, I420];
    let names = ["rgb24", "bgr24", "rgb0", "bgr0", "gray", "yuyv422", "uyvy422", "nv12", "yuv420p"];
    for (format, name) in formats.into_iter().zip(names) {
        for (size @ [width, height], padding) in [(SIZES[0], 0), (SIZES[1], 0), (SIZES[1], 6)] {
            let even @ [even_width, even_height] = size.map(|side| side.next_multiple_of(2));
            let original = convert(&noise(3 * even_width * even_height, 1), even, "rgb24", name, "neighbor");
            let (row_bytes, stride_bytes) = (format.row_bytes(even_width), format.row_bytes(width) + padding);
            let mut bytes = restride(&original, row_bytes, stride_bytes, height);
            let chroma = &original[(row_bytes * even_height) as usize..];
            bytes.extend(match format {
                Nv12 => restride(chroma, row_bytes, stride_bytes.next_multiple_of(2), even_height / 2),
                _ => restride(chroma, row_bytes / 2, stride_bytes.div_ceil(2), even_height),
            });
            let camera = ColourCamera::registered(Lens::pinhole(width, height, [40.0, 40.0, 18.0, 12.0]));
            let ours = shown(ColourCamera { format, stride_bytes, ..camera }, bytes);
            let theirs =
                restride(&convert(&original, even, name, "rgba", "neighbor"), 4 * even_width, 4 * width, height);
            let difference = largest_difference(&ours, &theirs);
            println!("{format:?} {width}x{height} +{padding}: {difference}");
            assert!(difference <= 2, "{format:?} {width}x{height} is {difference} levels off");
        }
    }
}

fn film(path: &Path, [width, height]: [u32; 2], frames: &[Vec<u8>]) -> Film {
    let (mut film, view) =
        (Film::create(path, &GPU, [width, height], 30).unwrap(), ViewTexture::new(&GPU, width, height));
    for rgba in frames {
        let rows = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() };
        GPU.queue.write_texture(view.view().texture().as_image_copy(), rgba, rows, view.view().texture().size());
        film.write(&view).unwrap();
    }
    film
}

#[test]
fn a_y4m_film_agrees_with_ffmpeg() {
    let folder = tempfile::tempdir().unwrap();
    for size @ [width, height] in SIZES {
        let frames = [2, 3].map(|seed| convert(&noise(3 * width * height, seed), size, "rgb24", "rgba", "neighbor"));
        let path = folder.path().join("film.Y4M");
        film(&path, size, &frames).finish().unwrap();

        let even @ [even_width, even_height] = size.map(|side| side.next_multiple_of(2));
        let theirs = frames.map(|rgba| {
            let source =
                |pixel: u32| (pixel / even_width).min(height - 1) * width + (pixel % even_width).min(width - 1);
            let padded: Vec<_> =
                (0..even_width * even_height).map(|pixel| rgba.as_chunks::<4>().0[source(pixel) as usize]).collect();
            let yuv = convert(padded.as_flattened(), even, "rgba", "yuv420p", "area");
            [&restride(&yuv, even_width, width, height), &yuv[padded.len()..]].concat()
        });
        let difference = largest_difference(&ffmpeg("", &path, ""), &theirs.concat());
        println!("YUV out {width}x{height}: {difference}");
        assert!(difference <= 2, "{width}x{height} is {difference} levels off");
    }
}

#[test]
fn an_mp4_film_of_odd_size_keeps_its_frames_and_colours() {
    let folder = tempfile::tempdir().unwrap();
    let (path, colours) = (folder.path().join("-a film: é.mp4"), [[200, 60, 40, 255], [30, 90, 220, 255], [0; 4]]);
    film(&path, [65, 49], &colours.map(|rgba| rgba.repeat(65 * 49))).finish().unwrap();
    let middles = ffmpeg("", &path, "-vf crop=2:2 -pix_fmt rgb24");
    let expected = [[200, 60, 40], [30, 90, 220], [26, 28, 33]].map(|rgb| rgb.repeat(4));
    assert!(largest_difference(&middles, &expected.concat()) <= 6, "{middles:?}");
}

#[test]
fn an_unfinished_film_leaves_the_earlier_file_and_nothing_else() {
    for name in ["film.y4m", "film.mp4"] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, "earlier").unwrap();
        drop(film(&path, [2, 2], &[vec![255; 16]]));
        assert_eq!(
            (fs::read_to_string(&path).unwrap(), folder.path().read_dir().unwrap().count()),
            ("earlier".into(), 1)
        );
    }
    let refusal = Film::create(Path::new("film.gif"), &GPU, [2, 2], 30).err().unwrap();
    assert!(refusal.to_string().contains(".y4m or .mp4"));
}
