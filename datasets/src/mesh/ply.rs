//! PLY: written in binary, read in all three encodings.

use super::{add_polygon, put_floats, put_indices, write_records};
use crate::table::quoted;
use depthloom_pipeline::Mesh;
use std::io::{self, Write};

const MAX_HEADER_BYTES: usize = 1 << 16;
/// The vertex properties that are kept, three for each of a mesh's lists.
const KEPT: [&str; 9] = ["x", "y", "z", "nx", "ny", "nz", "red", "green", "blue"];

/// Without `triangles`, a point cloud.
pub(super) fn write(out: &mut dyn Write, mesh: &Mesh, triangles: Option<&[[u32; 3]]>) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment metres\nelement vertex {}", mesh.positions_m.len())?;
    let lists = [("float", true), ("float", !mesh.normals.is_empty()), ("uchar", !mesh.colours.is_empty())];
    for (names, (kind, _)) in KEPT.chunks(3).zip(lists).filter(|(_, (_, is_present))| *is_present) {
        names.iter().try_for_each(|name| writeln!(out, "property {kind} {name}"))?;
    }
    if let Some(triangles) = triangles {
        writeln!(out, "element face {}\nproperty list uchar int vertex_indices", triangles.len())?;
    }
    writeln!(out, "end_header")?;
    write_records(out, mesh.positions_m.len(), |index, bytes| {
        put_floats(bytes, mesh.positions_m[index]);
        mesh.normals.get(index).into_iter().for_each(|&normal| put_floats(bytes, normal));
        mesh.colours.get(index).into_iter().for_each(|colour| bytes.extend_from_slice(colour));
    })?;
    let triangles = triangles.unwrap_or_default();
    write_records(out, triangles.len(), |index, bytes| {
        bytes.push(3);
        put_indices(bytes, triangles[index]);
    })
}

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh, String> {
    let (elements, mut body) = parse_header(bytes)?;
    let mut mesh = Mesh::default();
    for element in elements.iter().filter(|element| !element.properties.is_empty()) {
        let Element { name, count, .. } = element;
        if count.saturating_mul(element.properties.len()) > body.rest.len() {
            return Err(format!("claims {count} of {}, more than the file can hold", quoted(name)));
        }
        let has =
            |list: usize| (3 * list..3 * list + 3).all(|slot| element.properties.iter().any(|p| p.slot == Some(slot)));
        let (is_vertex, has_normals, has_colours) = (name == "vertex", has(1), has(2));
        if is_vertex && !(has(0) && mesh.positions_m.is_empty()) {
            return Err("needs one `vertex` element, with x, y and z".into());
        }
        let (mut kept, mut polygon) = ([[0.0; 3]; 3], Vec::new());
        for index in 0..*count {
            body.read_record(element, kept.as_flattened_mut(), &mut polygon)
                .ok_or_else(|| format!("{} {index} is damaged or cut short", quoted(name)))?;
            if is_vertex {
                mesh.positions_m.push(kept[0]);
                mesh.normals.extend(has_normals.then_some(kept[1]));
                mesh.colours.extend(has_colours.then(|| kept[2].map(|level| level as u8)));
            } else if name == "face" {
                add_polygon(&mut mesh, &polygon);
            }
        }
    }
    Ok(mesh)
}

struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

struct Property {
    /// The type of a list's length.
    length: Option<Scalar>,
    value: Scalar,
    /// Its place in [`KEPT`].
    slot: Option<usize>,
    is_polygon: bool,
}

#[derive(Clone, Copy)]
enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

struct Body<'a> {
    rest: &'a [u8],
    encoding: Encoding,
}

fn parse_header(bytes: &[u8]) -> Result<(Vec<Element>, Body<'_>), String> {
    let (mut elements, mut encoding, mut offset) = (Vec::<Element>::new(), None, 0);
    for (index, line) in bytes[..bytes.len().min(MAX_HEADER_BYTES)].split_inclusive(|&byte| byte == b'\n').enumerate() {
        offset += line.len();
        let line = String::from_utf8_lossy(line).to_lowercase();
        let bad_line = || format!("line {}: {} is not PLY", index + 1, quoted(&line));
        match line.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["ply"] | ["comment" | "obj_info", ..] => {}
            ["format", "ascii", _] => encoding = Some(Encoding::Text),
            ["format", "binary_little_endian", _] => encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", _] => encoding = Some(Encoding::BigEndian),
            ["element", name, count] => {
                let count = count.parse().map_err(|_| bad_line())?;
                elements.push(Element { name: name.into(), count, properties: Vec::new() });
            }
            ["property", ref words @ ..] => {
                let (element, property) = elements.last_mut().zip(Property::parse(words)).ok_or_else(bad_line)?;
                element.properties.push(property);
            }
            ["end_header"] => {
                return Ok((
                    elements,
                    Body { rest: &bytes[offset..], encoding: encoding.ok_or("has no `format` line")? },
                ));
            }
            _ => return Err(bad_line()),
        }
    }
    Err("has no `end_header` line".into())
}

impl Property {
    fn parse(words: &[&str]) -> Option<Self> {
        let (length, value, name) = match *words {
            ["list", length, value, name] => (Some(Scalar::named(length)?), value, name),
            [value, name] => (None, value, name),
            _ => return None,
        };
        let slot = KEPT.iter().position(|kept| *kept == name).filter(|_| length.is_none());
        Some(Self { length, value: Scalar::named(value)?, slot, is_polygon: name.starts_with("vertex_ind") })
    }
}

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::Signed(1),
            "short" | "int16" => Self::Signed(2),
            "int" | "int32" => Self::Signed(4),
            "uchar" | "uint8" => Self::Unsigned(1),
            "ushort" | "uint16" => Self::Unsigned(2),
            "uint" | "uint32" => Self::Unsigned(4),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => return None,
        })
    }
}

impl Body<'_> {
    fn read_record(&mut self, element: &Element, kept: &mut [f32], polygon: &mut Vec<u32>) -> Option<()> {
        polygon.clear();
        for property in &element.properties {
            let length = property.length.map_or(Some(1), |length| self.whole_number(length))?;
            for _ in 0..length {
                match property.slot {
                    _ if property.is_polygon => polygon.push(self.whole_number(property.value)?),
                    Some(slot) => kept[slot] = self.number(property.value)? as f32,
                    None => _ = self.number(property.value)?,
                }
            }
        }
        Some(())
    }

    fn whole_number(&mut self, scalar: Scalar) -> Option<u32> {
        let value = self.number(scalar)?;
        Some(value as u32).filter(|&whole| f64::from(whole) == value)
    }

    fn number(&mut self, scalar: Scalar) -> Option<f64> {
        if self.encoding == Encoding::Text {
            let text = self.rest.trim_ascii_start();
            let (value, length) = fast_float2::parse_partial(text).ok()?;
            self.rest = &text[length..];
            return Some(value);
        }
        let (Scalar::Signed(size) | Scalar::Unsigned(size) | Scalar::Float(size)) = scalar;
        let bytes = self.rest.split_off(..size)?.iter();
        let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits =
            if self.encoding == Encoding::BigEndian { bytes.fold(0, shift_in) } else { bytes.rfold(0, shift_in) };
        Some(match scalar {
            Scalar::Unsigned(_) => bits as f64,
            Scalar::Signed(_) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Scalar::Float(4) => f32::from_bits(bits as u32).into(),
            Scalar::Float(_) => f64::from_bits(bits),
        })
    }
}
