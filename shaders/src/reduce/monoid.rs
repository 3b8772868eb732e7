//! How reductions and scans combine elements, and where a kernel gets and puts what it combines.

use gpureel_recording::{Checks, Reduction, Scalar};

use crate::common::{key_bytes, key_wgsl};
use crate::{Array, Bound, Place, Source};

/// WGSL that defines a `Partial` result with its `identity` and `combine`, how an element becomes
/// one (`lift`), and how one becomes a `Final` result (`finish`). Combining is commutative.
pub(crate) struct Monoid {
    pub(crate) wgsl: String,
    /// The type of the elements, as a kernel sees them.
    value: Scalar,
    pub(crate) partial_bytes: u64,
}

impl Monoid {
    pub(crate) fn new(kind: Reduction, value: Scalar) -> Self {
        let rank = || {
            let largest = matches!(kind, Reduction::Max | Reduction::ArgMax);
            format!("{}const LARGEST = {largest};\n{}", key_wgsl(value), include_str!("rank.wgsl"))
        };
        let (wgsl, partial_bytes) = match kind {
            Reduction::Min | Reduction::Max => {
                (rank() + include_str!("extreme.wgsl"), key_bytes(value))
            }
            _ if kind.gives_index() => {
                (rank() + include_str!("arg_extreme.wgsl"), 2 * key_bytes(value))
            }
            _ => {
                let partial = if value == Scalar::F16 { Scalar::F32 } else { value };
                let constants = format!(
                    "alias Partial = {partial};\nconst MULTIPLIES = {};\n",
                    kind == Reduction::Product
                );
                (constants + include_str!("arithmetic.wgsl"), partial.size_bytes().into())
            }
        };
        Self { wgsl, value, partial_bytes }
    }

    /// Counts the `u32`s that are not zero.
    pub(crate) fn count() -> Self {
        Self { wgsl: include_str!("count.wgsl").to_owned(), value: Scalar::U32, partial_bytes: 4 }
    }
}

/// What a kernel combines.
#[derive(Clone, Copy)]
pub(crate) enum Items<'a> {
    Elements(&'a Source<'a>),
    Partials(Place),
}

impl Items<'_> {
    /// Defines `item(i, position)`, with bindings from `first_binding` on.
    pub(crate) fn wgsl(
        self,
        monoid: &Monoid,
        first_binding: usize,
        in_place: Option<Array>,
    ) -> String {
        let (declarations, item) = match self {
            Self::Elements(source) => {
                (source.wgsl(first_binding, in_place), "lift(source(i), position)")
            }
            Self::Partials(_) => {
                let binding = format!(
                    "@group(0) @binding({first_binding}) var<storage, read> partials: array<Partial>;"
                );
                (format!("alias Value = {};\n{binding}\n", monoid.value), "partials[i]")
            }
        };
        format!("{declarations}fn item(i: u32, position: u32) -> Partial {{ return {item}; }}")
    }

    pub(crate) fn add_bindings<'b>(
        &'b self,
        monoid: &Monoid,
        first: &'b u32,
        count: u64,
        bindings: &mut Vec<Bound<'b>>,
    ) {
        match self {
            Self::Elements(source) => bindings.extend(source.bindings(first, count)),
            Self::Partials(place) => bindings.push(Bound::Buffer(place.elements(
                monoid.partial_bytes,
                (*first).into(),
                count,
            ))),
        }
    }

    /// The widest element that any binding of the kernel holds.
    pub(crate) fn widest_bytes(self, monoid: &Monoid) -> u64 {
        match self {
            Self::Elements(source) => source.widest_input_bytes().max(monoid.partial_bytes),
            Self::Partials(_) => monoid.partial_bytes,
        }
    }

    pub(crate) fn checks(self) -> Checks {
        match self {
            Self::Elements(source) => source.checks(),
            Self::Partials(_) => Checks::None,
        }
    }
}

/// Where a kernel puts what it has combined.
#[derive(Clone, Copy)]
pub(crate) struct Sink {
    pub(crate) place: Place,
    element_bytes: u64,
    is_final: bool,
}

impl Sink {
    pub(crate) fn finals(array: Array) -> Self {
        Self { place: array.place, element_bytes: array.element_bytes(), is_final: true }
    }

    pub(crate) fn partials(place: Place, monoid: &Monoid) -> Self {
        Self { place, element_bytes: monoid.partial_bytes, is_final: false }
    }

    pub(crate) fn slice(self, first: u64, count: u64) -> Self {
        Self { place: self.place.elements(self.element_bytes, first, count), ..self }
    }

    /// Defines `put(i, partial)`, over `output` at binding 1.
    pub(crate) fn wgsl(self) -> String {
        let (ty, stored) =
            if self.is_final { ("Final", "finish(partial)") } else { ("Partial", "partial") };
        format!(
            "@group(0) @binding(1) var<storage, read_write> output: array<{ty}>;\n\
             fn put(i: u32, partial: Partial) {{ output[i] = {stored}; }}"
        )
    }
}
