//! Applying [`CameraOptions`] to a depth sensor.

use super::{CameraLimits, CameraOptions};
use realsense_rust::kind::{Rs2Option, Rs2OptionRange};

/// The SDK's presets for stereo cameras, in the order of their values.
const VISUAL_PRESETS: [&str; 7] =
    ["Custom", "Default", "Hand", "High Accuracy", "High Density", "Medium Density", "Remove IR Pattern"];

/// The options of a sensor.
pub(super) trait Knobs {
    fn range(&self, option: Rs2Option) -> Option<Rs2OptionRange>;
    fn get(&self, option: Rs2Option) -> Option<f32>;
    fn set(&mut self, option: Rs2Option, value: f32) -> Result<(), String>;
}

/// Sets options, and puts back the camera's own value when one is withdrawn.
pub(super) struct Controls<K> {
    knobs: K,
    /// Each option that was changed, with its value before that.
    originals: Vec<(Rs2Option, f32)>,
}

impl<K: Knobs> Controls<K> {
    pub fn new(knobs: K) -> Self {
        Self { knobs, originals: Vec::new() }
    }

    pub fn limits(&self) -> CameraLimits {
        let span = |option| self.knobs.range(option).map(|range| range.min..=range.max);
        let presets = span(Rs2Option::VisualPreset).map_or(0, |span| *span.end() as usize + 1);
        CameraLimits {
            laser_power_mw: span(Rs2Option::LaserPower),
            exposure_us: span(Rs2Option::Exposure),
            visual_presets: VISUAL_PRESETS.into_iter().take(presets).map(String::from).collect(),
        }
    }

    pub fn apply(&mut self, options: &CameraOptions) -> Result<(), String> {
        let preset = options.visual_preset.as_deref().map(|name| self.preset_value(name)).transpose()?;
        // In this order, since a preset overwrites the others and an exposure turns the automatic one off.
        self.change("visual preset", Rs2Option::VisualPreset, preset)?;
        self.change("laser power", Rs2Option::LaserPower, options.laser_power_mw)?;
        let automatic = options.exposure_us.and(self.knobs.range(Rs2Option::EnableAutoExposure)).map(|_| 0.0);
        if automatic.is_some() {
            self.remember(Rs2Option::EnableAutoExposure);
        }
        self.change("exposure", Rs2Option::Exposure, options.exposure_us)?;
        self.change("automatic exposure", Rs2Option::EnableAutoExposure, automatic)
    }

    fn preset_value(&self, name: &str) -> Result<f32, String> {
        let letters = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let presets = self.limits().visual_presets;
        let index = presets.iter().position(|preset| letters(preset) == letters(name));
        index.map(|index| index as f32).ok_or_else(|| match presets.as_slice() {
            [] => "this camera has no visual presets".into(),
            _ => format!("there is no visual preset `{name}`; this camera has {}", presets.join(", ")),
        })
    }

    fn remember(&mut self, option: Rs2Option) {
        if self.originals.iter().all(|(changed, _)| *changed != option) {
            self.originals.extend(self.knobs.get(option).map(|value| (option, value)));
        }
    }

    fn change(&mut self, name: &str, option: Rs2Option, wanted: Option<f32>) -> Result<(), String> {
        let value = if let Some(value) = wanted {
            let Rs2OptionRange { min, max, step, .. } =
                self.knobs.range(option).ok_or_else(|| format!("this camera's {name} cannot be set"))?;
            if !(min..=max).contains(&value) {
                return Err(format!("the {name} {value} is outside this camera's range, {min} to {max}"));
            }
            self.remember(option);
            if step > 0.0 { (min + ((value - min) / step).round() * step).min(max) } else { value }
        } else {
            let Some(index) = self.originals.iter().position(|(changed, _)| *changed == option) else { return Ok(()) };
            self.originals.remove(index).1
        };
        // Loading a preset again would hold up the stream.
        if self.knobs.get(option) == Some(value) {
            return Ok(());
        }
        self.knobs.set(option, value).map_err(|error| format!("the camera refused the {name} {value}: {error}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Rs2Option::{EnableAutoExposure, Exposure, LaserPower, VisualPreset};

    /// Each option's value, maximum and step, with a D435's side effects.
    struct Sensor(Vec<(Rs2Option, [f32; 3])>);

    impl Knobs for Sensor {
        fn range(&self, option: Rs2Option) -> Option<Rs2OptionRange> {
            let (_, [default, max, step]) = *self.0.iter().find(|(known, _)| *known == option)?;
            Some(Rs2OptionRange { min: 0.0, max, step, default })
        }

        fn get(&self, option: Rs2Option) -> Option<f32> {
            self.range(option).map(|range| range.default)
        }

        fn set(&mut self, option: Rs2Option, value: f32) -> Result<(), String> {
            self.0.iter_mut().find(|(known, _)| *known == option).unwrap().1[0] = value;
            match option {
                VisualPreset => self.set(LaserPower, 150.0),
                Exposure => self.set(EnableAutoExposure, 0.0),
                _ => Ok(()),
            }
        }
    }

    fn d435() -> Controls<Sensor> {
        let options = [VisualPreset, LaserPower, Exposure, EnableAutoExposure];
        let values = [[0.0, 5.0, 1.0], [150.0, 360.0, 30.0], [8500.0, 165e3, 1.0], [1.0; 3]];
        Controls::new(Sensor(options.into_iter().zip(values).collect()))
    }

    #[test]
    fn options_are_applied_and_then_withdrawn() {
        let values = |controls: &Controls<Sensor>| Vec::from_iter(controls.knobs.0.iter().map(|(_, state)| state[0]));
        let (mut controls, visual_preset) = (d435(), Some("high_accuracy".into()));
        controls.apply(&CameraOptions { laser_power_mw: Some(250.0), exposure_us: Some(4e3), visual_preset }).unwrap();
        assert_eq!(values(&controls), [3.0, 240.0, 4000.0, 0.0]);
        controls.apply(&CameraOptions::default()).unwrap();
        assert_eq!(values(&controls), values(&d435()));
    }

    #[test]
    fn refusals_say_what_is_possible() {
        let strong = CameraOptions { laser_power_mw: Some(900.0), ..Default::default() };
        assert!(d435().apply(&strong).unwrap_err().contains("0 to 360"));
        assert!(Controls::new(Sensor(Vec::new())).apply(&strong).unwrap_err().contains("cannot be set"));
        let unknown = CameraOptions { visual_preset: Some("best".into()), ..Default::default() };
        assert!(d435().apply(&unknown).unwrap_err().ends_with("High Density, Medium Density"));
    }
}
