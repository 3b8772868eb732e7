//! How a fragment's colour mixes with the one in its target.

/// What a colour is multiplied by. `Src` is the fragment's and `Dst` the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum BlendFactor {
    Zero,
    One,
    Src,
    OneMinusSrc,
    SrcAlpha,
    OneMinusSrcAlpha,
    Dst,
    OneMinusDst,
    DstAlpha,
    OneMinusDstAlpha,
    SrcAlphaSaturated,
    Constant,
    OneMinusConstant,
}

/// How the two multiplied colours combine. `Min` and `Max` need both factors to be `One`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum BlendOperation {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

/// The factor of the fragment, the operation, and the factor of the target.
pub type BlendRule = (BlendFactor, BlendOperation, BlendFactor);

/// How a fragment mixes with its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Blend {
    #[doc(hidden)]
    pub color: BlendRule,
    #[doc(hidden)]
    pub alpha: BlendRule,
}

impl Blend {
    /// Lays a fragment over the target by its alpha.
    pub const ALPHA: Self = Self::new(
        BlendFactor::SrcAlpha,
        BlendOperation::Add,
        BlendFactor::OneMinusSrcAlpha,
    )
    .alpha(BlendFactor::One, BlendOperation::Add, BlendFactor::OneMinusSrcAlpha);

    /// The same, for a colour that is already multiplied by its alpha.
    pub const PREMULTIPLIED_ALPHA: Self =
        Self::new(BlendFactor::One, BlendOperation::Add, BlendFactor::OneMinusSrcAlpha);

    /// Adds a fragment to the target.
    pub const ADD: Self = Self::new(BlendFactor::One, BlendOperation::Add, BlendFactor::One);

    /// `operation(fragment * src, target * dst)`, for all four channels.
    pub const fn new(src: BlendFactor, operation: BlendOperation, dst: BlendFactor) -> Self {
        Self { color: (src, operation, dst), alpha: (src, operation, dst) }
    }

    /// With a rule of its own for the alpha channel.
    #[must_use]
    pub const fn alpha(
        self,
        src: BlendFactor,
        operation: BlendOperation,
        dst: BlendFactor,
    ) -> Self {
        Self { alpha: (src, operation, dst), ..self }
    }

    pub(super) fn problem(&self) -> Option<String> {
        let is_wrong = |&(src, operation, dst): &BlendRule| {
            matches!(operation, BlendOperation::Min | BlendOperation::Max)
                && (src, dst) != (BlendFactor::One, BlendFactor::One)
        };
        let (_, operation, _) = [self.color, self.alpha].into_iter().find(is_wrong)?;
        Some(format!("a blend by {operation:?} needs both factors to be One"))
    }

    /// Whether the colour depends on the fragment's alpha.
    pub(super) fn needs_alpha(&self) -> bool {
        use BlendFactor::{OneMinusSrcAlpha, SrcAlpha, SrcAlphaSaturated};
        let (src, _, dst) = self.color;
        [src, dst].iter().any(|f| matches!(f, SrcAlpha | OneMinusSrcAlpha | SrcAlphaSaturated))
    }
}
