//! Reading and writing settings by name, for configuration files and editors.

use super::{DepthFilter, Settings};
use crate::{Error, Result};
use std::fmt;

/// A setting's value, whatever its type.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    Flag(bool),
    Number(f64),
    Choice(String),
}

/// Writes the value as TOML.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Number(number) => write!(out, "{number}"),
            Self::Choice(name) => write!(out, "{name:?}"),
        }
    }
}

/// The values that a setting accepts. Ranges include both ends.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Kind {
    Flag,
    Whole { min: f64, max: f64 },
    Real { min: f64, max: f64 },
    Choice(&'static [&'static str]),
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag => write!(out, "true or false"),
            Self::Whole { min, max } => write!(out, "a whole number from {min} to {max}"),
            Self::Real { min, max } => write!(out, "a number from {min} to {max}"),
            Self::Choice(names) => write!(out, "one of {}", names.join(", ")),
        }
    }
}

/// The description of one setting.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    /// Its name, as in [`Settings`].
    pub key: &'static str,
    /// The heading that it is listed under.
    pub group: &'static str,
    /// One line of meaning.
    pub meaning: &'static str,
    /// Its unit; empty if it has none.
    pub unit: &'static str,
    /// The values that it accepts.
    pub kind: Kind,
    /// Whether a running pipeline can take a new value.
    pub live: bool,
    pub(super) read: fn(&Settings) -> Value,
    pub(super) write: fn(&mut Settings, &Value) -> Option<()>,
}

impl Field {
    /// Its value in `settings`.
    pub fn get(&self, settings: &Settings) -> Value {
        (self.read)(settings)
    }

    /// Gives it a value, or says why that cannot be.
    pub fn set(&self, settings: &mut Settings, value: &Value) -> Result<()> {
        let in_range = match (self.kind, value) {
            (Kind::Whole { min, max } | Kind::Real { min, max }, Value::Number(number)) => (min..=max).contains(number),
            _ => true,
        };
        in_range
            .then(|| (self.write)(settings, value))
            .flatten()
            .ok_or_else(|| Error::Setting { key: self.key.into(), problem: format!("{value} is not {}", self.kind) })
    }
}

impl Settings {
    /// Sets a value by name.
    pub fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        let unknown = || Error::Setting { key: key.into(), problem: "there is no such setting".into() };
        Self::FIELDS.iter().find(|field| field.key == key).ok_or_else(unknown)?.set(self, value)
    }

    /// Checks every value against its range.
    pub fn validate(&self) -> Result<()> {
        Self::FIELDS.iter().try_for_each(|field| field.set(&mut self.clone(), &field.get(self)))
    }

    /// These settings with the live values of `other`.
    pub fn with_live_values(&self, other: &Self) -> Result<Self> {
        let mut merged = self.clone();
        Self::FIELDS
            .iter()
            .filter(|field| field.live)
            .try_for_each(|field| field.set(&mut merged, &field.get(other)))?;
        Ok(merged)
    }
}

/// A type that a setting can have.
pub(super) trait Setting: Sized {
    fn to_value(&self) -> Value;
    fn from_value(value: &Value) -> Option<Self>;
}

impl Setting for bool {
    fn to_value(&self) -> Value {
        Value::Flag(*self)
    }
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Flag(flag) = value { Some(*flag) } else { None }
    }
}

impl Setting for u32 {
    fn to_value(&self) -> Value {
        Value::Number(f64::from(*self))
    }
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Number(number) = value { (number.fract() == 0.0).then_some(*number as u32) } else { None }
    }
}

impl Setting for f32 {
    fn to_value(&self) -> Value {
        // Through its shortest text, so that 0.01 is not shown as 0.009999999776.
        Value::Number(self.to_string().parse().unwrap_or(f64::NAN))
    }
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Number(number) = value { Some(*number as f32) } else { None }
    }
}

impl DepthFilter {
    pub(super) const NAMES: [&str; 2] = ["bilateral", "srad"];
}

impl Setting for DepthFilter {
    fn to_value(&self) -> Value {
        Value::Choice(Self::NAMES[*self as usize].into())
    }
    fn from_value(value: &Value) -> Option<Self> {
        let Value::Choice(name) = value else { return None };
        [Self::Bilateral, Self::Srad]
            .into_iter()
            .find(|filter| name.eq_ignore_ascii_case(Self::NAMES[*filter as usize]))
    }
}

/// Makes the struct, its defaults and [`Settings::FIELDS`] from one table.
macro_rules! settings {
    (@live live) => { true };
    (@live fixed) => { false };
    (@kind bool) => { Kind::Flag };
    (@kind u32, $range:expr) => { Kind::Whole { min: *$range.start() as f64, max: *$range.end() as f64 } };
    (@kind f32, $range:expr) => { Kind::Real { min: *$range.start(), max: *$range.end() } };
    (@kind $choice:ident) => { Kind::Choice(&$choice::NAMES) };
    ($($group:literal {
        $(#[doc = $meaning:literal] $live:ident $key:ident: $type:ident = $default:expr, $unit:literal $(, $range:expr)?;)*
    })*) => {
        /// The pipeline's settings. The default is the `default` preset.
        #[derive(Debug, Clone, PartialEq, serde::Serialize)]
        pub struct Settings {
            $($(#[doc = $meaning] pub $key: $type,)*)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($($key: $default,)*)* }
            }
        }

        impl Settings {
            /// Every setting, in the order in which to show them.
            pub const FIELDS: &[Field] = &[$($(Field {
                key: stringify!($key),
                group: $group,
                meaning: $meaning.trim_ascii(),
                unit: $unit,
                kind: settings!(@kind $type $(, $range)?),
                live: settings!(@live $live),
                read: |settings| field::Setting::to_value(&settings.$key),
                write: |settings, value| field::Setting::from_value(value).map(|value| settings.$key = value),
            },)*)*];
        }
    };
}
pub(super) use settings;
