//! What a run supplies to a recording's ports, and the checks that it fits them.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use gpureel_recording::{Id, ImageLayout};
use smallvec::SmallVec;

use crate::persistent::Allocation;
use crate::plan::WORD_BYTES;
use crate::plan::work::{Port, Work};
use crate::staging::Lent;
use crate::{
    Callback, CallbackPass, Engine, ErrorKind, External, ExternalImage, Input, Param, Persistent,
    PersistentImage, Result, Staging, describe_texture,
};

/// The values of a recording's ports for one run. They are borrowed only until the run is submitted.
#[derive(Clone, Default)]
pub struct Inputs<'a> {
    entries: Vec<sealed::Entry<'a>>,
    pub(crate) is_timed: bool,
}

/// A value that can fill a port of type `P`.
///
/// | port | value |
/// |---|---|
/// | [`Input<T>`] | `&[T]`, `&[T; N]`, `&Vec<T>` or a [`Staging<T>`] of the port's length |
/// | [`Param<T>`] | `T` |
/// | [`External<T>`] | `&Persistent<T>` of the port's length, or a `&wgpu::Buffer` at least that long |
/// | [`ExternalImage`] | `&PersistentImage` or `&wgpu::Texture` of the port's description |
/// | [`Callback`] | `&\|pass: &mut CallbackPass\| -> Result<()>`, which must be `Sync` |
///
/// A `wgpu::Buffer` needs the usages of what is done with it. A write, clear or copy that is not in
/// whole 4-byte words runs as a shader, and so needs `STORAGE`.
///
/// A `wgpu::Texture` needs its usages too. A clear counts as a draw, but zeroing a 1D or 3D texture,
/// or one that cannot be drawn to, counts as a copy.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be supplied to the port `{P}`",
    note = "an `Input` takes a slice, a `Param` a value, and an external port a reference to a resource"
)]
pub trait Supplies<'a, P>: sealed::IntoEntry<'a, P> {}

#[diagnostic::do_not_recommend]
impl<'a, P, V: sealed::IntoEntry<'a, P>> Supplies<'a, P> for V {}

mod sealed {
    #[derive(Clone)]
    pub struct Entry<'a>(pub(super) super::Id, pub(super) super::Value<'a>);

    pub trait IntoEntry<'a, P> {
        fn into_entry(self, port: P) -> Entry<'a>;
    }
}

#[derive(Clone)]
enum Value<'a> {
    Owned(SmallVec<[u8; 64]>),
    Staged(Arc<dyn Lent>),
    Borrowed(Supplied<'a>),
}

/// The value of one port.
#[derive(Clone, Copy)]
pub(crate) enum Supplied<'a> {
    Bytes(&'a [u8]),
    /// Bytes that nobody can change again, and that a run may keep.
    Staged(&'a Arc<dyn Lent>),
    Persistent(&'a Allocation),
    Imported(Imported<'a>),
    Callback(&'a (dyn Fn(&mut CallbackPass<'_>) -> Result<()> + Sync)),
}

/// One of the caller's own wgpu objects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Imported<'a> {
    Buffer(&'a wgpu::Buffer),
    Texture(&'a wgpu::Texture),
}

impl Imported<'_> {
    /// What a backend other than wgpu cannot do.
    pub(crate) fn describe_use(self, port: &Port) -> String {
        let what = if matches!(self, Self::Buffer(_)) { "buffer" } else { "texture" };
        format!("use the wgpu {what} supplied for `{}`", port.name)
    }
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $port:ident <- $ty:ty => |$value:ident| $supplied:expr;)*) => {$(
        impl<'a, T: Pod, $($generics)*> sealed::IntoEntry<'a, $port<T>> for &'a $ty {
            fn into_entry(self, port: $port<T>) -> sealed::Entry<'a> {
                let $value = self;
                sealed::Entry(port.untyped().id, Value::Borrowed($supplied))
            }
        }
    )*};
}

