//! A batch with its inputs open, and all checked that needs no device.

use std::path::{Path, PathBuf};

use gpureel_recording::job::{Merge, Split, check_whole_file, data_file_header};
use same_file::is_same_file;

use super::Batch;
use super::chunks::split_job;
use super::disk::refusal;
use super::journal::{Fact, fact};
use super::ledger::journal_path;
use super::partial::Destination;
use super::source::Source;
use crate::{Engine, JobArguments, Result};

pub(super) struct Task {
    pub split: Split,
    /// For each of the split's inputs.
    pub sources: Vec<Source>,
    /// In the order of the downloads' names, which does not depend on the caller's.
    pub destinations: Vec<Destination>,
    /// With shapes in place of the sources.
    arguments: JobArguments,
}

impl Task {
    pub fn new(batch: &Batch) -> Result<Self> {
        if batch.chunk_rows == Some(0) {
            return Err(refusal("a chunk must have at least one row".to_owned()));
        }
        let (arguments, files) = batch.job.open_inputs(&batch.arguments)?;
        let split = split_job(batch.job, &arguments, &batch.promises)?;
        let inputs = files.into_iter().zip(split.inputs());
        let sources = inputs.map(|(file, input)| Source::new(file, input.clone()));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let destinations = destinations(&split, &batch.outputs)?;
        let given = sources.iter().map(|source| (source.input.name.as_str(), source.file.path()));
        check_apart(&split, &destinations, &Vec::from_iter(given.chain(batch.job.data_files())))?;
        Ok(Self { split, sources, destinations, arguments })
    }

    pub fn cut_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| source.input.row_bytes.is_some())
    }

    pub fn whole_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| source.input.row_bytes.is_none())
    }

    /// What one row takes in all the inputs.
    pub fn input_row_bytes(&self) -> u64 {
        match self.cut_sources().map(Source::row_bytes).sum() {
            0 => self.split.widest_row_bytes(),
            sum => sum,
        }
    }

    /// All that the bytes of the outputs depend on, but for the size of the chunks.
    pub fn facts(&self, batch: &Batch, engine: &Engine) -> Result<Vec<Fact>> {
        let mut facts = batch.job.fingerprint(&self.arguments)?;
        let mut add = |what: &str, value: String| facts.push((what.to_owned(), value));
        for source in &self.sources {
            // Files of one size that were touched together have one stamp.
            let (name, path) = (&source.input.name, source.file.path());
            let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            add(&format!("the path of the input `{name}`"), format!("`{}`", path.display()));
            add(&format!("the file of the input `{name}`"), source.stamp());
        }
        for Destination { output, path, .. } in &self.destinations {
            let (name, file) = (&self.split.outputs()[*output].name, path.file_name());
            add(
                &format!("the output `{name}`"),
                format!("`{}`", file.unwrap_or_default().display()),
            );
        }
        add("the size that is cut", format!("`{}`", self.split.along()));
        add("the halo", batch.promises.halo.map_or("none".to_owned(), |rows| rows.to_string()));
        for (name, how) in &batch.promises.combine {
            add(&format!("the way to combine `{name}`"), format!("{how:?}").to_lowercase());
        }
        let device = engine.device_info();
        add("the device", format!("{} ({})", device.name(), device.backend()));
        add("optimization", engine.0.settings.optimize.to_string());
        add("the use of TF32", engine.0.backend.allows_tf32().to_string());
        add("the version of gpureel", env!("CARGO_PKG_VERSION").to_owned());
        Ok(facts.iter().map(|(what, value)| fact(what, value)).collect())
    }
}

fn destinations(split: &Split, given: &[(String, PathBuf)]) -> Result<Vec<Destination>> {
    let mut given = Vec::from_iter(given);
    given.sort();
    if let Some(pair) = given.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(refusal(format!("the download `{}` is given two files", pair[0].0)));
    }
    let outputs = split.outputs();
    let destination = |(name, path): &&(String, PathBuf)| {
        let output = split.output_named(name)?;
        let header = data_file_header(path, outputs[output].scalar, &outputs[output].shape)?;
        let path = Destination::resolve(path)?;
        check_whole_file(&path)?;
        let row_bytes = match outputs[output].merge {
            Merge::Concatenated { row_bytes } => row_bytes,
            _ => 0,
        };
        Ok(Destination { output, path, header, row_bytes })
    };
    let destinations = given.iter().map(destination).collect::<Result<_>>()?;
    let mut with_rows =
        outputs.iter().filter(|output| matches!(output.merge, Merge::Concatenated { .. }));
    match with_rows.find(|output| given.iter().all(|(name, _)| *name != output.name)) {
        None => Ok(destinations),
        Some(output) => Err(refusal(format!(
            "the download `{0}` grows with the data, so it needs a file; give one with `--out {0}=PATH`",
            output.name
        ))),
    }
}

/// No file that the run writes may be one that it reads, or writes for another output.
fn check_apart(
    split: &Split,
    destinations: &[Destination],
    inputs: &[(&str, &Path)],
) -> Result<()> {
    let mut taken = Vec::new();
    for destination in destinations {
        let (name, path) = (&split.outputs()[destination.output].name, &destination.path);
        let helpers =
            [destination.partial_path(), destination.superseded_path(), journal_path(destination)];
        for written in helpers.iter().chain([path]) {
            let is_it = |(_, read): &&(&str, &Path)| {
                // Opening a pipe to compare it would wait for its writer.
                written.is_file() && read.is_file() && is_same_file(written, read).unwrap_or(false)
            };
            if let Some((input, _)) = inputs.iter().find(is_it) {
                let path = written.display();
                return Err(refusal(format!("cannot write `{path}`: it is the input `{input}`")));
            }
        }
        let folder = Path::new(".").join(path.parent().unwrap_or(path)).canonicalize();
        let place = (folder.ok(), path.file_name());
        if let Some((other, _)) = taken.iter().find(|(_, other)| *other == place) {
            let path = path.display();
            return Err(refusal(format!(
                "`{other}` and `{name}` cannot both be written to `{path}`"
            )));
        }
        taken.push((name, place));
    }
    Ok(())
}
