//! Recording files: commands with named sizes, inputs, outputs and expectations.
//!
//! Loading checks all that does not depend on sizes: syntax, names, numbers and shaders. Recording
//! reads the data, settles the sizes and emits one command for each command of the file, so that an
//! index in a planner's error counts the file's commands.

mod arguments;
mod buffers;
mod bundle;
mod commands;
mod compare;
mod data;
mod document;
mod draw_shaders;
mod expectation;
mod images;
mod inline;
mod instance;
mod limits;
mod names;
mod parse;
mod part;
mod ptx;
mod recorder;
mod sampler;
mod scope;
mod settle;
mod shaders;
mod size;
mod split;
mod streaming;
mod survey;
mod testing;
mod view;
mod write;

use std::path::Path;

pub use arguments::JobArguments;
pub use bundle::Bundle;
pub use compare::{DataLayout, Mismatch, Tolerance};
pub use data::{Array, check_whole_file, discard_drafts, write_whole_file};
#[doc(hidden)]
pub use data::{DataFile, data_file_header, elements};
pub use expectation::Expectation;
pub use instance::{JobInstance, JobOutput, JobPort};
pub use split::{ChunkRecording, Merge, Promises, Split, SplitInput, SplitOutput, Totals};
pub use testing::{FailureFolder, Readers, Results, TestFile};

use crate::text::io_error;
use crate::{Error, ErrorKind, Location, Result, Scalar};

/// What a recording file holds. Given sizes and data, it becomes a [`Recording`](crate::Recording).
#[derive(Clone, Debug)]
pub struct Job {
    file: Location,
    buffers: Vec<buffers::Buffer>,
    images: Vec<images::Image>,
    size_names: Vec<String>,
    default_sizes: Vec<(String, size::Size)>,
    steps: Vec<commands::Step>,
    /// Of its text and its shaders' files, as they were when it was parsed.
    source_hashes: Vec<(String, u128)>,
}

impl Job {
    /// Reads a recording file, as text or a `.reel`, and the shaders that it names. Data files are
    /// read when it is recorded. A folder stands for the `recording.toml` in it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Bundle::load(path)?.job(path)
    }

    /// Parses `text` as if it were the file at `path`, which need not exist.
    ///
    /// Messages name `path`, and the paths in `text` are relative to its folder.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        parse::job(&document::Document::new(text, path.as_ref()))
    }

    /// Reads the data, settles every size and records the commands.
    ///
    /// As with any recording, bindings that do not fit their shader are reported on planning.
    pub fn record(&self, arguments: &JobArguments) -> Result<JobInstance> {
        recorder::record(self, arguments)
    }

    /// The type that the upload of this name takes.
    #[doc(hidden)]
    pub fn input_scalar(&self, name: &str) -> Result<Scalar> {
        let found = recorder::upload_named(self, name).map_err(|error| or_at(error, &self.file));
        Ok(found?.1.to.data_type().scalar())
    }

    /// Whether the upload of this name fills an image, and so cannot be given by shape.
    #[doc(hidden)]
    pub fn uploads_image(&self, name: &str) -> bool {
        recorder::upload_named(self, name)
            .is_ok_and(|(_, upload)| matches!(upload.to, part::Part::Image(_)))
    }

    /// `data` in the type that the upload of this name takes, with any warnings.
    #[doc(hidden)]
    pub fn conform(&self, name: &str, data: Array) -> Result<(Array, Vec<String>)> {
        let found = recorder::upload_named(self, name).map_err(|error| or_at(error, &self.file));
        let (index, upload) = found?;
        let (source, role) = (data::Source::Array(data), format!("the input `{name}`"));
        let loaded = source.load(upload.to.data_type(), &role, upload.to.text());
        let loaded = loaded.map_err(|error| self.steps[index].blame(error))?;
        Ok((loaded.array, loaded.warnings))
    }
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidFile { message: message.into() }.into()
}

/// Places an error that has no more exact place yet.
fn or_at(error: Error, location: &Location) -> Error {
    if error.location().is_some() { error } else { error.at(location.clone()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Op, Payload};

    const ECHO: &str = r#"format = 1
        buffers.x = { type = "f32", shape = ["rows", 2] }
        commands = [
            { op = "upload", buffer = "x" },
            { op = "download", buffer = "x", expect = [1, 2, 3, 4] },
        ]"#;

    fn echo(input: Array) -> JobInstance {
        let job = Job::parse(ECHO, "echo.toml").unwrap();
        job.record(&JobArguments::new().input("x", input)).unwrap()
    }

    #[test]
    fn an_array_of_the_right_type_is_uploaded_without_a_copy() {
        let input = Array::new(&[6], vec![0f32; 6]).unwrap();
        let instance = echo(input.clone());
        let op = &instance.recording().contents().commands[0].op;
        let Op::Upload { payload: Payload::Bytes(bytes), .. } = op else { panic!("{op:?}") };
        assert!(std::ptr::eq(bytes.as_slice(), input.bytes()));
        assert_eq!(instance.output("x").unwrap().shape(), [3, 2]);
    }

    #[test]
    fn a_mismatch_has_its_first_index_and_count() {
        let instance = echo(Array::new(&[2, 2], &[0i8; 4]).unwrap());
        let expectation = instance.outputs()[0].expectation().unwrap().unwrap();
        let check = |values: &[f32]| expectation.check(bytemuck::cast_slice(values));
        assert_eq!(check(&[1.0, 2.0, 3.0, 4.0]), Ok(()));
        let mismatch = check(&[1.0, 2.0, 0.0, 0.0]).unwrap_err();
        assert_eq!((mismatch.first_index(), mismatch.count()), (2, 2));
        assert!(check(&[1.0, 2.0]).is_err());
    }

    #[test]
    fn an_array_must_fit_its_shape() {
        assert!(Array::new(&[2, 2], &[0u8; 3]).is_err());
        assert!(Array::new(&[1], &[[0u8; 3]]).is_err());
        assert!(Array::from_bytes(Scalar::F64, &[1 << 61], Vec::new()).is_err());
    }

    #[test]
    fn an_array_is_saved_and_loaded() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.npy");
        Array::new(&[1, 2], &[-1i16, 2]).unwrap().save(&path).unwrap();
        let array = Array::load_npy(&path).unwrap();
        assert_eq!((array.shape(), array.to_vec()), (&[1, 2][..], Ok(vec![-1i16, 2])));
        let mistyped = array.to_vec::<u16>().unwrap_err().to_string();
        assert_eq!(mistyped, "the array holds i16, but must hold u16");
    }

    #[test]
    fn jobs_can_be_shared_between_threads() {
        let job = Job::parse(ECHO, "echo.toml").unwrap();
        let arguments = JobArguments::new().input("x", Array::new(&[2], &[0f32; 2]).unwrap());
        let instance = std::thread::scope(|scope| scope.spawn(|| job.record(&arguments)).join());
        assert_eq!(instance.unwrap().unwrap().recording().commands().len(), 2);
    }
}
