//! Line plots as inline SVG.

/// The plotting area's left, top, width and height within the picture.
const AREA: [f32; 4] = [48.0, 8.0, 340.0, 200.0];

/// Points, under a name that is both their legend and their class in the style sheet.
pub struct Line<'a>(pub &'static str, pub &'a [[f32; 2]]);

pub struct Plot<'a> {
    pub title: &'static str,
    pub labels: [&'static str; 2],
    /// Whether a unit is as long on both axes; otherwise both start at zero.
    pub same_scale: bool,
    pub lines: Vec<Line<'a>>,
    /// Named sets of places on the x axis to shade.
    pub marks: &'a [(&'static str, &'a [f32])],
}

impl Plot<'_> {
    /// The plot with its title and legend; none if it has no point.
    pub fn figure(&self) -> Option<String> {
        let [left, top, width, height] = AREA;
        let [(x0, x1), (y0, y1)] = self.ranges()?;
        let across = |x: f32| left + (x - x0) / (x1 - x0) * width;
        let down = |y: f32| top + (y1 - y) / (y1 - y0) * height;
        let (right, bottom) = (left + width, top + height);
        let mut svg = String::new();
        let marks = || self.marks.iter().filter(|(_, places)| !places.is_empty());
        for (name, places) in marks() {
            let strokes: String = places.iter().map(|x| format!("M{:.1} {top}V{bottom}", across(*x))).collect();
            svg += &format!("<path class={name} d=\"{strokes}\"/>");
        }
        for (x, label) in ticks(x0, x1).map(|(x, label)| (across(x), label)) {
            svg += &format!(
                "<path class=grid d=\"M{x:.1} {top}V{bottom}\"/><text x={x:.1} y={}>{label}</text>",
                bottom + 14.0
            );
        }
        for (y, label) in ticks(y0, y1).map(|(y, label)| (down(y), label)) {
            svg += &format!(
                "<path class=grid d=\"M{left} {y:.1}H{right}\"/><text class=left x={} y={:.1}>{label}</text>",
                left - 4.0,
                y + 4.0
            );
        }
        for Line(name, points) in &self.lines {
            let points: String = points.iter().map(|[x, y]| format!("{:.1},{:.1} ", across(*x), down(*y))).collect();
            svg += &format!("<polyline class={name} points=\"{points}\"/>");
        }
        let names =
            self.lines.iter().map(|line| line.0).filter(|_| self.lines.len() > 1).chain(marks().map(|mark| mark.0));
        let legend: String = names.map(|name| format!(" <span class={name}>{name}</span>")).collect();
        let ([x_label, y_label], title) = (self.labels, self.title);
        Some(format!(
            "<figure><figcaption><b>{title}</b>{legend}</figcaption><svg viewBox=\"0 0 400 244\" role=img aria-label=\"{title}\">\
             {svg}<text x={} y=240>{x_label}</text><text transform=\"translate(10 {}) rotate(-90)\">{y_label}</text></svg></figure>\n",
            left + width / 2.0,
            top + height / 2.0,
        ))
    }

    fn ranges(&self) -> Option<[(f32, f32); 2]> {
        let range = |axis: usize| {
            let marked = self.marks.iter().filter(|_| axis == 0).flat_map(|(_, places)| places.iter().copied());
            let values = self.lines.iter().flat_map(|line| line.1).map(|point| point[axis]).chain(marked);
            values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };
        let [x, y] = [range(0)?, range(1)?];
        if !self.same_scale {
            return Some([(0.0, x.1.max(1e-3)), (0.0, y.1.max(1e-3) * 1.05)]);
        }
        let [.., width, height] = AREA;
        let per_pixel = 1.1 * ((x.1 - x.0) / width).max((y.1 - y.0) / height).max(1e-5);
        let around = |(low, high): (f32, f32), pixels: f32| {
            ((low + high - per_pixel * pixels) / 2.0, (low + high + per_pixel * pixels) / 2.0)
        };
        Some([around(x, width), around(y, height)])
    }
}

/// Three to seven round values between `low` and `high`, each with its text.
fn ticks(low: f32, high: f32) -> impl Iterator<Item = (f32, String)> {
    let rough = (high - low) / 7.0;
    let decade = 10_f32.powf(rough.log10().floor());
    let step =
        [1.0, 2.0, 5.0].map(|factor| factor * decade).into_iter().find(|step| *step >= rough).unwrap_or(10.0 * decade);
    let places = (-step.log10() - 1e-3).ceil().max(0.0) as usize;
    let counts = (low / step).ceil() as i32..=(high / step).floor() as i32;
    counts.take(8).map(move |count| count as f32 * step).map(move |value| (value, format!("{value:.places$}")))
}
