//! Every cause of an error, with its message.

use std::time::Duration;

use crate::Format;

/// The cause of an [`Error`](crate::Error).
///
/// A `buffer` or `image` field describes it: its name in backquotes, or the line that declared it.
/// A later release may add variants and improve any wording, but a variant keeps its fields.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum ErrorKind {
    // Shaders.
    #[error("shader `{shader}` is not valid: {message}")]
    InvalidShader { shader: String, message: String },

    // Recordings.
    #[error("the size of {buffer} is not valid: {problem}")]
    InvalidSize { buffer: String, problem: String },
    #[error("the grid is not valid: {problem}")]
    InvalidGrid { problem: String },
    #[error("the range {start}..{end} is outside {buffer}, which has {len} elements")]
    RangeOutOfBounds { buffer: String, start: u64, end: u64, len: u64 },
    #[error("the range {start}..{end} is outside the range of {buffer} that it was taken from")]
    SubrangeOutOfBounds { buffer: String, start: u64, end: u64 },
    #[error(
        "{size_bytes} bytes at offset {offset_bytes} of {buffer} cannot be cast to whole, aligned \
         elements of {element_bytes} bytes"
    )]
    InvalidCast { buffer: String, offset_bytes: u64, size_bytes: u64, element_bytes: u64 },
    #[error("this {what} is from another recording; each has its own, unless they are joined")]
    ForeignProxy { what: &'static str },
    #[error("{what} has {given} elements, but {buffer} needs {expected}")]
    LengthMismatch { what: &'static str, buffer: String, given: u64, expected: u64 },
    #[error("{buffer} holds {given}, but must hold {expected}")]
    TypeMismatch { buffer: String, given: String, expected: String },

    // Bindings.
    #[error("shader `{shader}` has no variable `{variable}`; {hint}")]
    UnknownVariable { shader: String, variable: String, hint: String },
    #[error("{given} bindings were given, but shader `{shader}` uses {used}")]
    TooManyBindings { shader: String, given: usize, used: usize },
    #[error("shader `{shader}` uses `{variable}`, but nothing is bound to it")]
    MissingBinding { shader: String, variable: String },
    #[error("`{variable}` of shader `{shader}` is bound twice")]
    DuplicateBinding { shader: String, variable: String },
    #[error("{bound} holds {given}, but `{variable}` of shader `{shader}` is made of {expected}")]
    ScalarMismatch {
        shader: String,
        variable: String,
        bound: String,
        given: String,
        expected: String,
    },
    #[error(
        "{bound} has elements of {given_bytes} bytes, but those of `{variable}` in shader `{shader}` \
         have a stride of {stride_bytes}"
    )]
    StrideMismatch {
        shader: String,
        variable: String,
        bound: String,
        given_bytes: u64,
        stride_bytes: u64,
    },
    #[error(
        "{bound} has {given_bytes} bytes, but `{variable}` of shader `{shader}` needs {needed_bytes}"
    )]
    BindingSize {
        shader: String,
        variable: String,
        bound: String,
        given_bytes: u64,
        needed_bytes: u64,
    },
    #[error(
        "the {given_bytes} bytes of {bound} do not end on a whole element of `{variable}` in shader \
         `{shader}`, whose array starts at byte {array_offset_bytes} and has a stride of {stride_bytes}"
    )]
    PartialElement {
        shader: String,
        variable: String,
        bound: String,
        given_bytes: u64,
        array_offset_bytes: u64,
        stride_bytes: u64,
    },
    #[error(
        "{bound} is empty, so it can be bound to `{variable}` of shader `{shader}` only over an empty grid"
    )]
    EmptyBinding { shader: String, variable: String, bound: String },
    #[error(
        "`{variable}` of shader `{shader}` is a storage variable and needs a buffer, not an inline value"
    )]
    InlineStorage { shader: String, variable: String },
    #[error("`{written}` of shader `{shader}` can be written, and overlaps `{other}` in {buffer}")]
    OverlappingBindings { shader: String, written: String, other: String, buffer: String },

    #[error("`{variable}` of shader `{shader}` needs {expected}, but {bound} is {given}")]
    BindingMismatch {
        shader: String,
        variable: String,
        bound: String,
        given: String,
        expected: String,
    },

    // Images and draws.
    #[error("{image} is not valid: {problem}")]
    InvalidImage { image: String, problem: String },
    #[error("{image} is {given}, but {user} needs {expected}")]
    FormatMismatch { image: String, given: Format, user: String, expected: String },
    #[error("the draw with shader `{shader}` is not valid: {problem}")]
    InvalidDraw { shader: String, problem: String },

    // Standard operations, and commands on images.
    #[error("the {operation} is not valid: {problem}")]
    InvalidOperation { operation: &'static str, problem: String },
    #[error("the expression `{expression}` is not valid at character {position}: {message}")]
    InvalidExpression { expression: String, position: usize, message: String },

    // Ports.
    #[error("two ports are named `{port}`")]
    DuplicatePort { port: String },
    #[error("nothing was supplied for the port `{port}`")]
    MissingInput { port: String },
    #[error(
        "the buffer supplied for `{port}` has {given_bytes} bytes, but {needed_bytes} are needed"
    )]
    ImportTooSmall { port: String, given_bytes: u64, needed_bytes: u64 },
    #[error("the image supplied for `{port}` is {given}, but the port is {expected}")]
    ImageMismatch { port: String, given: String, expected: String },
    #[error("the callback `{port}` asked for {what} that it did not declare")]
    UndeclaredResource { port: String, what: &'static str },
    #[error("what was supplied for `{port}` lacks the usage {missing}")]
    MissingUsage { port: String, missing: String },
    #[error(
        "one buffer or image is supplied for both `{written}`, which is written, and `{other}`"
    )]
    AliasedPorts { written: String, other: String },
    #[error("the persistent buffer or image supplied for `{port}` belongs to another engine")]
    ForeignPersistent { port: String },

    // Files.
    #[error("{message}")]
    InvalidFile { message: String },
    #[error("this cannot run in chunks: {problem}")]
    NotSplittable { problem: String },
    #[error(
        "shader `{shader}` is PTX, which nothing checks; if you trust the file, run it with \
         `--allow-ptx`, or with `allow_ptx` in Rust"
    )]
    PtxNotAllowed { shader: String },
    #[error("`{port}` cannot be saved: {problem}")]
    CannotCapture { port: String, problem: String },
    #[error("{message}")]
    InvalidTolerance { message: String },
    #[error("{message}")]
    TestFailed { message: String },
    #[error("{message}")]
    Io { kind: std::io::ErrorKind, message: String },

    // The device.
    #[error("{message}")]
    NoDevice { message: String },
    #[error("`{shader}` needs the feature {feature}, which the device lacks")]
    MissingFeature { shader: String, feature: &'static str },
    #[error("the {backend} backend cannot {action}")]
    Unsupported { backend: &'static str, action: String },
    #[error("{image} is {format}, which the device cannot {ability}")]
    UnsupportedFormat { image: String, format: Format, ability: String },
    #[error(
        "{what} is over the device's limit `{limit}`: it needs {needed}, and the limit is {allowed}"
    )]
    LimitExceeded { what: String, limit: &'static str, needed: u64, allowed: u64 },
    #[error(
        "{needed_bytes} bytes of device memory are needed, but the memory budget is {budget_bytes} \
         bytes{}",
        held_by_persistent(*persistent_bytes)
    )]
    OverBudget { needed_bytes: u64, budget_bytes: u64, persistent_bytes: u64 },
    #[error("out of memory: {message}")]
    OutOfMemory { message: String },
    #[error("the device rejected the work: {message}")]
    Rejected { message: String },
    #[error("the device was lost")]
    DeviceLost,
    #[error("the run did not finish within {timeout:?}")]
    Timeout { timeout: Duration },
    #[error("the run passed the deadline of {deadline:?}, and was stopped in {step}")]
    PastDeadline { deadline: Duration, step: String },

    // The host.
    #[error("the run's command buffer has not been submitted, so a wait for it might never end")]
    NotSubmitted,
    #[error("the run's command buffer was dropped without being submitted")]
    Discarded,
    #[error("the batch was stopped before its end")]
    Stopped,
    #[error("the run was not timed; start it with `Inputs::new().timed()`")]
    NotTimed,
    #[error("this call would block, which a browser cannot do; await {instead}")]
    WouldBlock { instead: &'static str },
    /// A failure of your own, to return from a callback. The engine never makes one.
    #[error("{message}")]
    Custom { message: String },
}

fn held_by_persistent(size_bytes: u64) -> String {
    match size_bytes {
        0 => String::new(),
        _ => format!(", of which persistent buffers and images hold {size_bytes}"),
    }
}

impl ErrorKind {
    pub(crate) fn is_device_error(&self) -> bool {
        matches!(
            self,
            Self::NoDevice { .. }
                | Self::MissingFeature { .. }
                | Self::Unsupported { .. }
                | Self::UnsupportedFormat { .. }
                | Self::LimitExceeded { .. }
                | Self::OverBudget { .. }
                | Self::OutOfMemory { .. }
                | Self::Rejected { .. }
                | Self::DeviceLost
                | Self::Timeout { .. }
                | Self::PastDeadline { .. }
        )
    }
}
