//! Walls and furniture. A piece stands with its back to the line y = 0, centred on x = 0, and faces +y.

use super::pattern::{ACCENTS, CORAL, CREAM, LEAF, OAK, Pattern, WALNUT};
use super::random::Random;
use super::solid::{Finish, Shape, Solid};
use super::texture::Rgb;
use nalgebra::{Isometry3, Vector3};

pub(super) const CEILING_M: f32 = 2.6;
pub(super) const WALL_M: f32 = 0.12;
const DOOR_HEIGHT_M: f32 = 2.15;
const BOARD: Finish = Finish(Pattern::Planks(0.07), WALNUT);

/// Collects solids, placed relative to a movable frame on the floor.
pub(super) struct Builder {
    pub solids: Vec<Solid>,
    pub random: Random,
    scene_from_here: Isometry3<f32>,
    texel_m: f32,
}

impl Builder {
    pub fn new(seed: u64, texel_m: f32) -> Self {
        Self { solids: Vec::new(), random: Random::new(seed), scene_from_here: Isometry3::identity(), texel_m }
    }

    /// Builds with the origin moved to `[x, y]` and turned anticlockwise.
    pub fn at(&mut self, [x, y]: [f32; 2], turn_deg: f32, build: impl FnOnce(&mut Self)) {
        let outer = self.scene_from_here;
        self.scene_from_here *= Isometry3::new(Vector3::new(x, y, 0.0), Vector3::z() * turn_deg.to_radians());
        build(self);
        self.scene_from_here = outer;
    }

    fn add(&mut self, shape: Shape, [x, y, z]: [f32; 3], half_size_m: [f32; 3], finish: Finish) {
        self.solids.push(Solid {
            shape,
            scene_from_solid: self.scene_from_here * Isometry3::translation(x, y, z),
            half_size_m: half_size_m.into(),
            finish,
            seed: self.random.bits(),
            texel_m: self.texel_m,
            textures: Default::default(),
        });
    }

    /// A block between two values of x, of y and of z.
    pub fn block(&mut self, x: [f32; 2], y: [f32; 2], z: [f32; 2], finish: Finish) {
        let centre = [x, y, z].map(|[a, b]| (a + b) / 2.0);
        self.add(Shape::Block, centre, [x, y, z].map(|[a, b]| (b - a).abs() / 2.0), finish);
    }

    pub fn ball(&mut self, centre: [f32; 3], radius_m: f32, colour: Rgb) {
        self.add(Shape::Ball, centre, [radius_m; 3], Finish(Pattern::Plain, colour));
    }

    pub fn cylinder(&mut self, [x, y]: [f32; 2], [bottom, top]: [f32; 2], radius_m: f32, colour: Rgb) {
        let half_size_m = [radius_m, radius_m, (top - bottom) / 2.0];
        self.add(Shape::Cylinder, [x, y, (bottom + top) / 2.0], half_size_m, Finish(Pattern::Plain, colour));
    }

    fn accent(&mut self) -> Rgb {
        self.random.pick(&ACCENTS)
    }

    pub fn floor_and_ceiling(&mut self, x: [f32; 2], y: [f32; 2]) {
        self.block(x, y, [-WALL_M, 0.0], Finish(Pattern::Planks(0.14), OAK));
        self.block(x, y, [CEILING_M, CEILING_M + WALL_M], Finish(Pattern::Patchwork(0.5), CREAM));
    }

    /// A wall behind y = 0, with a doorway if one is given.
    pub fn wall(&mut self, [start, end]: [f32; 2], doorway: Option<[f32; 2]>, finish: Finish) {
        let depth = [-WALL_M, 0.0];
        let Some(doorway) = doorway else { return self.block([start, end], depth, [0.0, CEILING_M], finish) };
        self.block([start, doorway[0]], depth, [0.0, CEILING_M], finish);
        self.block(doorway, depth, [DOOR_HEIGHT_M, CEILING_M], finish);
        self.block([doorway[1], end], depth, [0.0, CEILING_M], finish);
    }

    /// A closed room around the origin.
    pub fn shell(&mut self, [x, y]: [f32; 2], walls: Finish) {
        self.floor_and_ceiling([-x, x], [-y, y]);
        for (turn_deg, half_length, distance) in [(0.0, x, y), (90.0, y, x), (180.0, x, y), (270.0, y, x)] {
            let extent = [-half_length - WALL_M, half_length + WALL_M];
            self.at([0.0; 2], turn_deg, |side| side.at([0.0, -distance], 0.0, |wall| wall.wall(extent, None, walls)));
        }
    }

    pub fn picture(&mut self, width_m: f32, z: [f32; 2]) {
        self.block([-width_m / 2.0, width_m / 2.0], [0.0, 0.04], z, Finish(Pattern::Art, CREAM));
    }

    /// 1.8 m wide.
    pub fn sofa(&mut self, colour: Rgb) {
        let cloth = Finish(Pattern::Patchwork(0.11), colour);
        self.block([-0.72, 0.72], [0.0, 0.82], [0.0, 0.42], cloth);
        self.block([-0.72, 0.72], [0.0, 0.24], [0.42, 0.86], cloth);
        for side in [-1.0, 1.0] {
            self.block([0.72 * side, 0.9 * side], [0.0, 0.86], [0.0, 0.62], cloth);
            let cushion = Finish(Pattern::Patchwork(0.06), self.random.pick(&[CORAL, CREAM, ACCENTS[2]]));
            self.at([0.46 * side, 0.3], 14.0 * side, |it| it.block([-0.18, 0.18], [-0.1, 0.08], [0.42, 0.74], cushion));
        }
    }

