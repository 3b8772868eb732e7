//! The renderer, and its part of one recording.

use std::fmt;

use gpureel::{BufProxy, Downloads, Engine, ImageProxy, Inputs, Recording, describe_texture, wgpu};
use vello::{RenderParams, Scene};

use crate::atlas::Atlases;
use crate::check::check;
use crate::shaders::Shaders;
use crate::source::Source;
use crate::steady::Steady;
use crate::translate::{Device, Uploads};
use crate::{BumpAllocators, Result};

/// Renders Vello's scenes on an [`Engine`]. Keep one from frame to frame: it holds the scenes' images
/// on the device.
pub struct Renderer {
    source: Source,
    device: Device,
    steady: Steady,
}

/// The scenes of one [`Recording`], from [`Renderer::frame`].
///
/// An image is uploaded by the first frame that draws it, so recordings must run in the order of their
/// frames. To skip a frame, drop it without calling [`inputs`](Self::inputs).
#[derive(Debug)]
pub struct Frame<'a> {
    renderer: &'a mut Renderer,
    /// Vello counts an image as sent once it is recorded, which is untrue if the recording never runs.
    may_lose_images: bool,
    has_failed: bool,
}

impl Renderer {
    /// A renderer whose shaders keep their run-time checks. Each is built on first use.
    pub fn new(engine: &Engine) -> Self {
        Self::with(engine, Shaders::new(|shader| shader))
    }

    /// A renderer whose shaders have no run-time checks, as in Vello's own.
    ///
    /// # Safety
    ///
    /// The caller trusts Vello's shaders with every scene that it renders, as
    /// [`ShaderBuilder::unchecked`](gpureel::ShaderBuilder::unchecked) describes. A scene whose encoding
    /// was edited by hand can break that trust. So does one of more than 262,144 path tags, unless the
    /// driver bounds reads: one shader then reads past the end of a buffer, and discards the result.
    #[allow(unsafe_code, reason = "the caller takes over the device's checks")]
    pub unsafe fn unchecked(engine: &Engine) -> Self {
        // SAFETY: the caller vouches for these shaders on its scenes.
        Self::with(engine, Shaders::new(|shader| unsafe { shader.unchecked() }))
    }

    fn with(engine: &Engine, shaders: Shaders) -> Self {
        let device = Device { engine: engine.clone(), shaders, atlases: Atlases::default() };
        Self { source: Source::default(), device, steady: Steady::default() }
    }

    /// Starts to render into a recording of the caller's.
    pub fn frame(&mut self) -> Frame<'_> {
        Frame { renderer: self, may_lose_images: false, has_failed: false }
    }

    /// Submits a frame that only renders `scene` to `texture`, which must be `Rgba8Unorm` with
    /// `STORAGE_BINDING`. It does not wait; the result can.
    ///
    /// While frames differ only in their data, such as positions and colours, they reuse one plan.
    ///
    /// A scene that overflows Vello's buffers leaves the texture as it was. Only [`Frame::render`] can
    /// tell of that.
    pub fn render_to_texture(
        &mut self,
        scene: &Scene,
        texture: &wgpu::Texture,
        params: &RenderParams,
    ) -> Result<Downloads> {
        let desc = describe_texture(texture)?;
        check(scene, desc.format(), desc.size(), params)?;
        let recorded = self.source.record(scene, params);
        let submitted = self.steady.submit(&mut self.device, recorded, texture, desc);
        self.end_frame(submitted.is_err());
        Ok(submitted?)
    }

    /// Frees the images on the device, so that later frames upload them again. Call it if a recording
    /// failed, or was never submitted, after [`Frame::inputs`].
    pub fn forget_images(&mut self) {
        (self.source, self.device.atlases) = Default::default();
    }

    fn end_frame(&mut self, may_lose_images: bool) {
        if may_lose_images {
            self.forget_images();
        }
        self.device.atlases.end_frame();
    }
}

impl Frame<'_> {
    /// Records the rendering of `scene` into the top left of `target`, an `Rgba8Unorm` image or view.
    /// Every call on one frame must be given the same `rec`.
    ///
    /// It gives the counters of Vello's fixed buffers, which cost nothing unless downloaded. If `failed`
    /// is not 0, the scene overflowed one, and `target` is left as it was.
    pub fn render(
        &mut self,
        rec: &mut Recording,
        scene: &Scene,
        target: ImageProxy,
        params: &RenderParams,
    ) -> Result<BufProxy<BumpAllocators>> {
        check(scene, target.format(), target.size(), params)?;
        self.may_lose_images = true;
        let Renderer { source, device, .. } = self.renderer;
        let counters =
            device.translate(source.record(scene, params), rec, target, Uploads::Recorded);
        self.has_failed |= counters.is_err();
        Ok(counters?)
    }

    /// What the recording needs from the renderer. Add your own ports, and run it with these.
    pub fn inputs(&mut self) -> Inputs<'_> {
        self.may_lose_images = false;
        self.renderer.device.atlases.inputs()
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.renderer.end_frame(self.may_lose_images || self.has_failed);
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("engine", &self.device.engine).finish_non_exhaustive()
    }
}