borrowed! {
    [] Input <- [T] => |data| Supplied::Bytes(bytemuck::cast_slice(data));
    [] Input <- Vec<T> => |data| Supplied::Bytes(bytemuck::cast_slice(data));
    [const N: usize] Input <- [T; N] => |data| Supplied::Bytes(bytemuck::cast_slice(data));
    [] External <- Persistent<T> => |buffer| Supplied::Persistent(&buffer.untyped);
    [] External <- wgpu::Buffer => |buffer| Supplied::Imported(Imported::Buffer(buffer));
}

impl<'a, T: Pod> sealed::IntoEntry<'a, Input<T>> for Staging<T> {
    fn into_entry(self, port: Input<T>) -> sealed::Entry<'a> {
        sealed::Entry(port.untyped().id, Value::Staged(self.memory.into()))
    }
}

impl<'a> sealed::IntoEntry<'a, ExternalImage> for &'a PersistentImage {
    fn into_entry(self, port: ExternalImage) -> sealed::Entry<'a> {
        sealed::Entry(port.image().0.id, Value::Borrowed(Supplied::Persistent(&self.untyped)))
    }
}

impl<'a> sealed::IntoEntry<'a, ExternalImage> for &'a wgpu::Texture {
    fn into_entry(self, port: ExternalImage) -> sealed::Entry<'a> {
        sealed::Entry(
            port.image().0.id,
            Value::Borrowed(Supplied::Imported(Imported::Texture(self))),
        )
    }
}

impl<'a, F> sealed::IntoEntry<'a, Callback> for &'a F
where
    F: Fn(&mut CallbackPass<'_>) -> Result<()> + Sync,
{
    fn into_entry(self, port: Callback) -> sealed::Entry<'a> {
        sealed::Entry(port.0, Value::Borrowed(Supplied::Callback(self)))
    }
}

impl<'a, T: Pod> sealed::IntoEntry<'a, Param<T>> for T {
    fn into_entry(self, port: Param<T>) -> sealed::Entry<'a> {
        sealed::Entry(port.untyped(), Value::Owned(SmallVec::from_slice(bytemuck::bytes_of(&self))))
    }
}

impl<'a> Inputs<'a> {
    /// No values yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Supplies `value` to `port`, in place of any earlier one.
    #[must_use]
    pub fn with<P>(mut self, port: P, value: impl Supplies<'a, P>) -> Self {
        self.entries.push(value.into_entry(port));
        self
    }

    /// Supplies a parameter that has no Rust type.
    #[cfg(all(feature = "files", not(target_family = "wasm")))]
    pub(crate) fn with_bytes(mut self, param: Id, bytes: Vec<u8>) -> Self {
        self.entries.push(sealed::Entry(param, Value::Owned(bytes.into())));
        self
    }

    /// Has the device time each command of the run, for [`Downloads::times`](crate::Downloads::times).
    ///
    /// The results are the same, but the run is slower: it is never a baked replay, and its commands
    /// may overlap less. A wgpu device needs `TIMESTAMP_QUERY`, which the engine's own is given if it
    /// can have it.
    ///
    /// ```
    /// use gpureel::{CommandTime, Engine, Inputs, Recording};
    ///
    /// let mut rec = Recording::new();
    /// let x = rec.upload(&[1u32, 2, 3]);
    /// rec.upload(&[4u32]);
    /// rec.download(x);
    ///
    /// let times = Engine::new()?.run_recording_with(&rec, &Inputs::new().timed())?.times()?;
    /// assert!(matches!(times.commands()[0], CommandTime::Ran(_)));
    /// assert_eq!(times.commands()[1], CommandTime::Culled);
    /// # Ok::<(), gpureel::Error>(())
    /// ```
    #[must_use]
    pub fn timed(mut self) -> Self {
        self.is_timed = true;
        self
    }

