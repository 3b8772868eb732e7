//! `gpureel profile`.

mod measure;
mod table;
mod trace;

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, value_parser};

use crate::failure::{Failure, Result, Status, in_file};
use crate::options::Setup;
use crate::{console, page, saving};
pub use measure::Measured;

#[derive(Args)]
pub struct Profile {
    /// The recording file
    file: PathBuf,
    /// How many runs to time
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=10_000))]
    runs: u32,
    /// How many runs to make first, whose times are dropped
    #[arg(long, value_name = "N", default_value_t = 2)]
    warm_up: u32,
    /// List only the N slowest commands, slowest first
    #[arg(long, value_name = "N")]
    slowest: Option<usize>,
    /// Print the times as JSON
    #[arg(long)]
    json: bool,
    /// Also write the median run as a trace for Perfetto, in Chrome's JSON format
    #[arg(long, value_name = "OUT")]
    trace: Option<PathBuf>,
    /// Also write the plan with its times as one self-contained web page
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    #[command(flatten)]
    setup: Setup,
}

impl Profile {
    pub fn execute(&self) -> Result {
        // A captured run has more commands than its file, and another plan.
        if std::env::var_os("GPUREEL_CAPTURE").is_some_and(|folder| !folder.is_empty()) {
            let message = "capturing changes what runs, so unset GPUREEL_CAPTURE to profile";
            return Err(Failure::new(Status::Input, message.to_owned()));
        }
        let instance = self.setup.record(&self.file)?;
        let recording = instance.recording();
        saving::check(&self.file, self.trace.iter().chain(&self.html))?;
        let engine = self.setup.engine()?;
        let measured = Measured::on(&engine, recording, self.warm_up, self.runs)
            .map_err(in_file(&self.file))?;
        let (median, plan) = (measured.median_run(), measured.median_run().plan());
        let outline = plan.outline(recording, !median.draw_spans().is_empty());
        if let Some(path) = &self.trace {
            saving::save(path, &trace::of(&self.file, &outline, &measured).to_string())?;
        }
        if let Some(path) = &self.html {
            saving::save(path, &page::of(&self.file, plan, &outline, Some(&measured)))?;
        }
        let rows = table::rows(&outline, &measured, self.slowest);
        console::print(|out| match self.json {
            true => writeln!(out, "{:#}", table::json(&rows, &measured)),
            false => table::print(out, &rows, &measured),
        })
    }
}
