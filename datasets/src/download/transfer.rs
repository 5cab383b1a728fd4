//! An HTTP download that resumes.

use super::{MAX_BYTES, Progress, Report};
use crate::{Error, Result, atomic, error::AtPath};
use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};
use ureq::{Agent, http::Uri, tls::TlsConfig};

const STALL_TIMEOUT: Duration = Duration::from_secs(15);
/// A broken connection is made again at once, as long as each one brought something.
const MAX_CONNECTIONS: usize = 20;

/// Adds to `file`, which lies at `path`, whatever it still lacks of `url`.
pub(super) fn complete(url: &str, file: &File, path: &Path, report: Report) -> Result<()> {
    let mut transfer = Transfer { agent: agent(url), url, file, path, report };
    let length = || file.metadata().map(|metadata| metadata.len()).at(path);
    for _ in 1..MAX_CONNECTIONS {
        let before = length()?;
        match transfer.attempt() {
            Err(Error::Download { .. }) if length()? > before => {}
            outcome => return outcome,
        }
    }
    transfer.attempt()
}

fn agent(url: &str) -> Agent {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which public archives do not need")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
        .user_agent(concat!("depthloom/", env!("CARGO_PKG_VERSION")))
        .https_only(url.starts_with("https:"))
        .http_status_as_error(false)
        .timeout_connect(Some(STALL_TIMEOUT))
        .timeout_per_read(Some(STALL_TIMEOUT));
    let is_local = url.parse().is_ok_and(|uri: Uri| matches!(uri.host(), Some("127.0.0.1" | "localhost")));
    if is_local { config.proxy(None) } else { config }.build().into()
}

struct Transfer<'a> {
    agent: Agent,
    url: &'a str,
    file: &'a File,
    path: &'a Path,
    report: Report<'a>,
}

impl Transfer<'_> {
    fn attempt(&mut self) -> Result<()> {
        let held_bytes = self.file.seek(SeekFrom::End(0)).at(self.path)?;
        // With the version that the bytes on disk came from, a server whose file has changed sends all of it.
        let version_path = self.path.with_extension("version");
        let mut request = self.agent.get(self.url);
        if held_bytes > 0 {
            request = request.header("Range", format!("bytes={held_bytes}-"));
            if let Some(version) = fs::read_to_string(&version_path).ok().filter(|version| !version.is_empty()) {
                request = request.header("If-Range", version);
            }
        }
        let response = request.call().map_err(|error| self.failure(error))?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let range = header("Content-Range").unwrap_or_default();
        let start = match response.status().as_u16() {
            200 => 0,
            206 if range.starts_with(&format!("bytes {held_bytes}-")) => held_bytes,
            416 if range == format!("bytes */{held_bytes}") => return Ok(()),
            206 | 416 if held_bytes > 0 => return self.cut_to(0).and_then(|()| self.attempt()),
            _ => return Err(self.failure(format!("the server answered {}", response.status()))),
        };
        let total_bytes = response.body().content_length().map(|length| length.saturating_add(start));
        self.cut_to(start)?;
        if start == 0 {
            let version = header("ETag").filter(|tag| !tag.starts_with("W/")).or(header("Last-Modified"));
            atomic::write_bytes(&version_path, version.unwrap_or_default().as_bytes())?;
        }
        self.append(response.into_body().into_reader(), Progress { unpacking: false, done_bytes: start, total_bytes })
    }

    fn append(&mut self, mut body: impl Read, mut progress: Progress) -> Result<()> {
        let mut buffer = vec![0; 1 << 16];
        loop {
            if progress.total_bytes.unwrap_or(progress.done_bytes) > MAX_BYTES {
                return Err(self.failure(format!("the archive is over the limit of {} GB", MAX_BYTES >> 30)));
            }
            (self.report)(progress)?;
            let broken = |cause| self.failure(format!("the connection broke ({cause}); downloading again resumes"));
            match body.read(&mut buffer).map_err(broken)? {
                0 => return Ok(()),
                count => {
                    self.file.write_all(&buffer[..count]).at(self.path)?;
                    progress.done_bytes += count as u64;
                }
            }
        }
    }

    fn cut_to(&mut self, length: u64) -> Result<()> {
        self.file.set_len(length).and_then(|()| self.file.seek(SeekFrom::Start(length))).map(drop).at(self.path)
    }

    fn failure(&self, problem: impl ToString) -> Error {
        Error::Download { url: self.url.into(), problem: problem.to_string() }
    }
}
