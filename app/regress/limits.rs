//! What is measured of a case, and the limits that it is held to.

use super::suite::Case;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A measured value's name, as in a suite.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Frames,
    AteCm,
    OnlineAteCm,
    RpeCm,
    RpeDeg,
    Lost,
    Poor,
    Skipped,
    GoodAtEnd,
    RecoveryFrames,
    Loops,
    AccuracyMm,
    CompletenessPercent,
    StrayPercent,
    MsPerFrame,
}

pub type Metrics = BTreeMap<Metric, f64>;

impl Metric {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    pub fn needs_mesh(self) -> bool {
        matches!(self, Self::AccuracyMm | Self::CompletenessPercent | Self::StrayPercent)
    }
}

/// A count as it is, and any other value to three places.
pub fn shown(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { format!("{value:.3}") }
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a number, or { times = NUMBER, case = \"NAME\", metric = \"NAME\" }, or a list of them")]
pub enum Limit {
    Fixed(f64),
    Relative(Relative),
}

/// A multiple of another value; of the same case or metric, where one is left out.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Relative {
    times: f64,
    case: Option<String>,
    metric: Option<Metric>,
}

impl Limit {
    /// The case and metric that it depends on, when it limits `metric` of `case`.
    pub fn reference<'a>(&'a self, case: &'a str, metric: Metric) -> (&'a str, Metric) {
        match self {
            Self::Fixed(_) => (case, metric),
            Self::Relative(other) => (other.case.as_deref().unwrap_or(case), other.metric.unwrap_or(metric)),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a number, or { times = NUMBER, case = \"NAME\", metric = \"NAME\" }, or a list of them")]
enum OneOrMore {
    More(Vec<Limit>),
    One(Limit),
}

#[derive(Default, Deserialize)]
#[serde(from = "BTreeMap<Metric, OneOrMore>")]
pub struct Limits(Vec<(Metric, Limit)>);

impl From<BTreeMap<Metric, OneOrMore>> for Limits {
    fn from(table: BTreeMap<Metric, OneOrMore>) -> Self {
        let listed = |limits| match limits {
            OneOrMore::More(limits) => limits,
            OneOrMore::One(limit) => vec![limit],
        };
        Self(
            table
                .into_iter()
                .flat_map(|(metric, limits)| listed(limits).into_iter().map(move |limit| (metric, limit)))
                .collect(),
        )
    }
}

impl Limits {
    pub fn iter(&self) -> impl Iterator<Item = (Metric, &Limit)> {
        self.0.iter().map(|(metric, limit)| (*metric, limit))
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }
}

/// The verdict on one limit.
#[derive(Serialize, Deserialize)]
pub struct Check {
    pub metric: Metric,
    pub value: Option<f64>,
    pub limit: Option<f64>,
    pub passed: bool,
    /// All of the above, in words.
    pub text: String,
}

/// Holds a case to its limits. A value that could not be measured misses.
pub fn check(case: &Case, measured: &[(String, Metrics)]) -> Vec<Check> {
    let lookup = |name: &str, metric| measured.iter().find(|(case, _)| case == name)?.1.get(&metric).copied();
    let sides = case.max.iter().map(|limit| (true, limit)).chain(case.min.iter().map(|limit| (false, limit)));
    let checks = sides.map(|(is_max, (metric, written))| {
        let (other, other_metric) = written.reference(&case.name, metric);
        let (limit, basis) = match written {
            Limit::Fixed(limit) => (Some(*limit), String::new()),
            Limit::Relative(Relative { times, .. }) => {
                let whose = if other == case.name { "its".into() } else { format!("{other}'s") };
                let basis = format!(" ({times} times {whose} {})", other_metric.name());
                (lookup(other, other_metric).map(|value| times * value), basis)
            }
        };
        let value = lookup(&case.name, metric);
        let passed =
            value.zip(limit).is_some_and(|(value, limit)| if is_max { value <= limit } else { value >= limit });
        let [value_text, limit_text] = [value, limit].map(|number| number.map_or("unknown".into(), shown));
        let side = if is_max { "most" } else { "least" };
        let text = format!("{} is {value_text}; at {side} {limit_text}{basis}", metric.name());
        Check { metric, value, limit, passed, text }
    });
    checks.collect()
}
