//! Plots of results, as SVG files.

use std::ops::Range;
use std::path::Path;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{Interval, Tally};
use crate::base::Error;

const PANEL_WIDTH: u32 = 760;
const PANEL_HEIGHT: u32 = 300;
const BINS: usize = 40;
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// Plots, one below the other, to write as one SVG file. It needs the `plot` feature.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Figure {
    panels: Vec<Panel>,
}

#[derive(Clone, Debug)]
struct Panel {
    title: String,
    x_label: String,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Levels(Vec<Series>),
    /// Each value with its count.
    Histogram(Vec<(f64, u64)>),
    Intervals(Vec<(String, Option<Interval>)>),
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    points: Vec<(f64, f64)>,
}

impl Figure {
    /// A figure with no plots yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a plot of levels over time. Each level has a name, and points of a time and a value. A value lasts
    /// until the next point.
    pub fn levels<N: AsRef<str>>(
        self,
        title: &str,
        time_label: &str,
        levels: impl IntoIterator<Item = (N, Vec<(f64, f64)>)>,
    ) -> Self {
        let series = levels.into_iter().map(|(name, mut points)| {
            points.retain(|(time, value)| is_plottable(*time) && is_plottable(*value));
            Series { name: printable(name.as_ref()), points }
        });
        self.add(title, time_label, Content::Levels(series.collect()))
    }

    /// Adds a histogram of a tally's observations, each divided by `unit`: 60.0 shows seconds as minutes.
    pub fn histogram(self, title: &str, value_label: &str, tally: &Tally, unit: f64) -> Self {
        let scaled = tally.frequencies().into_iter().map(|(value, count)| (value / unit, count));
        let plottable = scaled.filter(|(value, _)| is_plottable(*value));
        self.add(title, value_label, Content::Histogram(plottable.collect()))
    }

    /// Adds a plot that compares intervals, with a row for each. A row with no interval says so.
    pub fn intervals<N: AsRef<str>>(
        self,
        title: &str,
        value_label: &str,
        rows: impl IntoIterator<Item = (N, Option<Interval>)>,
    ) -> Self {
        let can_show = |interval: &Interval| is_plottable(interval.mean.abs() + interval.half_width);
        let rows =
            rows.into_iter().map(|(name, interval)| (printable(name.as_ref()), interval.filter(can_show)));
        self.add(title, value_label, Content::Intervals(rows.collect()))
    }

    fn add(mut self, title: &str, x_label: &str, content: Content) -> Self {
        self.panels.push(Panel { title: printable(title), x_label: printable(x_label), content });
        self
    }

    /// Writes the figure.
    pub fn write_svg(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let mut svg = String::new();
        self.draw(&mut svg).map_err(|error| Error::file(Some(path), error.to_string()))?;
        crate::platform::fs::write(path, svg).map_err(|error| Error::file(Some(path), error.to_string()))
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let count = self.panels.len().max(1);
        let root =
            SVGBackend::with_string(svg, (PANEL_WIDTH, PANEL_HEIGHT * count as u32)).into_drawing_area();
        root.fill(&WHITE)?;
        for (panel, area) in self.panels.iter().zip(root.split_evenly((count, 1))) {
            match &panel.content {
                Content::Levels(series) => panel.draw_levels(series, &area)?,
                Content::Histogram(counts) => panel.draw_histogram(counts, &area)?,
                Content::Intervals(rows) => panel.draw_intervals(rows, &area)?,
            }
        }
        root.present()
    }
}

impl Panel {
    fn chart<'a, 'b>(
        &self,
        area: &'a Area<'b>,
        left_margin: u32,
        x: Range<f64>,
        y: Range<f64>,
    ) -> Drawn<Chart<'a, 'b>> {
        ChartBuilder::on(area)
            .caption(&self.title, (FONT, 20))
            .margin(12)
            .margin_right(24)
            .x_label_area_size(40)
            .y_label_area_size(left_margin)
            .build_cartesian_2d(x, y)
    }

    /// Draws the grid and the axes. With no `y_label`, the vertical axis has no scale either.
    fn draw_axes(&self, chart: &mut Chart, y_label: Option<&str>) -> Drawn {
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style((FONT, 15))
            .x_desc(&self.x_label);
        match y_label {
            Some(label) => mesh.y_desc(label).y_labels(6).draw(),
            None => mesh.disable_y_mesh().disable_y_axis().draw(),
        }
    }

