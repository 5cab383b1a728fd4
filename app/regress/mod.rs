//! `depthloom regress`: runs a suite of cases and holds each to its limits.

mod html;
mod limits;
mod measure;
mod playlist;
mod plot;
mod report;
mod suite;

use crate::{
    cli::{
        console,
        options::{Adapter, Tuning, WrongUsage},
    },
    config::Config,
    export::same_file,
};
use anyhow::{Context, Result, ensure};
use depthloom_datasets::{atomic, download};
use depthloom_pipeline::Gpu;
use playlist::Decoded;
use report::{CaseResult, Results};
use std::{
    path::{Path, PathBuf},
    time::Instant,
};
use suite::{Case, Suite};

/// Run an accuracy suite, write its reports, and fail if a limit is missed
#[derive(clap::Args)]
#[command(after_help = "--preset, --config and --set apply to every case, and win over the case's own.

Examples:
  depthloom regress tests/scenes.toml -o report
  depthloom regress tests/full.toml --data sequences -o after --only desk --compare before")]
pub struct Regress {
    /// A TOML file of cases
    suite: PathBuf,
    /// The folder that holds the sequences [default: the one that `download` fills]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The folder for results.json, junit.xml and report.html
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Run the cases whose name contains this, and those they are compared with; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// An earlier run's folder or results.json, to show what changed
    #[arg(long, value_name = "PATH")]
    compare: Option<PathBuf>,
    #[command(flatten)]
    adapter: Adapter,
    #[command(flatten)]
    tuning: Tuning,
}

impl Regress {
    pub fn run(self) -> Result<()> {
        let cases = Suite::read(&self.suite)?.select(&self.only).context(WrongUsage("--only"))?;
        let configs = cases.iter().map(|case| self.tuning.over(case.config(self.tuning.preset)?));
        let configs = configs.collect::<Result<Vec<_>>>()?;
        let earlier = self.compare.as_deref().map(Results::read).transpose()?;
        let overwritten =
            self.compare.as_deref().is_some_and(|path| same_file(&Results::file(path), &Results::file(&self.output)));
        ensure!(
            !overwritten,
            "the run to compare with would be overwritten: choose another folder than {}",
            self.output.display()
        );
        atomic::prepare_folder(&self.output)?;
        let (gpu, ()) = self.adapter.open_during(|| Ok(()))?;
        console::catch_interrupt()?;

        let mut results = self.run_cases(&gpu, &cases, &configs);
        let measured: Vec<_> = results.iter().map(|result| (result.name.clone(), result.metrics.clone())).collect();
        for (case, result) in cases.iter().zip(&mut results).filter(|(_, result)| result.error.is_none()) {
            result.checks = limits::check(case, &measured);
            let before = earlier.iter().flat_map(|earlier| &earlier.cases).find(|before| before.name == case.name);
            result.earlier = before.map(|before| before.metrics.clone());
        }
        let results = Results::new(&self.suite, gpu.name(), results);
        console::print(results.table())?;
        results.write(&self.output)?;
        let (missed, report) = (results.missed(), self.output.join("report.html"));
        ensure!(missed == 0, "{missed} of {} cases missed; see {}", cases.len(), report.display());
        console::print(format!("{0} of {0} cases passed; see {1}", cases.len(), report.display()))
    }

    /// Runs the cases source by source, so that each is decoded once. The results are in the suite's order.
    fn run_cases(&self, gpu: &Gpu, cases: &[Case], configs: &[Config]) -> Vec<CaseResult> {
        let mut results: Vec<_> = cases.iter().map(CaseResult::not_run).collect();
        let source_of = |at: usize| (&cases[at].source, configs[at].source.intrinsics, configs[at].source.depth_scale);
        let mut order: Vec<_> = (0..cases.len()).collect();
        order.sort_by_key(|at| (0..cases.len()).position(|first| source_of(first) == source_of(*at)));
        for group in order.chunk_by(|a, b| source_of(*a) == source_of(*b)).take_while(|_| !console::interrupted()) {
            let decoded =
                self.locate(&cases[group[0]].source).and_then(|source| Decoded::open(&source, &configs[group[0]]));
            for &at in group.iter().take_while(|_| !console::interrupted()) {
                let (case, result, started) = (&cases[at], &mut results[at], Instant::now());
                let measured = match &decoded {
                    Ok(decoded) => measure::run(gpu, decoded, case, &configs[at], cases),
                    Err(error) => Err(anyhow::anyhow!("{error:#}")),
                };
                match measured {
                    Ok((metrics, series)) => (result.metrics, result.series, result.error) = (metrics, series, None),
                    Err(error) => result.error = Some(format!("{error:#}")),
                }
                result.seconds = started.elapsed().as_secs_f64();
                log::info!("{}: {:.1} s", case.name, result.seconds);
            }
        }
        results
    }

    /// A case's source as `replay` would take it.
    fn locate(&self, source: &str) -> Result<String> {
        let data = self.data.clone().unwrap_or_else(crate::feed::sequence_cache);
        let path = data.join(source);
        if source == "demo" || source.starts_with("demo:") {
            return Ok(source.into());
        }
        let public = download::find(source).ok();
        let found = path.exists().then(|| path.clone()).or_else(|| public.as_ref()?.cached(&data));
        found.map(|path| path.display().to_string()).with_context(|| missing(&path, &data, public))
    }
}

fn missing(path: &Path, data: &Path, public: Option<download::Sequence>) -> String {
    let remedy = public.map_or("put it there, or name the folder that holds it with --data".into(), |sequence| {
        format!("get it with `depthloom download {} --data {}`, from {}", sequence.name, data.display(), sequence.url)
    });
    format!("{} is missing: {remedy}", path.display())
}
