//! The file's framing: each section is its length, its bytes and their CRC-32.

use super::Problem;
use std::io::{self, ErrorKind, Read, Write};

const MAX_SECTION_BYTES: u32 = 1 << 27;

pub fn write_section(out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    let length = u32::try_from(bytes.len()).ok().filter(|length| *length <= MAX_SECTION_BYTES);
    out.write_all(&length.ok_or(ErrorKind::FileTooLarge)?.to_le_bytes())?;
    out.write_all(bytes)?;
    out.write_all(&crc32fast::hash(bytes).to_le_bytes())
}

pub struct Sections<R>(pub R);

impl<R: Read> Sections<R> {
    pub fn next(&mut self) -> Result<Vec<u8>, Problem> {
        let length = self.number()?;
        if length > MAX_SECTION_BYTES {
            return Err(format!(
                "the map is damaged: a section claims {length} bytes, over the limit of {MAX_SECTION_BYTES}"
            )
            .into());
        }
        // The buffer grows with what is really there, not with what the length claims.
        let mut bytes = Vec::new();
        self.0.by_ref().take(length.into()).read_to_end(&mut bytes)?;
        if self.number()? != crc32fast::hash(&bytes) {
            return Err("the map is damaged: a checksum does not match".into());
        }
        Ok(bytes)
    }

    pub fn end(mut self) -> Result<(), Problem> {
        match self.0.read(&mut [0])? {
            0 => Ok(()),
            _ => Err("the map is damaged: it goes on after its last keyframe".into()),
        }
    }

    fn number(&mut self) -> Result<u32, Problem> {
        let mut bytes = [0; 4];
        match self.0.read_exact(&mut bytes) {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => Err("the map is cut short".into()),
            outcome => Ok(outcome.map(|()| u32::from_le_bytes(bytes))?),
        }
    }
}
