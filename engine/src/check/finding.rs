//! One bug, and where it showed.

use std::fmt;

use gpureel_cpu::{FaultKind, Invocation};
use gpureel_recording::{Contents, Kernel, Quote};

use crate::Location;

/// What a [`Checker`](crate::Checker) looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// An index past the end of an array, a vector or a matrix, or a texel outside its image, is read.
    OutOfBoundsRead,
    /// Such an element is written.
    OutOfBoundsWrite,
    /// A shader, an operation or a download reads scratch memory that nothing wrote.
    UnwrittenRead,
    /// Two invocations of a workgroup touch one scalar, one of them writes, and no barrier is between.
    RaceInWorkgroup,
    /// Two workgroups of a dispatch touch one scalar, and one of them writes.
    RaceBetweenWorkgroups,
    /// Only some invocations of a workgroup reach a barrier.
    DivergentBarrier,
    /// An indirect dispatch has more workgroups than a device allows, and so does nothing.
    IndirectPastLimit,
    /// The first NaN or infinity that is produced. It is found only on request.
    NonFinite,
}

#[doc(hidden)]
impl From<FaultKind> for FindingKind {
    fn from(kind: FaultKind) -> Self {
        match kind {
            FaultKind::OutOfBoundsRead => Self::OutOfBoundsRead,
            FaultKind::OutOfBoundsWrite => Self::OutOfBoundsWrite,
            FaultKind::UnwrittenRead => Self::UnwrittenRead,
            FaultKind::RaceInWorkgroup => Self::RaceInWorkgroup,
            FaultKind::RaceBetweenWorkgroups => Self::RaceBetweenWorkgroups,
            FaultKind::DivergentBarrier => Self::DivergentBarrier,
            FaultKind::NonFinite => Self::NonFinite,
        }
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBoundsRead => "out-of-bounds read",
            Self::OutOfBoundsWrite => "out-of-bounds write",
            Self::UnwrittenRead => "read of unwritten memory",
            Self::RaceInWorkgroup => "data race within a workgroup",
            Self::RaceBetweenWorkgroups => "data race between workgroups",
            Self::DivergentBarrier => "barrier in divergent flow",
            Self::IndirectPastLimit => "indirect count past the limit",
            Self::NonFinite => "NaN or infinity",
        })
    }
}

/// A finding, as the backend has it.
pub(crate) struct Observation {
    pub(crate) command: u32,
    pub(crate) kind: FindingKind,
    pub(crate) message: String,
    pub(crate) element: Option<String>,
    pub(crate) kernel: Option<Kernel>,
    pub(crate) witnesses: Vec<gpureel_cpu::Witness>,
}

/// A bug that a run showed. It prints with the lines of WGSL involved.
#[derive(Clone, PartialEq)]
pub struct Finding {
    kind: FindingKind,
    message: String,
    element: Option<String>,
    command: usize,
    label: Option<String>,
    location: Location,
    shader: Option<String>,
    witnesses: Vec<Witness>,
}

/// An invocation that took part in a [`Finding`], and the place in the shader where it did.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    invocation: Invocation,
    action: &'static str,
    quote: Option<Quote>,
}

impl Finding {
    pub(super) fn new(observation: Observation, contents: &Contents) -> Self {
        let Observation { command, kind, message, element, kernel, witnesses } = observation;
        let recorded = &contents.commands[command as usize];
        let quoted = |gpureel_cpu::Witness { invocation, span, action }| {
            let quote = kernel.as_ref().zip(span).and_then(|(kernel, span)| kernel.quote(span));
            Witness { invocation, action, quote }
        };
        Self {
            kind,
            message,
            element,
            command: command as usize,
            label: recorded.label.as_deref().map(str::to_owned),
            location: recorded.location.clone(),
            witnesses: witnesses.into_iter().map(quoted).collect(),
            shader: kernel.map(|kernel| kernel.name().to_owned()),
        }
    }

    /// What kind of bug it is.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// What happened, in one line. The wording is not fixed.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What was touched, such as `particles[17].mass`: by the shader's name for it if a shader did, and
    /// else by the recording's.
    pub fn element(&self) -> Option<&str> {
        self.element.as_deref()
    }

    /// The index of the command, counted from 0.
    pub fn command(&self) -> usize {
        self.command
    }

    /// The label of the command.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// The line that recorded the command.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The name of the command's shader.
    pub fn shader(&self) -> Option<&str> {
        self.shader.as_deref()
    }

    /// The invocation that showed it and, for a race, then the other one. There is none if no shader
    /// of the caller's did.
    pub fn witnesses(&self) -> &[Witness] {
        &self.witnesses
    }
}

impl Witness {
    /// Its `global_invocation_id`.
    pub fn global_id(&self) -> [u32; 3] {
        self.invocation.global_id
    }

    /// Its `local_invocation_id`.
    pub fn local_id(&self) -> [u32; 3] {
        self.invocation.local_id
    }

    /// Its `workgroup_id`.
    pub fn workgroup_id(&self) -> [u32; 3] {
        self.invocation.workgroup_id
    }

    /// The file that holds the WGSL or, with none, the name of the shader or module. SPIR-V has no
    /// file, line, column or snippet.
    pub fn file(&self) -> Option<&str> {
        self.quote.as_ref().map(|quote| quote.file.as_str())
    }

    /// The line, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.quote.as_ref().map(|quote| quote.line)
    }

    /// The column, in characters counted from 1.
    pub fn column(&self) -> Option<u32> {
        self.quote.as_ref().map(|quote| quote.marked.start as u32 + 1)
    }

    /// The text of the line.
    pub fn snippet(&self) -> Option<&str> {
        self.quote.as_ref().map(|quote| quote.text.as_str())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: command {}", self.location, self.command)?;
        self.label().map_or(Ok(()), |label| write!(f, " (`{label}`)"))?;
        write!(f, ": {}", self.kind)?;
        self.shader().map_or(Ok(()), |shader| write!(f, " in shader `{shader}`"))?;
        write!(f, ": {}", self.message)?;
        let lines = self.witnesses.iter().filter_map(Witness::line);
        let width = lines.max().map_or(1, |line| line.to_string().len());
        for Witness { invocation, action, quote } in &self.witnesses {
            let [global, group] = [invocation.global_id, invocation.workgroup_id]
                .map(|[x, y, z]| format!("({x}, {y}, {z})"));
            let note = format!("global invocation {global} in workgroup {group} {action}");
            let Some(Quote { file, line, text, marked }) = quote else {
                write!(f, "\n  = {note}")?;
                continue;
            };
            let (indent, carets) = (marked.start, "^".repeat(marked.len().max(1)));
            write!(f, "\n{:width$} ┌─ {file}:{line}:{}", "", indent + 1)?;
            write!(f, "\n{line:width$} │ {text}")?;
            write!(f, "\n{:width$} │ {}{carets} {note}", "", " ".repeat(indent))?;
        }
        Ok(())
    }
}

/// The message, since this is what a failed assertion prints.
impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
