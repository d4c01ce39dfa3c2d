//! Plots and intervals as SVG.

use maud::{Markup, html};

use crate::view::{Dot, GainBar, Plot, PlotLine, Series, Tick};

// The edges of the plotted area, within a picture of 350 by 202.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 320.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 172.0;

/// A label of this many characters fits wherever its tick lies.
const SHORT_LABEL: usize = 8;

pub(super) fn plot(plot: &Plot) -> Markup {
    html! {
        svg viewBox="0 0 350 202" role="img" aria-label=(plot.description) {
            @for tick in &plot.y_ticks { (y_tick(plot, tick)) }
            @for tick in &plot.x_ticks { (x_tick(plot, tick)) }
            @for own in &plot.lines { (line(plot, own)) }
            @for own in &plot.dots { (dot(plot, own)) }
        }
    }
}

pub(super) fn gain_bar(bar: &GainBar) -> Markup {
    let x = |at: f64| rounded(60.0 + 230.0 * bar.range.share(at));
    let (low, high, zero) = (x(bar.low.at), x(bar.high.at), x(0.0));
    let class = if bar.low.at > 0.0 { "interval clear" } else { "interval" };
    html! {
        svg.gain viewBox="0 0 350 78" role="img" aria-label=(bar.description) {
            line.baseline x1=(zero) x2=(zero) y1="22" y2="74" {}
            text x=(zero) dx="-6" y="72" text-anchor="end" { "← " (bar.sides[0]) }
            text x=(zero) dx="6" y="72" { (bar.sides[1]) " →" }
            line class=(class) x1=(low) x2=(high) y1="32" y2="32" {}
            circle.best cx=(x(bar.value.at)) cy="32" r="6" {}
            text.strong x=(x(bar.value.at)) y="16" text-anchor="middle" { (bar.value.label) }
            text x=(low) dx="-2" y="52" text-anchor="end" { (bar.low.label) }
            text x=(high) dx="2" y="52" { (bar.high.label) }
        }
    }
}

fn x_position(plot: &Plot, x: f64) -> f64 {
    LEFT + (RIGHT - LEFT) * plot.x_range.share(x)
}

fn y_position(plot: &Plot, y: f64) -> f64 {
    BOTTOM + (TOP - BOTTOM) * plot.y_range.share(y)
}

fn rounded(position: f64) -> String {
    format!("{position:.1}")
}

fn y_tick(plot: &Plot, tick: &Tick) -> Markup {
    let y = y_position(plot, tick.at);
    html! {
        line.rule x1=(LEFT) x2=(RIGHT) y1=(rounded(y)) y2=(rounded(y)) {}
        text x="44" y=(rounded(y + 4.0)) text-anchor="end" { (tick.label) }
    }
}

/// Two or three ticks have room for longer labels, which point inward at the axis's ends.
fn x_tick(plot: &Plot, tick: &Tick) -> Markup {
    let room = match plot.x_ticks.len() {
        ..=2 => 20,
        3 => 12,
        _ => SHORT_LABEL,
    };
    let label = shortened(&tick.label, room);
    let is_long = label.chars().count() > SHORT_LABEL;
    let anchor = match plot.x_range.share(tick.at) {
        0.0 if is_long => "start",
        1.0 if is_long => "end",
        _ => "middle",
    };
    html! { text x=(rounded(x_position(plot, tick.at))) y="194" text-anchor=(anchor) { (label) } }
}

fn shortened(label: &str, room: usize) -> String {
    if label.chars().count() <= room {
        return label.to_owned();
    }
    label.chars().take(room - 1).chain(['…']).collect()
}

fn line(plot: &Plot, line: &PlotLine) -> Markup {
    let class = if line.series == Series::Baseline { "baseline" } else { "curve" };
    let points = html! {
        @for (x, y) in &line.points {
            (rounded(x_position(plot, *x))) "," (rounded(y_position(plot, *y))) " "
        }
    };
    html! { polyline class=(class) points=(points) {} }
}

fn dot(plot: &Plot, dot: &Dot) -> Markup {
    let class = match dot.series {
        Series::Settings => "dot",
        Series::Best => "best",
        Series::Baseline => "base",
    };
    let x = rounded(x_position(plot, dot.point.0));
    let y = rounded(y_position(plot, dot.point.1));
    html! { circle class=(class) cx=(x) cy=(y) r="4" { title { (dot.label) } } }
}
