//! Text tables as people save them: any line ends and separators, quotes, comments, blank rows and titles.

use std::fmt::Display;

/// The rate of a source that has no clock.
pub(crate) const FRAMES_PER_S: f64 = 30.0;

/// These start like comments, but stand for a value that is lost.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];

/// A table's rows, and the comments and titles above them.
pub(crate) struct Table<'a> {
    pub heading: Vec<&'a str>,
    pub rows: Vec<Row<'a>>,
}

/// One line without its comment.
pub(crate) struct Row<'a> {
    pub line: usize,
    pub text: &'a str,
}

impl<'a> Table<'a> {
    /// The rows start at the first line that `is_data` accepts. Every later line counts, so none is lost unseen.
    pub fn new(text: &'a str, is_data: impl Fn(&Row) -> bool) -> Self {
        let mut table = Self { heading: Vec::new(), rows: Vec::new() };
        for (index, line) in lines(text).enumerate() {
            let line = line.trim_matches(is_padding);
            let end = line.match_indices("# ").map(|(at, _)| at).find(|&at| line[..at].ends_with(is_separator));
            let row = Row { line: index + 1, text: line[..end.unwrap_or(line.len())].trim_end_matches(is_padding) };
            let is_comment =
                line.starts_with(['#', '%']) && !SPREADSHEET_ERRORS.iter().any(|cell| line.starts_with(cell));
            if line.is_empty() {
                continue;
            } else if table.rows.is_empty() && (is_comment || !is_data(&row)) {
                table.heading.push(line);
            } else if !is_comment {
                table.rows.push(row);
            }
        }
        table
    }

    /// A table of numbers.
    pub fn numeric(text: &'a str) -> Self {
        Self::new(text, |row| row.fields().filter(|field| number(field).is_some()).count() * 2 > row.fields().count())
    }
}

impl<'a> Row<'a> {
    pub fn fields(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let decimal_commas = self.has_decimal_commas();
        let ends_field = move |c: char| is_padding(c) && !(decimal_commas && c == ',');
        self.text.split(ends_field).filter(|field| !field.is_empty())
    }

    /// Exactly `N` numbers, which `columns` names for an error.
    pub fn numbers<const N: usize>(&self, columns: &str) -> Result<[f64; N], String> {
        let values = self.fields().map(|field| self.number(field)).collect::<Result<Vec<_>, _>>()?;
        let found = values.len();
        values.try_into().map_err(|_| self.problem(format!("expected {N} numbers ({columns}), found {found}")))
    }

    pub fn number(&self, field: &str) -> Result<f64, String> {
        number(field).ok_or_else(|| self.problem(format!("{} is not a number", quoted(field))))
    }

    pub fn problem(&self, problem: impl Display) -> String {
        format!("line {}: {problem}", self.line)
    }

    /// Whether something else divides the fields, and every comma lies within one.
    fn has_decimal_commas(&self) -> bool {
        let mut words = self.text.split(|c| c != ',' && is_padding(c)).filter(|word| !word.is_empty());
        self.text.contains(',')
            && !self.text.contains('.')
            && words.clone().nth(1).is_some()
            && words.all(|word| !word.starts_with(',') && !word.ends_with(',') && word.matches(',').count() <= 1)
    }
}

/// Split at LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A square matrix, written row by row.
pub(crate) fn matrix<const N: usize>(rows: &[Row]) -> Result<nalgebra::SMatrix<f64, N, N>, String> {
    if rows.len() != N {
        let problem = format!("expected a {N}x{N} matrix, found {} rows", rows.len());
        return Err(rows.first().map_or(problem.clone(), |row| row.problem(&problem)));
    }
    let rows = rows.iter().map(|row| row.numbers::<N>("a row of a matrix")).collect::<Result<Vec<_>, _>>()?;
    Ok(nalgebra::SMatrix::from_fn(|row, column| rows[row][column]))
}

pub(crate) fn number(field: &str) -> Option<f64> {
    fast_float2::parse(field).or_else(|_| fast_float2::parse(field.replace(',', ".").replace('−', "-"))).ok()
}

pub(crate) fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '|')
}

pub(crate) fn is_padding(c: char) -> bool {
    is_separator(c) || matches!(c, '"' | '\'')
}

/// A piece of the input, short enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(60).filter(|c| !c.is_control()).collect::<String>())
}

/// What a column of stamps counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Clock {
    FrameNumbers,
    TicksPerSecond(f64),
}

impl Clock {
    /// Small stamps written as whole numbers count frames. The size of a time since 1970 gives its unit.
    pub fn of<'a>(stamps: impl Iterator<Item = &'a str>) -> Self {
        let (mut are_whole, mut largest) = (true, 0.0);
        for stamp in stamps {
            are_whole &= stamp.parse::<u64>().is_ok();
            largest = number(stamp).filter(|stamp| *stamp < 1e20).map_or(largest, |stamp| stamp.max(largest));
        }
        match largest {
            ..1e8 if are_whole => Self::FrameNumbers,
            1e17.. => Self::TicksPerSecond(1e9),
            1e14.. => Self::TicksPerSecond(1e6),
            1e11.. => Self::TicksPerSecond(1e3),
            _ => Self::TicksPerSecond(1.0),
        }
    }

    pub fn time_s(self, stamp: f64) -> f64 {
        match self {
            Self::FrameNumbers => stamp / FRAMES_PER_S,
            Self::TicksPerSecond(ticks) => stamp / ticks,
        }
    }
}

/// Whether a stamp is finite, and small enough to calculate with.
pub(crate) fn is_time(time_s: f64) -> bool {
    time_s.abs() < 1e15
}

/// Sorts by time and keeps the first of equal stamps. Returns what the user should be told about `what`.
pub(crate) fn order_by_time<T>(items: &mut Vec<T>, time_s: impl Fn(&T) -> f64, what: &str) -> Vec<String> {
    let mut warnings = Vec::new();
    if !items.is_sorted_by_key(&time_s) {
        items.sort_by(|a, b| time_s(a).total_cmp(&time_s(b)));
        warnings.push(format!("the {what} are not in time order; they were sorted"));
    }
    let listed = items.len();
    items.dedup_by_key(|item| time_s(item));
    if items.len() < listed {
        warnings.push(format!("skipped {} of {listed} {what} for repeating a stamp", listed - items.len()));
    }
    warnings
}

/// The index of the item closest to `at_s` in a list in time order, if one lies within `tolerance_s`.
pub(crate) fn nearest_in_time<T>(
    items: &[T],
    time_s: impl Fn(&T) -> f64,
    at_s: f64,
    tolerance_s: f64,
) -> Option<usize> {
    let after = items.partition_point(|item| time_s(item) < at_s);
    let gap_s = |index: usize| (time_s(&items[index]) - at_s).abs();
    (after.saturating_sub(1)..items.len().min(after + 1))
        .min_by(|&a, &b| gap_s(a).total_cmp(&gap_s(b)))
        .filter(|&index| gap_s(index) <= tolerance_s)
}