    fn draw_levels(&self, series: &[Series], area: &Area) -> Drawn {
        let points = || series.iter().flat_map(|series| &series.points);
        let times = span(points().map(|&(time, _)| time));
        let values = span(points().map(|&(_, value)| value).chain([0.0]));
        let mut chart = self.chart(area, 60, times, values.start..padded(&values).end)?;
        self.draw_axes(&mut chart, Some(""))?;
        for (series, colour) in series.iter().zip(COLOURS.iter().cycle()) {
            let style = colour.stroke_width(2);
            chart
                .draw_series(LineSeries::new(staircase(&series.points), style))?
                .label(&series.name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .background_style(WHITE.mix(0.85))
            .label_font((FONT, 15))
            .draw()
    }

    fn draw_histogram(&self, counts: &[(f64, u64)], area: &Area) -> Drawn {
        let values = span(counts.iter().map(|&(value, _)| value));
        let total: f64 = counts.iter().map(|&(_, count)| count as f64).sum();
        let mut width = (values.end - values.start) / BINS as f64;
        // Bins that each cover the same number of whole values do not make the bars look jagged.
        if counts.iter().all(|(value, _)| value.fract() == 0.0) {
            width = width.floor() + 1.0;
        }
        let mut percentages = Vec::new();
        for &(value, count) in counts {
            let bin = (((value - values.start) / width) as usize).min(BINS - 1);
            percentages.resize(percentages.len().max(bin + 1), 0.0);
            percentages[bin] += 100.0 * count as f64 / total;
        }
        let edge = |bin: usize| values.start + bin as f64 * width;
        let heights = span(percentages.iter().copied().chain([0.0]));
        let x = edge(0)..edge(percentages.len().max(1));
        let mut chart = self.chart(area, 60, x, 0.0..padded(&heights).end)?;
        self.draw_axes(&mut chart, Some("% of observations"))?;
        chart.draw_series(percentages.iter().enumerate().map(|(bin, &percentage)| {
            let mut bar =
                Rectangle::new([(edge(bin), 0.0), (edge(bin + 1), percentage)], COLOURS[0].filled());
            bar.set_margin(0, 0, 0, 1);
            bar
        }))?;
        Ok(())
    }

    fn draw_intervals(&self, rows: &[(String, Option<Interval>)], area: &Area) -> Drawn {
        const NAME_MARGIN: u32 = 190;
        let ends =
            |interval: &Interval| [interval.mean - interval.half_width, interval.mean + interval.half_width];
        let x = padded(&span(rows.iter().filter_map(|(_, interval)| interval.as_ref()).flat_map(ends)));
        let top = rows.len().max(1) as f64;
        let mut chart = self.chart(area, NAME_MARGIN, x.clone(), 0.0..top)?;
        self.draw_axes(&mut chart, None)?;
        let (_, area_top) = area.get_base_pixel();
        for (index, (name, interval)) in rows.iter().enumerate() {
            let y = top - 0.5 - index as f64;
            let label = if interval.is_some() { name.clone() } else { format!("{name} (no interval)") };
            let (_, pixel) = chart.backend_coord(&(x.start, y));
            area.draw(&Text::new(label, (12, pixel - area_top - 6), (FONT, 15)))?;
            if let Some(interval) = interval {
                let line = ends(interval).map(|end| (end, y));
                chart.draw_series([PathElement::new(line, COLOURS[0].stroke_width(2))])?;
                chart.draw_series([Circle::new((interval.mean, y), 4, COLOURS[0].filled())])?;
            }
        }
        Ok(())
    }
}

/// Leaves out NaN, and numbers so large that an axis through them would overflow.
fn is_plottable(number: f64) -> bool {
    number.abs() <= 1e300
}

/// XML has no way to hold most control characters.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// From the least to the greatest of these values. It is never empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for value in values {
        low = low.min(value);
        high = high.max(value);
    }
    if low > high {
        return 0.0..1.0;
    }
    // Ticks cannot be placed on a range that is narrow compared with its rounding errors.
    let least_width = (low.abs() * 1e-6).max(1e-12);
    if high - low < least_width { low..low + least_width.max(1.0) } else { low..high }
}

fn padded(range: &Range<f64>) -> Range<f64> {
    let padding = 0.06 * (range.end - range.start);
    range.start - padding..range.end + padding
}

/// The corners of a line that keeps each value until the next point.
fn staircase(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let mut corners: Vec<(f64, f64)> = Vec::new();
    for (index, &(time, value)) in points.iter().enumerate() {
        match corners.last() {
            Some(&(_, last)) if last != value => corners.extend([(time, last), (time, value)]),
            Some(_) if index + 1 < points.len() => {}
            _ => corners.push((time, value)),
        }
    }
    corners
}
