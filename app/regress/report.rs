//! A suite's results: the table, JSON and JUnit XML.

use super::{
    html,
    limits::{Check, Metric, Metrics, shown},
    measure::Series,
    suite::Case,
};
use anyhow::{Context, Result};
use depthloom_datasets::atomic;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The table's columns; one that no case measured is left out.
const COLUMNS: [(Metric, &str); 12] = [
    (Metric::Frames, "frames"),
    (Metric::OnlineAteCm, "online cm"),
    (Metric::AteCm, "ATE cm"),
    (Metric::RpeCm, "RPE cm"),
    (Metric::Lost, "lost"),
    (Metric::Poor, "poor"),
    (Metric::Loops, "loops"),
    (Metric::RecoveryFrames, "recovery"),
    (Metric::AccuracyMm, "surface mm"),
    (Metric::CompletenessPercent, "complete %"),
    (Metric::StrayPercent, "stray %"),
    (Metric::MsPerFrame, "ms a frame"),
];

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub suite: String,
    pub adapter: String,
    pub version: String,
    pub passed: bool,
    pub cases: Vec<CaseResult>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub source: String,
    pub passed: bool,
    /// Why it could not be run.
    pub error: Option<String>,
    pub seconds: f64,
    pub metrics: Metrics,
    /// The metrics of the run that this one is compared with.
    pub earlier: Option<Metrics>,
    pub checks: Vec<Check>,
    pub series: Series,
}

impl CaseResult {
    pub fn not_run(case: &Case) -> Self {
        let error = Some("interrupted before it ran".into());
        Self { name: case.name.clone(), source: case.source.clone(), error, ..Self::default() }
    }

    pub fn misses(&self) -> Vec<&str> {
        let missed = self.checks.iter().filter(|check| !check.passed).map(|check| &*check.text);
        self.error.as_deref().into_iter().chain(missed).collect()
    }

    /// A value, and how it changed if there is a run to compare with.
    fn cell(&self, metric: Metric) -> String {
        let Some(value) = self.metrics.get(&metric) else { return "-".into() };
        let change = self.earlier.as_ref().and_then(|earlier| earlier.get(&metric)).map(|earlier| value - earlier);
        let change = change.filter(|change| change.abs() >= 5e-4);
        let change = change.map(|change| format!(" ({}{})", if change > 0.0 { "+" } else { "" }, shown(change)));
        shown(*value) + &change.unwrap_or_default()
    }
}

impl Results {
    pub fn new(suite: &Path, adapter: String, mut cases: Vec<CaseResult>) -> Self {
        cases.iter_mut().for_each(|case| case.passed = case.misses().is_empty());
        let (suite, version) = (suite.display().to_string(), env!("CARGO_PKG_VERSION").into());
        Self { suite, adapter, version, passed: cases.iter().all(|case| case.passed), cases }
    }

    /// The JSON file that a path to it, or to its folder, means.
    pub fn file(path: &Path) -> PathBuf {
        if path.is_dir() { path.join("results.json") } else { path.into() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let file = Self::file(path);
        let json = std::fs::read(&file).with_context(|| file.display().to_string())?;
        serde_json::from_slice(&json).with_context(|| format!("{} is not the result of `regress`", file.display()))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        atomic::write_bytes(&Self::file(folder), &serde_json::to_vec(self)?)?;
        atomic::write_bytes(&folder.join("junit.xml"), self.junit().as_bytes())?;
        Ok(atomic::write_bytes(&folder.join("report.html"), html::page(self).as_bytes())?)
    }

    pub fn missed(&self) -> usize {
        self.cases.iter().filter(|case| !case.passed).count()
    }

    /// The headings, then a row for each case: its name, its verdict and its values.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let measured = |metric: &Metric| self.cases.iter().any(|case| case.metrics.contains_key(metric));
        let columns = || COLUMNS.iter().filter(|(metric, _)| measured(metric));
        let headings = ["case", "result"].into_iter().chain(columns().map(|(_, heading)| *heading)).map(String::from);
        let rows = self.cases.iter().map(|case| {
            let start = [case.name.clone(), if case.passed { "ok" } else { "MISS" }.into()];
            start.into_iter().chain(columns().map(|(metric, _)| case.cell(*metric))).collect()
        });
        std::iter::once(headings.collect()).chain(rows).collect()
    }

    pub fn table(&self) -> String {
        let rows = self.rows();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let mut text = String::new();
        for row in &rows {
            text += &format!("{:1$}", row[0], width(0));
            text.extend(row.iter().enumerate().skip(1).map(|(column, cell)| format!("  {cell:>0$}", width(column))));
            text += "\n";
        }
        for case in &self.cases {
            text.extend(case.misses().iter().map(|miss| format!("\nMISS {}: {miss}", case.name)));
        }
        text
    }

    fn junit(&self) -> String {
        let (suite, tests, failures) = (html::escape(&self.suite), self.cases.len(), self.missed());
        let seconds: f64 = self.cases.iter().map(|case| case.seconds).sum();
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n\
             <testsuite name=\"{suite}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"0\" time=\"{seconds:.3}\">\n"
        );
        for case in &self.cases {
            xml += &format!(
                "<testcase name=\"{}\" classname=\"{suite}\" time=\"{:.3}\">",
                html::escape(&case.name),
                case.seconds
            );
            if !case.passed {
                xml += &format!("<failure message=\"{}\"/>", html::escape(&case.misses().join(". ")));
            }
            let checks: Vec<_> = case.checks.iter().map(|check| html::escape(&check.text)).collect();
            xml += &format!("<system-out>{}</system-out></testcase>\n", checks.join("\n"));
        }
        xml + "</testsuite>\n</testsuites>\n"
    }
}
