//! `gpureel plan`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use gpureel::JobArguments;

use crate::failure::{Result, in_file};
use crate::options::{Given, Planning};
use crate::{console, page, saving};

#[derive(Args)]
pub struct Plan {
    /// The recording file
    file: PathBuf,
    #[command(flatten)]
    given: Given,
    /// Print the plan's figures as JSON
    #[arg(long)]
    json: bool,
    /// Also write the plan as one self-contained web page
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    #[command(flatten)]
    planning: Planning,
}

impl Plan {
    pub fn execute(&self) -> Result {
        let instance = self.given.record(&self.file, JobArguments::new().plan_only())?;
        let plan = self.planning.plan(instance.recording()).map_err(in_file(&self.file))?;
        if let Some(path) = &self.html {
            saving::check(&self.file, [path])?;
            let outline = plan.outline(instance.recording(), true);
            saving::save(path, &page::of(&self.file, &plan, &outline, None))?;
        }
        let text = if self.json {
            let summary = plan.summary();
            let figures = serde_json::json!({
                "dispatches": summary.dispatches,
                "culled": summary.culled,
                "fused": summary.fused,
                "waves": summary.waves,
                "passes": summary.passes,
                "draws": summary.draws,
                "render_passes": summary.render_passes,
                "discarded_targets": summary.discarded_targets,
                "peak_bytes": summary.peak_bytes,
                "unaliased_bytes": summary.unaliased_bytes,
            });
            format!("{figures:#}")
        } else {
            plan.to_string()
        };
        console::print(|out| writeln!(out, "{}", text.trim_end()))
    }
}
