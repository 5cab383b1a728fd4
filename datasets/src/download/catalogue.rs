//! The public sequences and their addresses.

use super::Sequence;

const ICL: &str = "https://www.doc.ic.ac.uk/~ahanda";
const TUM: &str = "https://cvg.cit.tum.de/rgbd/dataset";

/// The camera, the sequence's name and what it shows.
const TUM_SEQUENCES: [(u32, &str, &str); 24] = [
    (1, "xyz", "slow shifts in front of a desk"),
    (1, "rpy", "turns on the spot"),
    (1, "desk", "fast sweeps over desks"),
    (1, "desk2", "the same desks again"),
    (1, "room", "a loop through an office"),
    (1, "360", "a full turn in an office"),
    (1, "floor", "a wooden floor"),
    (1, "plant", "around a plant"),
    (1, "teddy", "around a teddy bear"),
    (2, "xyz", "very slow shifts"),
    (2, "rpy", "very slow turns"),
    (2, "desk", "a loop around two desks"),
    (2, "desk_with_person", "a desk at which a person works"),
    (2, "large_with_loop", "a loop through a hall"),
    (3, "long_office_household", "a loop around a full desk"),
    (3, "cabinet", "around a plain cabinet"),
    (3, "teddy", "around a teddy bear"),
    (3, "structure_texture_far", "a zigzag wall with patterns"),
    (3, "structure_notexture_far", "a plain zigzag wall"),
    (3, "nostructure_texture_near_withloop", "posters on a flat floor"),
    (3, "sitting_static", "seated people, a still camera"),
    (3, "sitting_xyz", "seated people, a moving camera"),
    (3, "walking_static", "walking people, a still camera"),
    (3, "walking_xyz", "walking people, a moving camera"),
];

/// Every sequence that can be downloaded.
pub fn catalogue() -> Vec<Sequence> {
    let icl = |room: &str, variant: &str, archive: &str, description: &str| {
        let sequence = |n: u32| Sequence {
            name: format!("icl_{room}_kt{n}{variant}"),
            url: format!("{ICL}/{}", archive.replace('#', &n.to_string())),
            description: format!("ICL-NUIM {description}, path {n}"),
        };
        [0, 1, 2, 3].map(sequence)
    };
    let icl = [
        icl("lr", "", "living_room_traj#_frei_png.tar.gz", "living room"),
        icl("lr", "_noisy", "living_room_traj#n_frei_png.tar.gz", "living room with noise"),
        icl("lr", "_native", "living_room_traj#_loop.tgz", "living room as text"),
        icl("of", "", "traj#_frei_png.tar.gz", "office"),
        icl("of", "_noisy", "traj#n_frei_png.tar.gz", "office with noise"),
    ];
    let tum = TUM_SEQUENCES.map(|(camera, name, shows)| Sequence {
        name: format!("tum_fr{camera}_{name}"),
        url: format!("{TUM}/freiburg{camera}/rgbd_dataset_freiburg{camera}_{name}.tgz"),
        description: format!("TUM RGB-D: {shows}"),
    });
    icl.into_iter().flatten().chain(tum).collect()
}
