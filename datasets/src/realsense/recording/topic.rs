//! The topics that matter, which both containers name alike.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Depth,
    Colour,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Device,
    DepthUnit,
    Encoding(Stream),
    Intrinsics(Stream),
    Extrinsics(Stream),
    Images(Stream),
    CompressedImages(Stream),
    Metadata(Stream),
}

impl Topic {
    pub fn parse(name: &str) -> Option<Self> {
        let parts: Vec<_> = name.strip_prefix("/device_0/")?.split('/').collect();
        let (stream, rest) = match parts.as_slice() {
            ["info"] => return Some(Self::Device),
            [_, "option", "Depth Units" | "Depth_Units", "value"] => return Some(Self::DepthUnit),
            [_, "Depth_0", rest @ ..] => (Stream::Depth, rest),
            [_, "Color_0", rest @ ..] => (Stream::Colour, rest),
            _ => return None,
        };
        Some(match rest {
            ["info"] => Self::Encoding(stream),
            ["info", "camera_info"] | ["camera_info"] => Self::Intrinsics(stream),
            ["tf", _] => Self::Extrinsics(stream),
            ["image", "data"] => Self::Images(stream),
            ["image", "data", "compressed" | "compressedDepth"] => Self::CompressedImages(stream),
            ["image", "metadata"] => Self::Metadata(stream),
            _ => return None,
        })
    }

    /// Whether its messages describe the recording, as against coming with every frame.
    pub fn describes(self) -> bool {
        !matches!(self, Self::Images(_) | Self::CompressedImages(_) | Self::Metadata(_))
    }
}
