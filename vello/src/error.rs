//! Why a scene was not rendered.

use gpureel::Format;

/// The result of rendering.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a scene was not rendered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] gpureel::Error),
    #[error("Vello renders to rgba8unorm, and the target is {format}")]
    TargetFormat { format: Format },
    #[error("{}x{} pixels do not fit in a target of {}x{}", size[0], size[1], target[0], target[1])]
    TargetTooSmall { size: [u32; 2], target: [u32; 2] },
    #[error(
        "{}x{} pixels are {tiles} tiles, and Vello has command lists for {allowed}",
        size[0], size[1]
    )]
    TooManyTiles { size: [u32; 2], tiles: u64, allowed: u64 },
    #[error("the scene's brushes and layers need {words} words, and Vello has room for {allowed}")]
    TooManyDraws { words: u64, allowed: u64 },
    #[error(
        "the scene has an image of {}x{}, and Vello takes sides of 1 to {allowed}",
        size[0], size[1]
    )]
    ImageSize { size: [u32; 2], allowed: u32 },
    #[error(
        "the scene has an image of {}x{} with {given_bytes} bytes, not {needed_bytes}",
        size[0], size[1]
    )]
    ImageData { size: [u32; 2], given_bytes: usize, needed_bytes: usize },
}
