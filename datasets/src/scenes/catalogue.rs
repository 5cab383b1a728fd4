//! The scenes: what stands in each, and how the camera moves.

use super::furniture::{Builder, WALL_M};
use super::path::{Stance, Waypoint, swing, through};
use super::pattern::{CORAL, CREAM, MUSTARD, OAK, Pattern, TEAL};
use super::random::Random;
use super::solid::{Finish, Solid};
use super::stage::{Script, Sensor};
use std::f64::consts::{PI, TAU};

/// A built-in scene.
#[derive(Debug, Clone, Copy)]
pub struct Scene {
    /// What follows `demo:` in a source.
    pub name: &'static str,
    /// One line on what it shows.
    pub description: &'static str,
    pub(super) script: fn() -> Script,
}

/// Every built-in scene; the first is the default.
pub const ALL: &[Scene] = &[
    Scene { name: "room", description: "A furnished room, scanned by hand with a Kinect", script: room },
    Scene { name: "d435", description: "The room as a D435 sees it: stereo noise, holes and shadows", script: d435 },
    Scene { name: "shake", description: "The room, with the camera shaken fast", script: shake },
    Scene { name: "moving-box", description: "The room, with a box moving through the view", script: moving_box },
    Scene { name: "covered", description: "A covered lens, then a jump to a place seen before", script: covered },
    Scene { name: "textured-wall", description: "Sliding along a flat, patterned wall", script: textured_wall },
    Scene { name: "bare-wall", description: "From furniture across a blank wall, on to furniture", script: bare_wall },
    Scene { name: "tour", description: "A loop through four rooms, with drift to correct", script: tour },
    Scene { name: "twins", description: "Two rooms that look alike", script: twins },
    Scene { name: "hall", description: "A long walk round a hall with ten times the room's surface", script: hall },
];

const TEXEL_M: f32 = 0.005;
const WALLPAPER: Finish = Finish(Pattern::Wallpaper, [242, 232, 212]);

const ROOM_PATH: [Waypoint; 6] = [
    [0.0, -0.25, -0.45, 1.35, 150.0, -17.0],
    [2.0, -0.45, -0.55, 1.42, 128.0, -19.0],
    [4.0, -0.3, -0.8, 1.45, 98.0, -21.0],
    [6.0, 0.2, -0.75, 1.35, 76.0, -19.0],
    [8.0, 0.4, -0.45, 1.3, 44.0, -17.0],
    [10.0, 0.25, -0.2, 1.4, 16.0, -20.0],
];

fn living_room() -> Vec<Solid> {
    let mut room = Builder::new(2, TEXEL_M);
    room.shell([2.2, 1.8], WALLPAPER);
    room.block([-1.0, 1.0], [-0.3, 0.85], [0.0, 0.012], Finish(Pattern::Patchwork(0.125), CORAL));
    room.at([0.05, 0.4], 8.0, Builder::table);
    room.at([0.0, 1.8], 180.0, |north| {
        north.sofa(TEAL);
        north.picture(1.2, [1.08, 1.72]);
        north.at([1.35, 0.0], 0.0, Builder::plant);
        north.at([-1.5, 0.0], 0.0, |it| it.bookcase(4));
    });
    room.at([-2.2, 0.0], 270.0, |west| {
        west.at([-0.85, 0.0], 0.0, Builder::sideboard);
        west.at([-0.85, 0.0], 0.0, |it| it.picture(0.8, [1.22, 1.74]));
        west.at([0.4, 0.0], 0.0, |it| it.bookcase(5));
    });
    room.at([2.2, 0.0], 90.0, |east| {
        east.at([0.85, 0.0], 0.0, Builder::crates);
        east.at([-0.2, 0.0], 0.0, Builder::sideboard);
        east.at([0.3, 0.0], 0.0, |it| it.picture(0.9, [1.2, 1.7]));
        east.cylinder([0.35, 0.95], [0.0, 0.38], 0.2, MUSTARD);
    });
    room.at([0.0, -1.8], 0.0, |south| south.furnish([-1.6, 1.6]));
    room.solids
}

fn room() -> Script {
    Script::new(living_room(), 300, |time_s| through(&ROOM_PATH, time_s))
}

fn d435() -> Script {
    Script { sensor: Sensor::D435, ..room() }
}

fn shake() -> Script {
    Script::new(living_room(), 150, |time_s| {
        let shaking = swing([0.04, 0.03, 0.035, 6.0, 4.0, 4.0], [1.9, 1.5, 2.3, 2.1, 2.7, 1.7], time_s);
        through(&ROOM_PATH, 2.0 + 0.8 * time_s) + shaking * time_s.min(1.0).powi(2)
    })
}

