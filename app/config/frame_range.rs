//! A span of frame numbers, written `A..B`.

use anyhow::{Context, Error, Result, ensure};
use std::{fmt, ops::Range, str::FromStr};

/// Frames from `start`, counted from 0, up to but without `end`. The default is all of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct FrameRange {
    /// The first frame.
    pub start: usize,
    /// The frame after the last; `None` goes on to the source's end.
    pub end: Option<usize>,
}

impl FrameRange {
    /// The part of it that a source of `count` frames has, which must not be empty.
    pub fn within(self, count: usize) -> Result<Range<usize>> {
        ensure!(self.start < count, "frames {self} lie beyond the source, which has {count}");
        Ok(self.start..self.end.unwrap_or(count).min(count))
    }
}

impl FromStr for FrameRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bound = |text: &str| if text.trim().is_empty() { Some(None) } else { text.trim().parse().ok().map(Some) };
        let bounds = text.split_once("..").and_then(|(start, end)| bound(start).zip(bound(end)));
        let (start, end) = bounds.with_context(|| format!("`{text}` is not a range such as 0..100, 50.. or ..100"))?;
        let start = start.unwrap_or(0);
        ensure!(end.is_none_or(|end| start < end), "`{text}` holds no frame: the second number is excluded");
        Ok(Self { start, end })
    }
}

impl TryFrom<String> for FrameRange {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for FrameRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}..{}", self.start, self.end.map(|end| end.to_string()).unwrap_or_default())
    }
}