    /// The value of each of the work's ports, in their order.
    pub(crate) fn resolve(&self, work: &Work, engine: &Engine) -> Result<Vec<Supplied<'_>>> {
        let mut values = vec![None; work.ports.len()];
        for sealed::Entry(id, value) in &self.entries {
            let port = work.port_indices.get(id).ok_or(ErrorKind::ForeignProxy { what: "port" })?;
            values[*port as usize] = Some(match value {
                Value::Owned(bytes) => Supplied::Bytes(bytes),
                Value::Staged(lent) => Supplied::Staged(lent),
                Value::Borrowed(supplied) => *supplied,
            });
        }
        let checked = |(value, port): (Option<_>, &Port)| {
            let value = value.ok_or_else(|| ErrorKind::MissingInput { port: port.name.clone() })?;
            check(value, port, engine).map(|()| value)
        };
        let supplied =
            values.into_iter().zip(&work.ports).map(checked).collect::<Result<Vec<_>>>()?;
        check_aliases(&supplied, &work.ports)?;
        Ok(supplied)
    }
}

fn check(value: Supplied<'_>, port: &Port, engine: &Engine) -> Result<()> {
    let name = || port.name.clone();
    let (what, given_bytes) = match value {
        Supplied::Bytes(_) | Supplied::Staged(_) => {
            ("the data supplied", value.bytes().len() as u64)
        }
        Supplied::Callback(_) => return Ok(()),
        Supplied::Persistent(persistent) if !persistent.belongs_to(engine) => {
            return Err(ErrorKind::ForeignPersistent { port: name() }.into());
        }
        Supplied::Persistent(Allocation { image: Some(image), .. }) => {
            return check_image(image, port);
        }
        Supplied::Persistent(buffer) => ("the persistent buffer", buffer.size_bytes),
        Supplied::Imported(imported @ Imported::Texture(texture)) => {
            check_image(&describe_texture(texture)?.0, port)?;
            return engine.0.backend.check_import(imported, port);
        }
        Supplied::Imported(imported @ Imported::Buffer(buffer)) => {
            let (given_bytes, needed_bytes) =
                (buffer.size(), port.size_bytes.next_multiple_of(WORD_BYTES));
            if given_bytes < needed_bytes {
                return Err(
                    ErrorKind::ImportTooSmall { port: name(), given_bytes, needed_bytes }.into()
                );
            }
            return engine.0.backend.check_import(imported, port);
        }
    };
    if given_bytes == port.size_bytes {
        return Ok(());
    }
    let [given, expected] =
        [given_bytes, port.size_bytes].map(|bytes| bytes / u64::from(port.element.size_bytes));
    Err(ErrorKind::LengthMismatch { what, buffer: format!("`{}`", port.name), given, expected }
        .into())
}

fn check_image(given: &ImageLayout, port: &Port) -> Result<()> {
    let Some(expected) = port.image.filter(|expected| expected != given) else { return Ok(()) };
    let (given, expected) = (given.to_string(), expected.to_string());
    Err(ErrorKind::ImageMismatch { port: port.name.clone(), given, expected }.into())
}

/// The plan takes each port for an object of its own, which is safe only for those that it just reads.
fn check_aliases(supplied: &[Supplied<'_>], ports: &[Port]) -> Result<()> {
    let is_same = |a: Supplied<'_>, b: Supplied<'_>| match (a, b) {
        (Supplied::Persistent(a), Supplied::Persistent(b)) => std::ptr::eq(a, b),
        (Supplied::Imported(a), Supplied::Imported(b)) => a == b,
        _ => false,
    };
    for written in (0..ports.len()).filter(|&index| ports[index].is_written()) {
        let is_alias =
            |&other: &usize| other != written && is_same(supplied[written], supplied[other]);
        if let Some(other) = (0..ports.len()).find(is_alias) {
            let (written, other) = (ports[written].name.clone(), ports[other].name.clone());
            return Err(ErrorKind::AliasedPorts { written, other }.into());
        }
    }
    Ok(())
}

impl<'a> Supplied<'a> {
    /// The bytes of an input or a parameter.
    pub(crate) fn bytes(self) -> &'a [u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Staged(lent) => lent.bytes(),
            _ => unreachable!("the types of ports admit only bytes here"),
        }
    }
}

impl fmt::Debug for Inputs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inputs").field("len", &self.entries.len()).finish()
    }
}