fn moving_box() -> Script {
    let mut mover = Builder::new(3, TEXEL_M);
    mover.at([0.0; 2], 25.0, |it| it.block([-0.19, 0.19], [-0.15, 0.15], [0.75, 1.22], Finish(Pattern::Art, CREAM)));
    // It exists only between two places that are out of view.
    let place = |time_s: f64| (2.5..7.5).contains(&time_s).then_some([0.5 * (5.0 - time_s) as f32, 0.45, 0.0]);
    Script { mover: mover.solids.pop().map(|solid| (solid, place as _)), ..room() }
}

fn covered() -> Script {
    let path = |time_s: f64| {
        let back = ((time_s - 5.0).clamp(0.0, 1.0) * PI / 2.0).sin().powi(2);
        through(&ROOM_PATH, 1.4 * time_s - 7.4 * back) + Stance::from([0.08, 0.06, -0.05, 3.0, 2.0, 0.0]) * back
    };
    Script { covered: 150..180, ..Script::new(living_room(), 240, path) }
}

fn textured_wall() -> Script {
    let mut wall = Builder::new(4, TEXEL_M);
    wall.wall([-2.4, 2.4], None, Finish(Pattern::Art, CREAM));
    let path =
        [[0.0, 0.75, 1.2, 1.3, -90.0, 0.0], [2.5, 0.0, 1.15, 1.4, -92.0, -2.0], [5.0, -0.75, 1.2, 1.3, -89.0, 0.0]];
    Script::new(wall.solids, 150, move |time_s| through(&path, time_s))
}

fn bare_wall() -> Script {
    let mut room = Builder::new(5, TEXEL_M);
    room.shell([2.4, 1.8], Finish(Pattern::Plain, [232, 226, 214]));
    room.at([0.0, 1.8], 180.0, |north| {
        for side in [-1.0, 1.0] {
            north.at([1.6 * side, 0.0], 0.0, Builder::sideboard);
            north.at([1.65 * side, 0.0], 0.0, |it| it.picture(0.8, [1.25, 1.8]));
            north.at([2.4 * side, 1.05], 90.0 * side, |it| it.bookcase(5));
        }
    });
    let path = [
        [0.0, -0.25, 0.55, 1.35, 152.0, -14.0],
        [1.5, -0.15, 0.6, 1.4, 138.0, -10.0],
        [3.5, 0.0, 0.65, 1.4, 90.0, -3.0],
        [5.5, 0.15, 0.6, 1.4, 42.0, -10.0],
        [7.0, 0.25, 0.55, 1.35, 28.0, -14.0],
    ];
    Script::new(room.solids, 210, move |time_s| through(&path, time_s))
}

fn tour() -> Script {
    const SIDE_M: f32 = 3.5;
    const LAP_S: f64 = 18.0;
    let mut flat = Builder::new(6, TEXEL_M);
    flat.floor_and_ceiling([-SIDE_M, SIDE_M], [-SIDE_M, SIDE_M]);
    let paints = [WALLPAPER.1, [208, 228, 218], [244, 216, 200], [210, 222, 242]];
    for (paint, turn_deg) in paints.into_iter().zip([0.0, 90.0, 180.0, 270.0]) {
        let paper = Finish(Pattern::Wallpaper, paint);
        flat.at([0.0; 2], turn_deg, |room| {
            room.at([0.0, WALL_M / 2.0], 0.0, |inner| inner.wall([0.0, SIDE_M], Some([0.8, 2.1]), paper));
            room.at([SIDE_M, 0.0], 90.0, |outer| {
                outer.wall([0.0, SIDE_M + WALL_M], None, paper);
                outer.furnish([0.3, SIDE_M - 0.1]);
            });
            room.at([SIDE_M, SIDE_M], 180.0, |outer| {
                outer.wall([0.0, SIDE_M], None, paper);
                outer.furnish([0.9, SIDE_M - 0.1]);
            });
        });
    }
    let path = |time_s: f64| {
        // Reaches walking pace within the first second.
        let angle = TAU * (time_s - 0.5 * (2.0 * time_s).tanh()) / LAP_S + 0.35;
        let outward_deg = 32.0 - 14.0 * (4.0 * angle + 1.2).cos();
        [1.4 * angle.cos(), 1.4 * angle.sin(), 1.4, angle.to_degrees() + 90.0 - outward_deg, -17.0, 0.0].into()
    };
    Script { skew: 0.013, ..Script::new(flat.solids, 620, path) }
}

