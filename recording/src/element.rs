//! What a buffer or an inline value is made of.

use std::any::{TypeId, type_name};
use std::fmt;

use bytemuck::Pod;
use half::f16;

/// A number type that a buffer can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the Rust type of that name")]
pub enum Scalar {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    #[doc(hidden)]
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
    };

    /// The size of one value.
    pub const fn size_bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The name used in Rust, WGSL and recording files, such as `f32`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::I8 => "i8",
            Self::U16 => "u16",
            Self::I16 => "i16",
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::U64 => "u64",
            Self::I64 => "i64",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The type that shaders compute it in.
    #[doc(hidden)]
    #[inline]
    pub fn widened(self) -> Self {
        match self {
            Self::U8 | Self::U16 => Self::U32,
            Self::I8 | Self::I16 => Self::I32,
            other => other,
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn of<T: 'static>() -> Option<Self> {
        // A chain of comparisons, so that it folds to a constant for each `T`.
        macro_rules! find {
            ($($ty:ty => $scalar:ident),*) => {
                $(if TypeId::of::<T>() == TypeId::of::<$ty>() {
                    return Some(Self::$scalar);
                })*
            };
        }
        find!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32, u64 => U64,
              i64 => I64, f16 => F16, f32 => F32, f64 => F64);
        None
    }

    /// The numbers of an array, or of an array of arrays. Only a type's name tells that of any length.
    fn of_array(name: &str) -> Option<Self> {
        let (inner, _) = name.strip_prefix('[')?.trim_start_matches('[').split_once(';')?;
        let is_f16 = inner == type_name::<f16>();
        if is_f16 { Some(Self::F16) } else { Self::ALL.into_iter().find(|s| s.name() == inner) }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Rounds once. `f16::from_f64` rounds twice, which is wrong just past a tie; rounding to an odd `f32`
/// first keeps the side of the tie.
pub fn nearest_f16(value: f64) -> f16 {
    let single = value as f32;
    let is_settled = !single.is_finite() || f64::from(single) == value || single.to_bits() & 1 == 1;
    f16::from_f32(match is_settled {
        true => single,
        false if f64::from(single) < value => single.next_up(),
        false => single.next_down(),
    })
}

/// An `f32` that can be hashed and compared, by its bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bits(u32);

impl Bits {
    /// The bits of `value`.
    pub const fn of(value: f32) -> Self {
        Self(value.to_bits())
    }

    /// The number.
    pub const fn get(self) -> f32 {
        f32::from_bits(self.0)
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// One element of a buffer: a number, an array of numbers, or a struct of which only the size is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// `None` for a struct or an array.
    pub scalar: Option<Scalar>,
    /// The number, or those of the array. `None` for a struct.
    pub made_of: Option<Scalar>,
    /// The size of one element.
    pub size_bytes: u32,
}

impl Element {
    /// The element that `T` is.
    #[inline]
    pub fn of<T: Pod>() -> Self {
        const {
            assert!(size_of::<T>() > 0, "elements cannot be zero-sized");
            assert!(size_of::<T>() <= u32::MAX as usize);
        }
        let scalar = Scalar::of::<T>();
        let made_of = scalar.or_else(|| Scalar::of_array(type_name::<T>()));
        Self { scalar, made_of, size_bytes: size_of::<T>() as u32 }
    }

    /// A struct.
    pub fn opaque(size_bytes: u32) -> Self {
        Self { scalar: None, made_of: None, size_bytes }
    }

    /// Whether this is an 8- or 16-bit integer, which binds to anything as raw bytes.
    #[inline]
    pub fn is_raw(self) -> bool {
        self.scalar.is_some_and(|scalar| scalar.widened() != scalar)
    }

    /// What its numbers must be taken for. Structs and 8- and 16-bit integers can stand for any.
    #[inline]
    pub fn binding_scalar(self) -> Option<Scalar> {
        self.made_of.filter(|&scalar| scalar.widened() == scalar)
    }
}

#[doc(hidden)]
impl From<Scalar> for Element {
    fn from(scalar: Scalar) -> Self {
        Self { scalar: Some(scalar), made_of: Some(scalar), size_bytes: scalar.size_bytes() }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.scalar, self.made_of) {
            (Some(scalar), _) => scalar.fmt(f),
            (_, Some(scalar)) => {
                write!(f, "[{scalar}; {}] elements", self.size_bytes / scalar.size_bytes())
            }
            _ => write!(f, "{}-byte elements", self.size_bytes),
        }
    }
}
