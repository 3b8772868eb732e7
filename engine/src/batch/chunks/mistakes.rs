//! Tells a job that cannot run in chunks from one that cannot run at all.

use gpureel_recording::job::{Promises, Split};

use crate::plan::{Capabilities, prepare};
use crate::{Error, ErrorKind, Job, JobArguments, Result};

/// [`Split::new`], but a job that could not run whole either gets the error of that.
pub fn split_job(job: &Job, arguments: &JobArguments, promises: &Promises) -> Result<Split> {
    Split::new(job, arguments, promises).map_err(|error| match error.kind() {
        ErrorKind::NotSplittable { .. } => first_mistake(job, arguments).unwrap_or(error),
        _ => error,
    })
}

/// To be too large to run whole is no mistake here.
fn first_mistake(job: &Job, arguments: &JobArguments) -> Option<Error> {
    let (error, is_huge) = match job.record(&arguments.clone().plan_only()) {
        Ok(instance) => {
            let recording = instance.recording();
            let error = prepare(recording, &Capabilities::generic(), false).err()?;
            let buffers = recording.contents().declarations.as_slice();
            let is_huge = buffers.iter().any(|buffer| buffer.size_bytes > u32::MAX.into());
            (instance.blame(error), is_huge)
        }
        Err(error) => (error, true),
    };
    let may_be_for_size = matches!(
        error.kind(),
        ErrorKind::InvalidSize { .. }
            | ErrorKind::InvalidGrid { .. }
            | ErrorKind::InvalidOperation { .. }
            | ErrorKind::InvalidImage { .. }
            | ErrorKind::InvalidFile { .. }
    );
    let is_excused = error.is_device_error() || is_huge && may_be_for_size;
    (!is_excused).then_some(error)
}
