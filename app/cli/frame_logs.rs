//! The tables with a row for each frame: `frames.csv` and SLAMBench's log.

use depthloom_pipeline::{Reason, Report, Stage, Status};
use std::{
    io::{Result, Write},
    time::Duration,
};

/// What the host spent on a frame that reached the pipeline.
pub struct HostTimes {
    /// The source's number for it.
    pub frame_number: usize,
    pub waiting: Duration,
    pub pushing: Duration,
    pub drawing: Duration,
}

pub fn csv(out: &mut dyn Write, reports: &[Report], host_times: &[HostTimes]) -> Result<()> {
    let stages = Stage::ALL.map(|stage| format!("{}_ms", stage.key())).join(",");
    writeln!(out, "frame,time_s,status,reason,residual_m,inliers,inlier_fraction,iterations,fused,bricks,{stages}")?;
    for (report, host) in reports.iter().zip(host_times) {
        let Report { time_s, residual_m, iterations, .. } = report;
        let (status, reason) = (report.status.name(), report.reason.map_or("", Reason::cause));
        let (inliers, fraction) =
            (report.outcomes[depthloom_pipeline::Outcome::Matched as usize], report.inlier_fraction());
        write!(
            out,
            "{},{time_s:.6},{status},\"{reason}\",{residual_m:.6},{inliers},{fraction:.4},",
            host.frame_number
        )?;
        let stages = report.stages_ms.map(|times| times.map(|ms| format!("{ms:.4}"))).unwrap_or_default();
        writeln!(out, "{iterations},{},{},{}", u8::from(report.fused), report.map.bricks, stages.join(","))?;
    }
    Ok(())
}

/// Seconds, never in exponent form. The position is the one before the frame, measured from the start.
pub fn slambench(out: &mut dyn Write, reports: &[Report], host_times: &[HostTimes]) -> Result<()> {
    let header = "frame acquisition preprocessing tracking integration raycasting rendering computation total X Y Z tracked integrated";
    writeln!(out, "{}", header.replace(' ', "\t"))?;
    let position_m = |at: usize| reports[at].world_from_camera.translation.vector;
    for (at, (report, host)) in reports.iter().zip(host_times).enumerate() {
        let mut phases_s = [0.0; 4];
        for (stage, ms) in Stage::ALL.iter().zip(report.stages_ms.unwrap_or_default()) {
            let phase = match stage {
                Stage::Filter => 0,
                Stage::Normals | Stage::Track => 1,
                Stage::Allocate | Stage::Integrate => 2,
                Stage::Raycast => 3,
            };
            phases_s[phase] += f64::from(ms) / 1e3;
        }
        let computation_s = if report.stages_ms.is_some() { phases_s.iter().sum() } else { host.pushing.as_secs_f64() };
        let [acquisition_s, rendering_s] = [host.waiting, host.drawing].map(|time| time.as_secs_f64());
        let total_s = acquisition_s + computation_s + rendering_s;
        let before_m = position_m(at.saturating_sub(1)) - position_m(0);
        write!(out, "{}", host.frame_number)?;
        for value in
            [&[acquisition_s][..], &phases_s, &[rendering_s, computation_s, total_s], before_m.as_slice()].concat()
        {
            write!(out, "\t{value:.6}")?;
        }
        writeln!(out, "\t{}\t{}", u8::from(report.status != Status::Lost), u8::from(report.fused))?;
    }
    Ok(())
}
