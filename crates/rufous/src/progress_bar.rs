//! A running job on stderr: a bar on a terminal, a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::ProgressStyle;
use rufous::{JobReport, Status};
use rufous_report::views;
use rufous_report::words::grouped;

use crate::events;

const LINE_EVERY: Duration = Duration::from_secs(10);

pub struct ProgressBar {
    bar: indicatif::ProgressBar,
    warnings: usize,
    message: Option<String>,
    line_at: Instant,
}

impl ProgressBar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30.cyan/blue} {wide_msg}")
            .expect("a valid template");
        Self {
            bar: indicatif::ProgressBar::new(1).with_style(style),
            warnings: 0,
            message: None,
            line_at: Instant::now(),
        }
    }

    pub fn show(&mut self, report: &JobReport) {
        for warning in report.warnings.iter().skip(self.warnings) {
            self.bar.suspend(|| eprintln!("warning: {warning}"));
        }
        self.warnings = self.warnings.max(report.warnings.len());
        let done = report.scored + report.failed;
        if report.has_ended() {
            if events::are_wanted() {
                // A search may be complete long before its budget is used.
                let is_complete = matches!(report.status, Status::Done | Status::DoneWithFailures);
                let line = format!(
                    "{}: {} scored, {} failed",
                    report.status,
                    grouped(report.scored),
                    grouped(report.failed)
                );
                events::progress(done, if is_complete { done } else { report.elements }, &line);
            }
            return self.bar.finish_and_clear();
        }
        if report.message.is_some() != self.message.is_some() {
            self.bar.suspend(|| eprintln!("{}", report.message.as_deref().unwrap_or("going on")));
        }
        self.message.clone_from(&report.message);

        self.bar.set_length(report.elements);
        self.bar.set_position(done);
        let mut line = format!("{} of {}", grouped(done), grouped(report.elements));
        if (1..report.elements).contains(&done) && report.seconds > 0.0 {
            let left = report.elements.saturating_sub(done) as f64 * report.seconds / done as f64;
            let (rate, left) =
                (report.requests as f64 / report.seconds, Duration::from_secs(left.ceil() as u64));
            line += &format!(", {rate:.0} requests/s, {} left", humantime::format_duration(left));
        }
        line += &format!(", {} failed", grouped(report.failed));
        if let Some(usage) = &report.judge {
            line += &format!("; {}", views::judges::progress(usage));
        }
        if events::are_wanted() {
            events::progress(done, report.elements, &line);
        } else if self.bar.is_hidden() && self.line_at.elapsed() >= LINE_EVERY {
            self.line_at = Instant::now();
            eprintln!("{line}");
        }
        self.bar.set_message(line);
    }
}
