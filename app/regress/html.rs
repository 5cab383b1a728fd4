//! The report as one page, with no script and no outside file.

use super::{
    measure::Series,
    plot::{Line, Plot},
    report::{CaseResult, Results},
};

/// Makes text safe in HTML and XML, in elements and in quoted attributes.
pub fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    text.replace(char::is_control, " ")
}

pub fn page(results: &Results) -> String {
    let [suite, adapter, version] = [&results.suite, &results.adapter, &results.version].map(|text| escape(text));
    let count = results.cases.len();
    let verdict = match results.missed() {
        0 => format!("<b class=ok>{count} of {count} cases passed</b>"),
        missed => format!("<b class=miss>{missed} of {count} cases missed</b>"),
    };
    let compared = results.cases.iter().any(|case| case.earlier.is_some());
    let note = if compared { " Brackets give the change since the earlier run." } else { "" };
    let sections: String = results.cases.iter().enumerate().map(|(at, case)| section(at, case)).collect();
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content=\"width=device-width\">\n\
         <title>depthloom: {suite}</title>\n<style>\n{style}</style>\n<h1>{suite}</h1>\n\
         <p>{verdict} with depthloom {version} on {adapter}.{note}</p>\n{table}{sections}</html>\n",
        style = include_str!("report.css"),
        table = table(results),
    )
}

fn table(results: &Results) -> String {
    let rows = results.rows();
    let cells = |tag: &str, cells: &[String]| -> String {
        cells.iter().map(|cell| format!("<{tag}>{}", escape(cell))).collect()
    };
    let mut html = format!("<div class=scroll><table>\n<tr>{}\n", cells("th", &rows[0]));
    for (at, (row, case)) in rows[1..].iter().zip(&results.cases).enumerate() {
        let (name, class) = (escape(&row[0]), class(case.passed));
        html +=
            &format!("<tr><td><a href=#case-{at}>{name}</a><td class={class}>{}{}\n", row[1], cells("td", &row[2..]));
    }
    html + "</table></div>\n"
}

fn class(passed: bool) -> &'static str {
    if passed { "ok" } else { "miss" }
}

fn section(at: usize, case: &CaseResult) -> String {
    let verdicts = case
        .error
        .iter()
        .map(|error| (false, error))
        .chain(case.checks.iter().map(|check| (check.passed, &check.text)));
    let items: String =
        verdicts.map(|(passed, text)| format!("<li class={}>{}", class(passed), escape(text))).collect();
    let (name, source) = (escape(&case.name), escape(&case.source));
    format!(
        "<h2 id=case-{at}>{name} <small>{source}</small></h2>\n<ul>{items}</ul>\n<div class=plots>{}</div>\n",
        plots(&case.series)
    )
}

fn plots(series: &Series) -> String {
    // The trajectory is seen along the axis in which the camera moves least.
    let extent_m = |axis: usize| {
        let values = || series.truth_m.iter().map(|position| position[axis]);
        values().fold(f32::MIN, f32::max) - values().fold(f32::MAX, f32::min)
    };
    let flattest = (0..3).min_by(|a, b| extent_m(*a).total_cmp(&extent_m(*b))).unwrap_or(1);
    let axes = [[1, 2], [0, 2], [0, 1]][flattest];
    let [truth, estimate] = [&series.truth_m, &series.estimate_m]
        .map(|path| path.iter().map(|at| axes.map(|axis| at[axis])).collect::<Vec<_>>());
    let marks = [("poor", &series.poor_s[..]), ("lost", &series.lost_s[..])];
    let over_time = |title, unit, lines| Plot { title, labels: ["s", unit], same_scale: false, lines, marks: &marks };
    let online = (series.online_error_cm != series.error_cm).then_some(Line("online", &series.online_error_cm));
    let plots = [
        Plot {
            title: "Trajectory",
            labels: axes.map(|axis| ["x, m", "y, m", "z, m"][axis]),
            same_scale: true,
            lines: vec![Line("truth", &truth), Line("estimate", &estimate)],
            marks: &[],
        },
        over_time("Position error", "cm", online.into_iter().chain([Line("estimate", &series.error_cm)]).collect()),
        over_time("Frame time", "ms", vec![Line("time", &series.frame_ms)]),
    ];
    plots.iter().filter_map(Plot::figure).collect()
}
