//! Films of the reconstruction.

use crate::{Error, Result, atomic, error::AtPath, input};
use depthloom_pipeline::{Gpu, ViewTexture, YuvConverter};
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::{fs::File, path::Path, path::PathBuf};
use tempfile::NamedTempFile;

/// A video being written: `.y4m`, or `.mp4` through the `ffmpeg` on PATH.
///
/// The file appears at [`Film::finish`]; until then an earlier one stays whole.
pub struct Film {
    path: PathBuf,
    converter: YuvConverter,
    encoder: Option<Ffmpeg>,
    unfinished: NamedTempFile,
}

impl Film {
    /// Starts a film of `size` pixels, in the format that the path's extension names.
    pub fn create(path: &Path, gpu: &Gpu, size: [u32; 2], frames_per_s: u32) -> Result<Self> {
        let extension = input::extension(path);
        if !["y4m", "mp4"].contains(&extension.as_str()) || path.is_dir() {
            return Err(Error::file(path, "a video must be a file that ends in .y4m or .mp4"));
        }
        let converter = YuvConverter::new(gpu, size)?;
        let unfinished = atomic::temporary_in(atomic::folder_of(path)).at(path)?;
        let encoder = (extension == "mp4").then(|| Ffmpeg::start(unfinished.path())).transpose().at(path)?;
        let mut film = Self { path: path.into(), converter, encoder, unfinished };
        let [width, height] = size;
        film.send(
            format!("YUV4MPEG2 W{width} H{height} F{frames_per_s}:1 Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n").as_bytes(),
        )?;
        Ok(film)
    }

    /// Adds what has been drawn into `view` as the next frame.
    pub fn write(&mut self, view: &ViewTexture) -> Result<()> {
        let planes = self.converter.convert(view)?;
        self.send(b"FRAME\n").and_then(|()| self.send(&planes))
    }

    /// Completes the file and puts it in place.
    pub fn finish(mut self) -> Result<()> {
        self.encoder.as_mut().map_or(Ok(()), Ffmpeg::finish).at(&self.path)?;
        self.unfinished.persist(&self.path).map(drop).map_err(io::Error::from).at(&self.path)
    }

    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.encoder {
            Some(encoder) => encoder.send(bytes),
            None => self.unfinished.as_file().write_all(bytes),
        }
        .at(&self.path)
    }
}

/// An ffmpeg process that turns a Y4M stream into an MP4 file.
struct Ffmpeg {
    process: Child,
    complaints: File,
}

impl Ffmpeg {
    fn start(output: &Path) -> io::Result<Self> {
        let complaints = tempfile::tempfile()?;
        let mut command = Command::new("ffmpeg");
        command.args(["-loglevel", "error", "-y", "-f", "yuv4mpegpipe", "-i", "-"]);
        // H.264 needs even sides, and players assume BT.709 for large pictures unless told otherwise.
        command.args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,setparams=colorspace=smpte170m", "-f", "mp4"]);
        command
            .arg(std::path::absolute(output)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(complaints.try_clone()?);
        // Out of the terminal's reach, so that Ctrl-C lets the film be finished.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let process = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("an .mp4 needs ffmpeg on PATH; install it, or ask for a .y4m"),
            _ => error,
        })?;
        Ok(Self { process, complaints })
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let input = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        // ffmpeg's own words say more than a broken pipe.
        input.write_all(bytes).or_else(|error| self.finish().and(Err(error)))
    }

    fn finish(&mut self) -> io::Result<()> {
        let status = self.process.wait()?;
        if status.success() {
            return Ok(());
        }
        let mut complaints = String::new();
        self.complaints.rewind().and_then(|()| self.complaints.read_to_string(&mut complaints))?;
        Err(io::Error::other(format!("ffmpeg failed ({status}): {}", complaints.trim())))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
