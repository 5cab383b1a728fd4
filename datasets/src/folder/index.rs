//! Index files: lines of `stamp image`, or of `stamp image stamp image` where depth and colour are associated.

use super::{
    calibration_file,
    contents::Contents,
    listing::{ImageFile, Listing, Shot},
    names,
};
use crate::{
    Error, Result,
    error::AtPath,
    input,
    table::{self, Clock, Row, Table, is_padding},
};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

pub(super) const DEPTH: &str = "depth.txt";
pub(super) const COLOUR: &str = "rgb.txt";
pub(super) const ASSOCIATIONS: [&str; 4] = ["associations.txt", "association.txt", "associate.txt", "associated.txt"];

pub(super) fn is_present(contents: &Contents) -> bool {
    contents.file(&[DEPTH]).or(contents.file(&ASSOCIATIONS)).is_some()
}

/// Whether a file is an index other than the two that are always read together.
pub(super) fn is_own_choice(file: &Path) -> bool {
    ![DEPTH, COLOUR].contains(&input::file_name(file).as_str())
        && input::read_text(file).is_ok_and(|text| !Table::new(&text, names_an_image).rows.is_empty())
}

/// Lists the images of `chosen`, or else of the folder's usual index files.
pub(super) fn list(contents: &Contents, chosen: Option<&Path>) -> Result<Listing> {
    let associations = contents.file(&ASSOCIATIONS);
    let main = chosen.or(contents.file(&[DEPTH])).or(associations).unwrap_or(&contents.folder);
    let mut listing = read(main, &contents.folder)?;
    let Some(first) = listing.shots.first().map(|shot| shot.depth.path.clone()) else {
        return Err(Error::file(main, "lists no images; expected lines such as `1305031102.16 depth/1.png`"));
    };
    if listing.colour_files().next().is_none() {
        // Our own recordings state their pairs exactly.
        let is_own = contents.file(&[calibration_file::NAME]).is_some();
        match (contents.file(&[COLOUR]), associations) {
            (colour, Some(pairs)) if is_own || colour.is_none() => listing.adopt_pairs(read(pairs, &contents.folder)?),
            (Some(colour), _) => listing.adopt_colour(read(colour, &contents.folder)?),
            (None, _) => {}
        }
    }
    listing.drop_absent();
    match listing.shots.is_empty() {
        true => Err(Error::file(main, format!("none of the images it lists is there, such as {}", first.display()))),
        false => Ok(listing),
    }
}

impl Listing {
    fn adopt_pairs(&mut self, pairs: Listing) {
        let colours: HashMap<_, _> = pairs.shots.into_iter().map(|shot| (shot.depth.path, shot.colour)).collect();
        self.shots.iter_mut().for_each(|shot| shot.colour = colours.get(&shot.depth.path).cloned().flatten());
    }

    fn adopt_colour(&mut self, colour: Listing) {
        self.heading += &colour.heading;
        self.loose_colour = colour.shots.into_iter().map(|shot| shot.depth).collect();
    }

    fn drop_absent(&mut self) {
        let counts = |listing: &Self| [listing.shots.len(), listing.colour_files().count()];
        let listed = counts(self);
        self.shots.retain(|shot| shot.depth.path.exists());
        self.loose_colour.retain(|file| file.path.exists());
        self.shots.iter_mut().for_each(|shot| drop(shot.colour.take_if(|file| !file.path.exists())));
        let present = counts(self);
        if present != listed {
            let [depth, colour] = [0, 1].map(|kind| listed[kind] - present[kind]);
            self.warnings.push(format!("skipped {depth} depth and {colour} colour images that are listed but absent"));
        }
    }
}