    /// 1 m wide.
    pub fn bookcase(&mut self, shelves: u8) {
        let top = 0.08 + 0.36 * f32::from(shelves);
        for side in [-1.0, 1.0] {
            self.block([0.44 * side, 0.5 * side], [0.0, 0.34], [0.0, top], BOARD);
        }
        for shelf in 0..=shelves {
            let z = 0.08 + 0.36 * f32::from(shelf);
            self.block([-0.44, 0.44], [0.0, 0.34], [z - 0.08, z], BOARD);
            if shelf < shelves {
                let front = self.random.between(0.22, 0.3);
                self.block([-0.44, 0.44], [0.0, front], [z, z + 0.28], Finish(Pattern::Books, [52, 40, 34]));
            }
        }
    }

    /// 1.2 m wide, with things on it.
    pub fn sideboard(&mut self) {
        let (top, paint) = (self.random.between(0.65, 0.9), self.accent());
        self.block([-0.56, 0.56], [0.0, 0.42], [0.0, top - 0.06], Finish(Pattern::Planks(0.1), paint));
        self.block([-0.6, 0.6], [0.0, 0.46], [top - 0.06, top], Finish(Pattern::Planks(0.07), OAK));
        for x in [-0.38, 0.0, 0.38] {
            self.ornament([x, 0.23], top);
        }
    }

    /// A low table around the origin.
    pub fn table(&mut self) {
        self.block([-0.36, 0.36], [-0.17, 0.17], [0.0, 0.32], BOARD);
        self.block([-0.45, 0.45], [-0.26, 0.26], [0.32, 0.41], Finish(Pattern::Planks(0.07), [228, 196, 150]));
        for x in [-0.22, 0.22] {
            self.ornament([x, 0.0], 0.41);
        }
    }

    /// A vase, a globe or a parcel, standing at height `z`.
    fn ornament(&mut self, [x, y]: [f32; 2], z: f32) {
        let (colour, size_m) = (self.accent(), self.random.between(0.08, 0.125));
        match self.random.pick(&[Shape::Ball, Shape::Cylinder, Shape::Block]) {
            Shape::Ball => self.ball([x, y, z + 0.85 * size_m], size_m, colour),
            Shape::Cylinder => self.cylinder([x, y], [z, z + 2.6 * size_m], 0.75 * size_m, colour),
            Shape::Block => self.parcel([x, y], size_m, [z, z + 1.6 * size_m]),
        }
    }

    fn parcel(&mut self, centre: [f32; 2], half_m: f32, z: [f32; 2]) {
        let (turn_deg, paper) = (self.random.between(0.0, 90.0), Finish(Pattern::Patchwork(0.07), self.accent()));
        self.at(centre, turn_deg, |it| it.block([-half_m, half_m], [-half_m, half_m], z, paper));
    }

    /// 0.6 m wide.
    pub fn crates(&mut self) {
        let top = self.random.between(0.35, 0.55);
        self.parcel([0.0, 0.34], 0.22, [0.0, top]);
        self.parcel([0.0, 0.34], 0.15, [top, top + 0.3]);
    }

    /// 0.6 m wide.
    pub fn plant(&mut self) {
        self.cylinder([0.0, 0.32], [0.0, 0.42], 0.18, [198, 112, 78]);
        let mut z = 0.4;
        for radius_m in [0.26, 0.2, 0.14] {
            let [x, y] = [0.0, 0.32].map(|at| at + self.random.between(-0.04, 0.04));
            self.ball([x, y, z + 0.7 * radius_m], radius_m, LEAF);
            z += 1.45 * radius_m;
        }
    }

    /// Lines the wall between two values of x with furniture and pictures chosen at random.
    pub fn furnish(&mut self, [mut x, end]: [f32; 2]) {
        type Piece = (f32, fn(&mut Builder));
        let pieces: [Piece; 5] = [
            (1.8, |it| {
                let colour = it.accent();
                it.sofa(colour);
                it.picture(1.1, [1.1, 1.75]);
            }),
            (1.2, |it| {
                it.sideboard();
                it.picture(0.8, [1.3, 1.85]);
            }),
            (1.0, |it| {
                let shelves = it.random.pick(&[3, 4, 5]);
                it.bookcase(shelves);
            }),
            (0.6, Self::plant),
            (0.6, Self::crates),
        ];
        let mut previous = None;
        loop {
            let fits = |index: &usize| x + pieces[*index].0 <= end && Some(*index) != previous;
            let choices: Vec<_> = (0..pieces.len()).filter(fits).collect();
            if choices.is_empty() {
                return;
            }
            let (width_m, build) = pieces[*previous.insert(self.random.pick(&choices))];
            self.at([x + width_m / 2.0, 0.0], 0.0, build);
            x += width_m + self.random.between(0.1, 0.3);
        }
    }
}
