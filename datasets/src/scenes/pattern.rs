//! What surfaces look like. Every face is painted from its own seed, so nothing repeats.

use super::random::Random;
use super::texture::{Canvas, Rgb};

pub(super) const CORAL: Rgb = [226, 104, 82];
pub(super) const TEAL: Rgb = [52, 142, 148];
pub(super) const MUSTARD: Rgb = [236, 184, 72];
pub(super) const NAVY: Rgb = [46, 68, 112];
pub(super) const LEAF: Rgb = [92, 152, 88];
pub(super) const CREAM: Rgb = [246, 238, 222];
pub(super) const OAK: Rgb = [204, 158, 108];
pub(super) const WALNUT: Rgb = [134, 92, 62];
pub(super) const ACCENTS: [Rgb; 7] = [CORAL, TEAL, MUSTARD, NAVY, LEAF, [142, 84, 128], [126, 176, 214]];
const SHADOW: Rgb = [36, 28, 26];
const WHITE: Rgb = [255; 3];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Pattern {
    /// One flat colour.
    Plain,
    /// Clouded plaster with scattered chips.
    Wallpaper,
    /// Boards of a given width in metres.
    Planks(f32),
    /// Squares of a given size in metres, in shades of the colour.
    Patchwork(f32),
    /// Overlapping shapes inside a border.
    Art,
    /// A row of spines.
    Books,
}

impl Pattern {
    pub fn paint(self, canvas: &mut Canvas, random: &mut Random) {
        match self {
            Self::Plain => {}
            Self::Wallpaper => wallpaper(canvas, random),
            Self::Planks(width_m) => planks(canvas, random, width_m),
            Self::Patchwork(cell_m) => patchwork(canvas, random, cell_m),
            Self::Art => art(canvas, random),
            Self::Books => books(canvas, random),
        }
    }
}

/// The lower left corners of a grid's cells.
fn cells(size_m: [f32; 2], cell_m: f32) -> impl Iterator<Item = [f32; 2]> {
    let [columns, rows] = size_m.map(|side| (side / cell_m).ceil() as usize);
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [column, row].map(|index| index as f32 * cell_m)))
}

/// Lightens or darkens a rectangle by a random amount, up to `most`.
fn tint(canvas: &mut Canvas, random: &mut Random, corner_m: [f32; 2], size_m: [f32; 2], most: f32) {
    canvas.rectangle(corner_m, size_m, random.pick(&[SHADOW, WHITE]), random.between(0.0, most));
}

fn wallpaper(canvas: &mut Canvas, random: &mut Random) {
    for cell in cells(canvas.size_m, 0.4) {
        let (centre, radius_m) = (cell.map(|at| at + random.between(0.0, 0.4)), random.between(0.12, 0.3));
        canvas.disc(centre, radius_m, radius_m, random.pick(&[MUSTARD, WHITE, WHITE]), 0.2);
    }
    for cell in cells(canvas.size_m, 0.17) {
        let corner = cell.map(|at| at + random.between(0.0, 0.14));
        let size_m = [(); 2].map(|()| random.between(0.025, 0.085));
        canvas.rectangle(corner, size_m, random.pick(&[TEAL, NAVY, WALNUT, CORAL, WHITE]), random.between(0.18, 0.5));
    }
}

fn planks(canvas: &mut Canvas, random: &mut Random, width_m: f32) {
    for row in 0..(canvas.size_m[1] / width_m).ceil() as usize {
        let (mut x, y) = (random.between(-4.0, 0.0) * width_m, row as f32 * width_m);
        while x < canvas.size_m[0] {
            let length_m = random.between(3.0, 7.0) * width_m;
            tint(canvas, random, [x, y], [length_m, width_m], 0.24);
            for _ in 0..4 {
                let grain = [x + random.between(0.0, 0.6) * length_m, y + random.between(0.0, 0.85) * width_m];
                tint(canvas, random, grain, [0.4 * length_m, 0.12 * width_m], 0.14);
            }
            canvas.rectangle([x, y], [length_m, 0.007], SHADOW, 0.35);
            canvas.rectangle([x, y], [0.007, width_m], SHADOW, 0.35);
            x += length_m;
        }
    }
}

fn patchwork(canvas: &mut Canvas, random: &mut Random, cell_m: f32) {
    for cell in cells(canvas.size_m, cell_m) {
        tint(canvas, random, cell, [cell_m; 2], 0.28);
        if random.between(0.0, 1.0) < 0.2 {
            let corner = cell.map(|at| at + random.between(0.1, 0.4) * cell_m);
            canvas.rectangle(corner, [0.5 * cell_m; 2], random.pick(&[CREAM, MUSTARD, NAVY]), 0.7);
        }
    }
}

fn art(canvas: &mut Canvas, random: &mut Random) {
    let [width_m, height_m] = canvas.size_m;
    for shape in 0..(8.0 + 70.0 * width_m * height_m) as usize {
        let at = canvas.size_m.map(|side| random.between(-0.05, side));
        let size_m = [(); 2].map(|()| random.between(0.04, 0.2));
        match shape % 4 {
            0 => canvas.disc(at, 0.6 * size_m[0], 0.0, random.pick(&ACCENTS), 0.95),
            _ => canvas.rectangle(at, size_m, random.pick(&ACCENTS), 0.9),
        }
    }
    for (inset_m, colour) in [(0.045, CREAM), (0.02, WALNUT)] {
        for far in [0.0, 1.0] {
            canvas.rectangle([far * (width_m - inset_m), 0.0], [inset_m, height_m], colour, 1.0);
            canvas.rectangle([0.0, far * (height_m - inset_m)], [width_m, inset_m], colour, 1.0);
        }
    }
}

fn books(canvas: &mut Canvas, random: &mut Random) {
    let mut x = 0.0;
    while x < canvas.size_m[0] {
        let (width_m, height_m) = (random.between(0.03, 0.07), random.between(0.65, 0.95) * canvas.size_m[1]);
        canvas.rectangle([x, 0.0], [width_m - 0.004, height_m], random.pick(&ACCENTS), 1.0);
        tint(canvas, random, [x, 0.0], [width_m - 0.004, height_m], 0.3);
        let label = [x + 0.2 * width_m, random.between(0.2, 0.7) * height_m];
        canvas.rectangle(label, [0.5 * width_m, random.between(0.02, 0.06)], CREAM, 0.9);
        x += width_m;
    }
}