/// An index of one kind of image puts it in the place of depth.
fn read(file: &Path, folder: &Path) -> Result<Listing> {
    let mut listing = parse(&input::read_text(file)?, folder).at(file)?;
    let pairs = listing.shots.iter().filter_map(|shot| Some((&shot.depth.path, &shot.colour.as_ref()?.path)));
    let verdicts = pairs
        .filter(|(first, second)| first.exists() || second.exists())
        .take(8)
        .map(|(first, second)| (names::is_depth_image(first), names::is_depth_image(second)));
    if verdicts.into_iter().find(|(first, second)| first != second) == Some((false, true)) {
        for Shot { depth, colour } in &mut listing.shots {
            colour.iter_mut().for_each(|colour| std::mem::swap(depth, colour));
        }
    }
    Ok(listing)
}

fn parse(text: &str, folder: &Path) -> std::result::Result<Listing, String> {
    let table = Table::new(text, names_an_image);
    let rows = table.rows.iter().map(entries).collect::<std::result::Result<Vec<_>, _>>()?;
    let listed = || rows.iter().flatten();
    let is_numbered = listed().all(Entry::is_named_by_its_number);
    let clock = if is_numbered { Clock::FrameNumbers } else { Clock::of(listed().map(|entry| entry.stamp_text)) };
    let file = |entry: &Entry| ImageFile { time_s: clock.time_s(entry.stamp), path: resolve(folder, entry.path) };
    let shots = rows.iter().map(|row| Shot { depth: file(&row[0]), colour: row.get(1).map(file) }).collect();
    Ok(Listing { shots, loose_colour: Vec::new(), clock, heading: table.heading.join(" "), warnings: Vec::new() })
}

fn resolve(folder: &Path, listed: &str) -> PathBuf {
    folder.join(listed.replace('\\', "/"))
}

struct Entry<'a> {
    stamp: f64,
    stamp_text: &'a str,
    path: &'a str,
}

impl Entry<'_> {
    /// A spreadsheet may have turned frame 7 into `7.0`, but its image is still `7.png`.
    fn is_named_by_its_number(&self) -> bool {
        let stem = self.path.rsplit_once('.').and_then(|(path, _)| path.rsplit(['/', '\\']).next());
        self.stamp.fract() == 0.0 && self.stamp < 1e6 && stem == Some(&self.stamp.to_string())
    }
}

/// A row's one or two entries. A path may hold any separator, so its extension is what ends it.
fn entries<'a>(row: &Row<'a>) -> std::result::Result<Vec<Entry<'a>>, String> {
    let (mut entries, mut rest) = (Vec::new(), row.text);
    while !rest.is_empty() {
        let (stamp_text, after) = split_stamp(rest);
        let stamp = table::number(stamp_text).filter(|&stamp| table::is_time(stamp / 1e9));
        let stamp = stamp.ok_or_else(|| row.problem(format!("{} is not a time stamp", table::quoted(stamp_text))))?;
        let end = path_end(after).ok_or_else(|| row.problem("expected a .png or .jpg image after the stamp"))?;
        entries.push(Entry { stamp, stamp_text, path: &after[..end] });
        rest = after[end..].trim_start_matches(is_padding);
        if entries.len() == 2 && !rest.is_empty() {
            return Err(row.problem("expected no more than a depth and a colour image"));
        }
    }
    if entries.is_empty() { Err(row.problem("expected a stamp and an image")) } else { Ok(entries) }
}

fn split_stamp(text: &str) -> (&str, &str) {
    let word_end = |from: usize| text[from..].find(is_padding).map_or(text.len(), |length| from + length);
    let mut end = word_end(0);
    if text[end..].starts_with(',') {
        let with_decimals = word_end(end + 1);
        if with_decimals > end + 1 && table::number(&text[..with_decimals]).is_some() {
            end = with_decimals;
        }
    }
    (&text[..end], text[end..].trim_start_matches(is_padding))
}

fn path_end(text: &str) -> Option<usize> {
    text.match_indices('.').find_map(|(dot, _)| {
        let length = text[dot + 1..].bytes().take_while(u8::is_ascii_alphabetic).count();
        let (extension, after) = text[dot + 1..].split_at(length);
        let is_image = names::IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        (is_image && after.chars().next().is_none_or(is_padding)).then_some(dot + 1 + length)
    })
}

fn names_an_image(row: &Row) -> bool {
    path_end(row.text).is_some()
}
