//! A job whose sizes are settled, and its downloads.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::commands::Origin;
use super::data::{self, DataType, Description, Intake, Shown};
use super::expectation::Expected;
use super::{Array, DataLayout, Expectation, Tolerance};
use crate::{Download, ImageArea, Input, Recording, Result, Scalar};

/// A [`Job`](super::Job) with its sizes and data: a recording to run, and what to read afterwards.
#[derive(Debug)]
pub struct JobInstance {
    pub(super) recording: Recording,
    pub(super) outputs: Vec<JobOutput>,
    pub(super) ports: Vec<JobPort>,
    pub(super) warnings: Vec<String>,
    /// For each command of the recording, that of the file which it comes from.
    pub(super) origins: Vec<usize>,
}

impl JobInstance {
    /// The commands.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// The downloads, in the order of the file.
    pub fn outputs(&self) -> &[JobOutput] {
        &self.outputs
    }

    /// The inputs that were given by shape alone, in the order of the file.
    #[doc(hidden)]
    pub fn ports(&self) -> &[JobPort] {
        &self.ports
    }

    /// Makes an error about the recording count the commands of the file. The two differ only where an
    /// input was given by shape.
    #[doc(hidden)]
    pub fn blame(&self, error: crate::Error) -> crate::Error {
        let Some(&index) = error.command().and_then(|index| self.origins.get(index)) else {
            return error;
        };
        let label = error.label().map(str::to_owned);
        error.in_command(index, label.as_deref())
    }

    /// The download of this name.
    pub fn output(&self, name: &str) -> Result<&JobOutput> {
        self.outputs.iter().find(|output| output.name == name).ok_or_else(|| {
            let hint = crate::suggest::hint(name, self.outputs.iter().map(JobOutput::name));
            super::invalid(format!("no download is named `{name}`; {hint}"))
        })
    }

    /// What was accepted but changed, such as an input that was rounded. It is logged as well.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }
}

/// An upload whose data each run supplies.
#[derive(Clone, Debug)]
pub struct JobPort {
    /// The upload's name.
    pub name: String,
    /// The type that it takes.
    pub scalar: Scalar,
    /// The shape of its buffer or, for a range, its length.
    pub shape: Vec<u64>,
    /// What takes its bytes.
    pub input: Input<u8>,
}

/// One `download` command of a [`JobInstance`].
#[derive(Debug)]
pub struct JobOutput {
    pub(super) name: String,
    pub(super) data_type: DataType,
    pub(super) shape: Vec<u64>,
    /// Its texels, if it is of an image.
    pub(super) area: Option<ImageArea>,
    pub(super) download: Download<u8>,
    pub(super) expected: Expected,
    pub(super) origin: Origin,
    pub(super) intake: Arc<Mutex<Intake>>,
}

impl JobOutput {
    /// Its name, which is unique in the job.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements.
    pub fn scalar(&self) -> Scalar {
        self.data_type.scalar()
    }

    /// The shape of its buffer or, for a range, its length. An image gives any layers or depth, its
    /// height, its width and its channels; several mip levels are flat.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The ticket for its bytes.
    pub fn download(&self) -> Download<u8> {
        self.download
    }

    /// The bytes that were read with [`download`](Self::download), with their type and shape.
    pub fn array(&self, bytes: Vec<u8>) -> Result<Array> {
        Array::from_bytes(self.scalar(), &self.shape, bytes)
    }

    /// What the file expects of it, if anything.
    ///
    /// Only this call reads an `expect_file` and checks the length, so a job runs on other data
    /// whatever it expects.
    #[doc(hidden)]
    pub fn expectation(&self) -> Result<Option<Expectation>> {
        self.expected.load(self).map_err(|error| self.origin.blame(error))
    }

    /// What the file allows it, even if it expects nothing.
    #[doc(hidden)]
    pub fn tolerance(&self) -> Tolerance {
        self.expected.tolerance
    }

    /// What its bytes are, for [`Tolerance::compare`].
    #[doc(hidden)]
    pub fn layout(&self) -> DataLayout {
        DataLayout { data_type: self.data_type, shape: self.shape.clone(), area: self.area }
    }

    /// Finds out, before any work is done, whether [`save`](Self::save) could write to `path`.
    #[doc(hidden)]
    pub fn check_destination(&self, path: &Path) -> Result<()> {
        data::check_destination(path, self.description())
    }

    /// Writes the bytes that were read with [`download`](Self::download) as a `.npy`, `.bin` or, for
    /// an image, `.png` file. It appears whole or not at all.
    ///
    /// Gives the message to show if values were rounded for a PNG.
    pub fn save(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<Option<String>> {
        data::check_size(self.scalar(), &self.shape, bytes)?;
        let warning = data::save(path.as_ref(), self.description(), bytes)?;
        Ok(warning.inspect(|warning| tracing::warn!("{warning}")))
    }

    pub(super) fn fits_png(&self) -> bool {
        data::fits_png(self.description())
    }

    fn description(&self) -> Description<'_> {
        Description { name: &self.name, data_type: self.data_type, shape: &self.shape }
    }

    /// The elements in `bytes`, for printing.
    #[doc(hidden)]
    pub fn elements<'a>(
        &self,
        bytes: &'a [u8],
    ) -> impl ExactSizeIterator<Item = Shown<'a>> + use<'a> {
        data::elements(self.scalar(), bytes)
    }
}
