//! TUM RGB-D, and folders in its style.

use super::draft::Draft;
use crate::open::ASSUMED;

const UNITS_PER_M: f64 = 5000.0;
const RANGE_M: [f32; 2] = [0.3, 4.0];
/// The Kinect's rolling shutters.
const DEPTH_READOUT_S: f64 = 0.0305;
const COLOUR_READOUT_S: f64 = 0.0261;

/// One of the benchmark's Kinects. Depth is registered to colour, so both have the colour lens.
pub(super) struct Kinect {
    number: u32,
    intrinsics: [f64; 4],
    distortion: [f64; 5],
    depth_stamp_delay_s: f64,
}

const KINECTS: [Kinect; 3] = [
    Kinect {
        number: 1,
        intrinsics: [517.3, 516.5, 318.6, 255.3],
        distortion: [0.2624, -0.9531, -0.0054, 0.0026, 1.1633],
        depth_stamp_delay_s: 0.020,
    },
    Kinect {
        number: 2,
        intrinsics: [520.9, 521.0, 325.1, 249.7],
        distortion: [0.2312, -0.7849, -0.0033, -0.0001, 0.9172],
        depth_stamp_delay_s: 0.0,
    },
    Kinect { number: 3, intrinsics: [535.4, 539.2, 320.1, 247.6], distortion: [0.0; 5], depth_stamp_delay_s: 0.0 },
];

/// The camera that the files' comments name, or else the folder; and which of the two did.
pub(super) fn camera_of(draft: &Draft) -> Option<(&'static Kinect, &'static str)> {
    let in_truth = || {
        let text = crate::input::read_text(draft.truth_file()?).ok()?;
        named_in(&text.lines().take_while(|line| line.starts_with('#')).collect::<String>())
    };
    let in_comments = named_in(&draft.listing.heading).or_else(in_truth).map(|camera| (camera, "the files' comments"));
    in_comments.or_else(|| named_in(&draft.contents.name()).map(|camera| (camera, "the folder's name")))
}

pub(super) fn apply(draft: &mut Draft) {
    draft.format = "tum";
    let Some((camera, witness)) = camera_of(draft) else {
        return draft.default_scale(UNITS_PER_M, &format!("{ASSUMED} from TUM's convention"));
    };
    draft.default_scale(UNITS_PER_M, "TUM's convention");
    draft.calibration.range_m = RANGE_M;
    (draft.stamp_delay_s, draft.colour_delay_s) = (camera.depth_stamp_delay_s, camera.depth_stamp_delay_s);
    let origin = format!("TUM's freiburg{} camera, by {witness}", camera.number);
    if draft.default_intrinsics(camera.intrinsics, &origin) {
        for (lens, readout_s) in draft.lenses().zip([DEPTH_READOUT_S, COLOUR_READOUT_S]) {
            (lens.distortion, lens.readout_s) = (camera.distortion, readout_s);
        }
    }
}

fn named_in(text: &str) -> Option<&'static Kinect> {
    text.to_lowercase().split(|c: char| !c.is_alphanumeric()).find_map(|word| {
        let number = word.strip_prefix("freiburg").or(word.strip_prefix("fr"))?.trim_end_matches(char::is_alphabetic);
        KINECTS.iter().find(|camera| number.parse() == Ok(camera.number))
    })
}
