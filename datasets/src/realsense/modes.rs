//! Which streams to ask a camera for.

use realsense_rust::kind::Rs2Format;

/// A request in which 0 stands for any value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Mode {
    pub depth_size: [usize; 2],
    pub colour: Option<([usize; 2], Rs2Format)>,
    pub rate_hz: usize,
}

const ANY_SIZE: [usize; 2] = [0; 2];
const USB_3: [([usize; 2], usize); 4] = [([848, 480], 30), ([640, 480], 30), (ANY_SIZE, 30), (ANY_SIZE, 0)];
/// A USB 2 camera offers 640x480 at 30 Hz for each stream, but the link barely carries both.
const USB_2: [([usize; 2], usize); 3] = [([640, 480], 15), ([480, 270], 15), (ANY_SIZE, 0)];

/// The modes to try, best first. YUYV is what the sensor sends, so the SDK converts nothing on the CPU.
pub(super) fn by_preference(usb_2: bool) -> impl Iterator<Item = Mode> {
    let sizes = if usb_2 { USB_2.as_slice() } else { &USB_3 };
    let with_colour = sizes.iter().flat_map(|&(depth_size, rate_hz)| {
        let colours = [depth_size, [640, 480], ANY_SIZE].map(|size| (size, Rs2Format::Yuyv));
        let colours = colours.into_iter().chain([(ANY_SIZE, Rs2Format::Rgb8)]);
        colours.map(move |colour| Mode { depth_size, colour: Some(colour), rate_hz })
    });
    with_colour.chain(sizes.iter().map(|&(depth_size, rate_hz)| Mode { depth_size, colour: None, rate_hz }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usb_2_halves_the_rate() {
        let [fast, slow] = [false, true].map(|usb_2| by_preference(usb_2).next().unwrap());
        assert_eq!((fast.depth_size, fast.rate_hz, slow.depth_size, slow.rate_hz), ([848, 480], 30, [640, 480], 15));
    }

    #[test]
    fn a_camera_without_colour_still_gets_the_best_depth() {
        let mode = by_preference(false).find(|mode| mode.colour.is_none()).unwrap();
        assert_eq!((mode.depth_size, mode.rate_hz), ([848, 480], 30));
    }
}
