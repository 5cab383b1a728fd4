//! Everything that can be set, and its form as `config.toml`.

mod app_fields;
mod frame_range;

pub use depthloom_datasets::realsense::CameraOptions;
pub use frame_range::FrameRange;

use anyhow::{Context, Result, anyhow, bail, ensure};
use app_fields::APP_FIELDS;
use depthloom_datasets::atomic;
use depthloom_pipeline::{Preset, Settings, settings::Value};
use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

const MAX_TOML_BYTES: u64 = 1 << 20;

/// The pipeline's settings and the application's own. Keys are flat: groups are only headings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Config {
    /// Tracking and mapping.
    pub settings: Settings,
    /// What is done to a mesh before it is written.
    pub export: ExportOptions,
    /// A live camera's controls.
    pub camera: CameraOptions,
    /// What the user states about the source.
    pub source: SourceOptions,
}

/// What is done to a mesh before it is written.
#[derive(Debug, Clone, PartialEq)]
pub struct ExportOptions {
    /// The box to keep: its least x, y and z, then its greatest.
    pub crop_m: Option<[f32; 6]>,
    /// Floating pieces with less area are removed.
    pub smallest_piece_m2: f32,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { crop_m: None, smallest_piece_m2: 0.01 }
    }
}

/// What the user states about a source; it wins over what the source says.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SourceOptions {
    /// The frames to use.
    pub frames: FrameRange,
    /// fx, fy, cx, cy in pixels.
    pub intrinsics: Option<[f64; 4]>,
    /// Raw depth units in a metre.
    pub depth_scale: Option<f64>,
}

/// The preset of that name, in any letter case.
pub fn preset_named(name: &str) -> Result<Preset> {
    let names = Preset::ALL.map(Preset::name).join(", ");
    let preset = Preset::ALL.into_iter().find(|preset| preset.name().eq_ignore_ascii_case(name));
    preset.with_context(|| format!("there is no preset `{name}`; choose from {names}"))
}

/// Reads a TOML file. An error gives file, line and cause.
pub fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<(T, String)> {
    let read = File::open(path).and_then(|file| std::io::read_to_string(file.take(MAX_TOML_BYTES)));
    let text = read.with_context(|| path.display().to_string())?;
    ensure!((text.len() as u64) < MAX_TOML_BYTES, "{}: the limit for a TOML file is 1 MB", path.display());
    match toml::from_str(&text) {
        Ok(parsed) => Ok((parsed, text)),
        Err(error) => {
            let line = line_at(&text, error.span().unwrap_or_default().start);
            let written: String = text.lines().nth(line - 1).unwrap_or_default().chars().take(80).collect();
            let written = written.trim().replace(char::is_control, " ");
            bail!("{}: line {line}: `{written}`: {}", path.display(), error.message())
        }
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

impl From<Preset> for Config {
    fn from(preset: Preset) -> Self {
        Self { settings: preset.settings(), ..Self::default() }
    }
}

impl Config {
    /// Lays a file's values over these. Nothing changes if any of them is wrong.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let (table, text) = read_toml::<BTreeMap<toml::Spanned<String>, toml::Value>>(path)?;
        let mut loaded = self.clone();
        for (key, value) in &table {
            let place = || format!("{}: line {}", path.display(), line_at(&text, key.span().start));
            loaded.set_value(key.get_ref(), value).with_context(place)?;
        }
        *self = loaded;
        Ok(())
    }

    /// Writes [`Config::to_toml`] to a file.
    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(atomic::write_bytes(path, self.to_toml().as_bytes())?)
    }

    /// Applies `key=value`. Words need no quotes and lists no brackets.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let (key, text) = assignment.split_once('=').with_context(|| format!("`{assignment}` is not key=value"))?;
        let text = text.trim();
        let value = (text.parse().ok())
            .or_else(|| text.parse().ok().map(toml::Value::Float))
            .or_else(|| format!("[{text}]").parse().ok())
            .unwrap_or_else(|| toml::Value::String(text.into()));
        self.set_value(key.trim(), &value)
    }

    /// Gives the named setting a value.
    pub fn set_value(&mut self, key: &str, value: &toml::Value) -> Result<()> {
        let refused = |accepts: &dyn std::fmt::Display| anyhow!("setting `{key}`: {value} is not {accepts}");
        if let Some(field) = APP_FIELDS.iter().find(|field| field.key == key) {
            return (field.write)(self, value).ok_or_else(|| refused(&field.accepts));
        }
        let field = Settings::FIELDS.iter().find(|field| field.key == key).ok_or_else(|| unknown_key(key, value))?;
        let value = match value {
            toml::Value::Boolean(flag) => Value::Flag(*flag),
            toml::Value::String(name) => Value::Choice(name.clone()),
            other => Value::Number(number(other).ok_or_else(|| refused(&field.kind))?),
        };
        Ok(field.set(&mut self.settings, &value)?)
    }

    /// Every value, under a line of meaning with its unit and range.
    pub fn to_toml(&self) -> String {
        let pipeline = Settings::FIELDS.iter().map(|field| {
            let value = field.get(&self.settings).to_string();
            (field.group, field.key, field.meaning, field.unit, field.kind.to_string(), value)
        });
        let app = (APP_FIELDS.iter())
            .map(|field| (field.group, field.key, field.meaning, field.unit, field.accepts.into(), (field.read)(self)));
        let mut text =
            String::from("# depthloom's settings. Use them with `--config FILE`; any of them may be left out.\n");
        let mut heading = "";
        for (group, key, meaning, unit, accepts, value) in pipeline.chain(app) {
            if std::mem::replace(&mut heading, group) != group {
                text += &format!("\n## {group}\n");
            }
            let unit = if unit.is_empty() { String::new() } else { format!("{unit}; ") };
            text += &format!("\n# {meaning} ({unit}{accepts})\n{key} = {value}\n");
        }
        text
    }
}

fn number(value: &toml::Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

fn unknown_key(key: &str, value: &toml::Value) -> anyhow::Error {
    if value.is_table() {
        return anyhow!("`[{key}]`: settings stand at the top of the file, in no section");
    }
    let known = Settings::FIELDS.iter().map(|field| field.key).chain(APP_FIELDS.iter().map(|field| field.key));
    let scored = known.map(|known| (strsim::jaro_winkler(&key.to_lowercase(), known), known));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, known)) if likeness > 0.85 => anyhow!("there is no setting `{key}`; did you mean `{known}`?"),
        _ => anyhow!("there is no setting `{key}`; `depthloom config` lists them all"),
    }
}
