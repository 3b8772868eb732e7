//! What a dispatch or a draw binds to its shader's variables.

use bytemuck::Pod;
use smallvec::SmallVec;

use crate::{
    BufProxy, BufRange, Element, Id, ImageProxy, ImageRange, Param, Sampler, SamplerParts,
};

/// One thing bound to a shader variable: a [`BufProxy`], an [`ImageProxy`], a [`Sampler`], a [`Param`]
/// or an inline value.
///
/// All but the last convert by themselves, and a pair such as `("src", x)` binds by the
/// variable's name.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    pub(crate) name: Option<&'a str>,
    pub(crate) bound: Bound,
}

#[derive(Clone, Debug)]
pub(crate) enum Bound {
    Buffer(BufRange),
    Inline(Element, SmallVec<[u8; 32]>),
    Param(Element, Id),
    Image(ImageRange),
    Sampler(SamplerParts),
}

impl Binding<'_> {
    /// A value for a `var<uniform>` or `var<immediate>` that belongs to this dispatch or draw alone.
    ///
    /// `T` must have the variable's layout. Padding at its end may be left out.
    #[inline]
    pub fn inline<T: Pod>(value: T) -> Self {
        let bytes = SmallVec::from_slice(bytemuck::bytes_of(&value));
        Bound::Inline(Element::of::<T>(), bytes).into_binding()
    }
}

impl Bound {
    #[inline]
    pub(crate) fn into_binding<'a>(self) -> Binding<'a> {
        Binding { name: None, bound: self }
    }
}

impl<T> From<BufProxy<T>> for Binding<'_> {
    #[inline]
    fn from(buffer: BufProxy<T>) -> Self {
        Bound::Buffer(buffer.untyped()).into_binding()
    }
}

impl From<ImageProxy> for Binding<'_> {
    #[inline]
    fn from(image: ImageProxy) -> Self {
        Bound::Image(image.0).into_binding()
    }
}

impl From<Sampler> for Binding<'_> {
    #[inline]
    fn from(sampler: Sampler) -> Self {
        Bound::Sampler(sampler.0).into_binding()
    }
}

impl<T: Pod> From<Param<T>> for Binding<'_> {
    #[inline]
    fn from(param: Param<T>) -> Self {
        Bound::Param(Element::of::<T>(), param.untyped()).into_binding()
    }
}

impl<'a, B: Into<Binding<'a>>> From<(&'a str, B)> for Binding<'a> {
    #[inline]
    fn from((name, binding): (&'a str, B)) -> Self {
        Self { name: Some(name), ..binding.into() }
    }
}

/// All the bindings of a dispatch, a draw or a map: one [`Binding`], or a tuple, array or `Vec` of them.
///
/// Bindings without a name go to the variables that the entry point uses, in order of `@group` and
/// `@binding`, with a `var<immediate>` last. If there are as many as the module declares, they go
/// to all of its variables, used or not. For PTX the order is that of its parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a binding or a list of them",
    note = "a port needs `.buffer()` or `.image()`, and a plain value needs `Binding::inline`",
    note = "a persistent or wgpu resource enters through `Recording::external` or `external_image`"
)]
pub trait Bindings<'a>: sealed::List<'a> {}

#[diagnostic::do_not_recommend]
impl<'a, L: sealed::List<'a>> Bindings<'a> for L {}

pub(crate) mod sealed {
    pub trait List<'a> {
        fn into_list(self) -> impl AsRef<[super::Binding<'a>]>;
    }
}

macro_rules! lone {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<'a, $($generics)*> sealed::List<'a> for $ty {
            fn into_list(self) -> impl AsRef<[Binding<'a>]> {
                [Binding::from(self)]
            }
        }
    )*};
}

lone! {
    [] Binding<'a>;
    [T] BufProxy<T>;
    [] ImageProxy;
    [] Sampler;
    [T: Pod] Param<T>;
    [B: Into<Binding<'a>>] (&'a str, B);
}

impl<'a, B: Into<Binding<'a>>, const N: usize> sealed::List<'a> for [B; N] {
    fn into_list(self) -> impl AsRef<[Binding<'a>]> {
        self.map(Into::<Binding>::into)
    }
}

impl<'a, B: Into<Binding<'a>>> sealed::List<'a> for Vec<B> {
    fn into_list(self) -> impl AsRef<[Binding<'a>]> {
        Vec::<Binding>::from_iter(self.into_iter().map(Into::into))
    }
}

impl<'a> sealed::List<'a> for () {
    fn into_list(self) -> impl AsRef<[Binding<'a>]> {
        [] as [Binding; 0]
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<'a, $first: Into<Binding<'a>>, $($rest: Into<Binding<'a>>),*> sealed::List<'a>
            for ($first, $($rest,)*)
        {
            #[inline]
            #[allow(non_snake_case, reason = "the type names double as variables")]
            fn into_list(self) -> impl AsRef<[Binding<'a>]> {
                let ($first, $($rest,)*) = self;
                [Into::<Binding>::into($first), $($rest.into()),*]
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);
