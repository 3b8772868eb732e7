//! Images: their formats and descriptions, their proxies, samplers, and the commands on them.

mod commands;
mod desc;
mod format;
mod format_table;
mod proxy;
mod sampler;

pub use commands::{ClearValue, ImageOp};
pub use desc::{Dimension, ImageDesc, ImageLayout};
pub use format::{Aspect, TexelKind};
pub use format_table::Format;
pub use proxy::{
    ExternalImage, ImageArea, ImageFault, ImageProxy, ImageRange, ImageRect, Interval, MipArea,
};
pub use sampler::{AddressMode, Compare, Filter, Sampler, SamplerParts};
