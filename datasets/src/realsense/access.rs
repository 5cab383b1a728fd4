//! Telling a missing camera from one that the user may not open.

use std::{fs, path::Path};

/// Where Linux lists what is plugged in, whatever its permissions.
pub(super) const USB_DEVICES: &str = "/sys/bus/usb/devices";

const UDEV_ADVICE: &str = "Copy librealsense's config/99-realsense-libusb.rules to /etc/udev/rules.d/, \
    run `sudo udevadm control --reload-rules && sudo udevadm trigger`, and plug the camera in again";

/// For when the SDK lists no camera: what to do, if one is plugged in all the same. The SDK skips those in silence.
pub(super) fn hidden_camera(usb_devices: &Path) -> Option<String> {
    let devices = fs::read_dir(usb_devices).ok()?.flatten();
    let mut products = devices.filter_map(|device| fs::read_to_string(device.path().join("product")).ok());
    let product = products.find(|product| product.contains("RealSense"))?;
    Some(format!(
        "{} is plugged in but cannot be opened; udev permissions are probably missing. {UDEV_ADVICE}",
        product.trim()
    ))
}

/// Words an error of the SDK for the user.
pub(super) fn explain(error: impl std::fmt::Display) -> String {
    let error = error.to_string();
    let reason = error.split_once("Reason: ").map_or(error.as_str(), |(_, reason)| reason);
    let denials = ["Permission denied", "RS2_USB_STATUS_ACCESS", "failed to set power state"];
    if denials.iter().any(|denial| reason.contains(denial)) && cfg!(target_os = "linux") {
        format!("the camera may not be opened ({reason}). {UDEV_ADVICE}")
    } else if reason.contains("busy") {
        format!("the camera is in use; close the other program ({reason})")
    } else {
        format!("librealsense: {reason}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_that_the_sdk_cannot_see_gets_udev_advice() {
        let bus = tempfile::tempdir().unwrap();
        for (port, product, advised) in [("1-1", "Keyboard\n", false), ("2-1", "Intel(R) RealSense(TM) 435 \n", true)] {
            fs::create_dir(bus.path().join(port)).unwrap();
            fs::write(bus.path().join(port).join("product"), product).unwrap();
            assert_eq!(hidden_camera(bus.path()).is_some_and(|advice| advice.contains("udevadm")), advised);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn denied_and_busy_cameras_are_explained() {
        assert!(explain("Type: Backend; Reason: Cannot open '/dev/video0' Permission denied").contains("udevadm"));
        assert!(explain("xioctl(VIDIOC_S_FMT) failed: Device or resource busy").contains("other program"));
    }
}