fn twins() -> Script {
    const PITCH_M: f32 = 3.4;
    let mut flat = Builder::new(7, TEXEL_M);
    for twin in [0_u8, 1] {
        flat.at([PITCH_M * f32::from(twin), 0.0], 0.0, |room| {
            room.random = Random::new(7);
            room.floor_and_ceiling([-1.7, 1.7], [-1.0, 2.3]);
            room.at([0.0, -1.0], 0.0, |south| south.wall([-1.7, 1.7], None, WALLPAPER));
            room.at([1.7 - WALL_M, 0.0], 90.0, |east| east.wall([-1.0, 2.3], Some([-0.7, 0.8]), WALLPAPER));
            room.at([0.0, 2.3], 180.0, |north| {
                north.wall([-1.7, 1.7], None, WALLPAPER);
                north.at([0.6, 0.0], 0.0, |it| it.sofa(TEAL));
                north.at([-0.95, 0.0], 0.0, |it| it.bookcase(5));
                // The rooms differ only in a picture and in where the table stands.
                north.random = Random::new(twin.into());
                north.at([0.6, 0.0], 0.0, |it| it.picture(1.0, [1.1, 1.7]));
                north.at([0.5 - 0.5 * f32::from(twin), 1.25], 0.0, Builder::table);
            });
        });
    }
    flat.at([-1.7, 0.0], 270.0, |west| west.wall([-2.3, 1.0], None, WALLPAPER));
    flat.at([PITCH_M + 1.7, 0.0], 90.0, |door| door.wall([-0.7, 0.8], None, Finish(Pattern::Planks(0.2), OAK)));
    let path = [
        [0.0, -0.1, 0.0, 1.4, 108.0, -19.0],
        [2.5, 0.1, 0.0, 1.4, 80.0, -18.0],
        [4.5, 0.8, 0.0, 1.4, 42.0, -18.0],
        [6.5, 1.8, 0.0, 1.4, 40.0, -18.0],
        [8.5, 2.8, 0.0, 1.4, 72.0, -18.0],
        [10.5, 3.3, 0.0, 1.4, 106.0, -19.0],
        [13.0, 3.5, 0.0, 1.4, 80.0, -18.0],
    ];
    Script::new(flat.solids, 390, move |time_s| through(&path, time_s))
}

fn hall() -> Script {
    const HALF_M: [f32; 2] = [12.0, 4.5];
    const FRAMES: usize = 10_000;
    // Coarser texels, so that the scene's own memory stays small beside the map's.
    let mut hall = Builder::new(8, 2.0 * TEXEL_M);
    hall.shell(HALF_M, WALLPAPER);
    let [x, y] = HALF_M;
    for turn_deg in [0.0, 180.0] {
        hall.at([0.0; 2], turn_deg, |half| {
            half.at([0.0, -y], 0.0, |long| long.furnish([0.9 - x, x - 0.1]));
            half.at([x, 0.0], 90.0, |short| short.furnish([0.9 - y, y - 0.1]));
        });
    }
    // One lap, 2.3 m from the walls and facing them, looking from side to side and up and down.
    let [x, y] = HALF_M.map(|half| f64::from(half) - 2.3);
    let corners = [[-x, -y], [x, -y], [x, y], [-x, y], [-x, -y]];
    let seconds_per_m = FRAMES as f64 / 30.0 / (4.0 * (x + y));
    let (mut waypoints, mut start_s) = (Vec::new(), 0.0);
    for (leg, heading) in corners.windows(2).zip([-90.0, 0.0, 90.0, 180.0]) {
        let ([x, y], [dx, dy]) = (leg[0], [0, 1].map(|axis| leg[1][axis] - leg[0][axis]));
        let (steps, leg_s) = (dx.hypot(dy).round(), dx.hypot(dy) * seconds_per_m);
        let parts = (0..steps as u32).map(|step| (f64::from(step) + 0.5) / steps);
        waypoints.extend(parts.map(|part| [start_s + part * leg_s, x + part * dx, y + part * dy, 1.4, heading, -12.0]));
        start_s += leg_s;
    }
    Script::new(hall.solids, FRAMES, move |time_s| {
        through(&waypoints, time_s)
            + swing([0.0, 0.0, 0.05, 22.0, 12.0, 0.0], [0.0, 0.0, 0.07, 0.09, 0.14, 0.0], time_s)
    })
}
