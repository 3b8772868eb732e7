//! Hands the encoder to the caller's own code.

use std::fmt;

use gpureel_recording::{Dimension, ImageRange, ViewDimension};
use wgpu::{CommandEncoder, TextureUsages};

use super::super::device::Gpu;
use super::super::images::Image;
use super::super::store::Objects;
use super::Resolved;
use crate::inputs::Supplied;
use crate::plan::work::{CallbackStep, View};
use crate::{BufProxy, Error, ErrorKind, ImageProxy, Result};

/// What the function of a [`Callback`](crate::Callback) port gets: the run's encoder, and the wgpu
/// objects behind the proxies that it declared.
///
/// Those of transient buffers and images allow every usage, and are theirs only within the callback.
/// An error that wgpu raises in the callback fails the run.
pub struct CallbackPass<'a> {
    encoder: &'a mut CommandEncoder,
    gpu: &'a Gpu,
    objects: &'a Objects,
    step: &'a CallbackStep,
    name: &'a str,
}

impl Resolved<'_> {
    pub(super) fn callback(&self, encoder: &mut CommandEncoder, index: u32) -> Result<()> {
        let work = &self.plan.work;
        let step = &work.callbacks[index as usize];
        let Supplied::Callback(function) = self.supplied[step.port as usize] else {
            unreachable!("the types of ports admit only a function here");
        };
        let name = &work.ports[step.port as usize].name;
        function(&mut CallbackPass { encoder, gpu: self.gpu, objects: self.objects, step, name })
    }
}

impl<'a> CallbackPass<'a> {
    /// The encoder, with no pass open. End every pass that you begin on it.
    pub fn encoder(&mut self) -> &mut CommandEncoder {
        self.encoder
    }

    /// The bytes behind `proxy`, which must lie within a declared range. Their buffer may be longer
    /// than the proxy's.
    pub fn buffer<T>(&self, proxy: BufProxy<T>) -> Result<wgpu::BufferSlice<'a>> {
        let wanted = proxy.untyped();
        let bytes = wanted.offset_bytes..wanted.offset_bytes.saturating_add(wanted.size_bytes);
        let declared = self.step.buffers.iter().find(|(range, _)| {
            wanted.fault.is_none()
                && range.id == wanted.id
                && range.offset_bytes <= bytes.start
                && bytes.end <= range.offset_bytes + range.size_bytes
        });
        let &(_, resource) = declared.ok_or_else(|| self.undeclared("a range of a buffer"))?;
        Ok(self.objects.get(resource).buffer().slice(bytes))
    }

    /// The whole texture behind `image`, which must lie within a declared view and have texels.
    pub fn texture(&self, image: ImageProxy) -> Result<&'a wgpu::Texture> {
        self.image(&image.0).map(|image| &image.texture)
    }

    /// A view of `image`, which must lie within a declared one. It is an array if it has several layers.
    pub fn view(&self, image: ImageProxy) -> Result<wgpu::TextureView> {
        let (range, image) = (image.0, self.image(&image.0)?);
        let dimension = match range.image.dimension {
            Dimension::D1 => ViewDimension::D1,
            Dimension::D2 if range.layers.count == 1 => ViewDimension::D2,
            Dimension::D2 => ViewDimension::D2Array,
            Dimension::D3 => ViewDimension::D3,
        };
        let mut usage = image.texture.usage();
        if range.format != range.image.format {
            usage -= TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC;
        }
        Ok(image.view(self.gpu, View::of(&range, dimension), usage))
    }

    fn image(&self, wanted: &ImageRange) -> Result<&'a Image> {
        let is_valid = wanted.fault.is_none() && !wanted.is_empty();
        let declared = self.step.images.iter().find(|(view, _)| is_valid && view.contains(wanted));
        let &(_, resource) = declared.ok_or_else(|| self.undeclared("an image or view"))?;
        let image = self.objects.get(resource).image();
        image.lend();
        Ok(image)
    }

    fn undeclared(&self, what: &'static str) -> Error {
        ErrorKind::UndeclaredResource { port: self.name.to_owned(), what }.into()
    }
}

impl fmt::Debug for CallbackPass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallbackPass").field("name", &self.name).finish_non_exhaustive()
    }
}
