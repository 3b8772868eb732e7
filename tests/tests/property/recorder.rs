//! Turns a case into a recording, through the public API.

use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use gpureel::{
    Bindings, BufProxy, Callback, CallbackPass, Download, External, ExternalImage, Format,
    ImageProxy, ImageRect, Input, Param, Recording, Result,
};

use crate::case::{Buffer, Case, Data, Kind, PARAM_COUNT, Range};
use crate::image::{Area, Facet, Image, View};

type Function = Box<dyn Fn(&mut CallbackPass<'_>) -> Result<()> + Sync>;

pub struct Called {
    pub port: Callback,
    pub function: Function,
    pub must_run: bool,
}

/// Buffers and ports are declared at their first use, so in any of the recordings that are joined.
pub struct Recorder<'a> {
    pub case: &'a Case,
    pub recording: Recording,
    /// Each after what it is of.
    pub downloads: Vec<(String, Download<u8>)>,
    /// Each with the index of its buffer.
    pub inputs: Vec<(usize, Input<u8>)>,
    pub externals: Vec<(usize, External<u8>)>,
    pub external_images: Vec<(usize, ExternalImage)>,
    pub callbacks: Vec<Called>,
    /// The index of each callback that has been called, in order.
    pub calls: Arc<Mutex<Vec<usize>>>,
    pub params: [Option<Param<[u32; 4]>>; PARAM_COUNT],
    proxies: Vec<Option<BufProxy<u8>>>,
    images: Vec<Option<ImageProxy>>,
}

impl<'a> Recorder<'a> {
    pub fn record(case: &'a Case) -> Self {
        let mut recorder = Self {
            case,
            recording: Recording::new(),
            downloads: Vec::new(),
            inputs: Vec::new(),
            externals: Vec::new(),
            external_images: Vec::new(),
            callbacks: Vec::new(),
            calls: Arc::default(),
            params: [None; PARAM_COUNT],
            proxies: vec![None; case.buffers.len()],
            images: vec![None; case.images.len()],
        };
        let mut earlier_parts = Vec::new();
        for (index, command) in case.commands.iter().enumerate() {
            if case.joins.contains(&index) {
                earlier_parts.push(std::mem::take(&mut recorder.recording));
            }
            command.record(&mut recorder);
        }
        // From the back, so that what is appended has itself been joined.
        for part in earlier_parts.into_iter().rev() {
            let rest = std::mem::replace(&mut recorder.recording, part);
            recorder.recording.join(rest);
        }
        recorder
    }

    pub fn proxy(&mut self, range: Range) -> BufProxy<u8> {
        let buffer = range.buffer;
        let whole = self.proxies[buffer].unwrap_or_else(|| {
            match self.case.buffers[buffer].size_bytes % 4 {
                0 => self.declare::<u32>(buffer),
                2 => self.declare::<u16>(buffer),
                _ => self.declare::<u8>(buffer),
            }
        });
        self.proxies[buffer].insert(whole).slice(range.bytes())
    }

    pub fn view(&mut self, view: View) -> ImageProxy {
        let whole = self.images[view.image].unwrap_or_else(|| self.declare_image(view.image));
        let part =
            self.images[view.image].insert(whole).mips(view.mip_range()).layers(view.layer_range());
        match view.facet {
            Facet::Plain => part,
            Facet::Depth => part.depth(),
            Facet::Stencil => part.stencil(),
            Facet::Srgb => part.cast(Format::Rgba8UnormSrgb),
        }
    }

    pub fn area(&mut self, area: Area) -> ImageRect {
        let view = self.view(area.view);
        area.texel_rect(&self.case.images)
            .map_or(view.into(), |[origin, size]| view.rect(origin, size))
    }

    pub fn callback(
        &mut self,
        reads: impl Bindings<'static>,
        writes: impl Bindings<'static>,
        function: impl Fn(&mut CallbackPass<'_>) -> Result<()> + Sync + 'static,
    ) {
        let (index, calls) = (self.callbacks.len(), self.calls.clone());
        let port = self.recording.callback(&format!("c{index}"), reads, writes);
        let function: Function = Box::new(move |pass| {
            calls.lock().unwrap().push(index);
            function(pass)
        });
        self.callbacks.push(Called { port, function, must_run: false });
    }

    pub fn param(&mut self, index: usize) -> Param<[u32; 4]> {
        *self.params[index].get_or_insert_with(|| self.recording.param(&format!("k{index}")))
    }

    fn declare_image(&mut self, image: usize) -> ImageProxy {
        let Image { kind, shape } = self.case.images[image];
        let (name, desc, recording) = (format!("p{image}"), shape.desc(), &mut self.recording);
        match (kind, self.case.initial_texels(image)) {
            (Kind::Persistent | Kind::Imported, _) => {
                let port = recording.external_image(&name, desc);
                self.external_images.push((image, port));
                port.image()
            }
            (_, Some(texels)) => recording.label(name).upload_image(desc, texels),
            (Kind::Scratch, _) => recording.label(name).scratch_image(desc),
            _ => recording.label(name).image(desc),
        }
    }

    fn declare<T: Pod + Send + Sync>(&mut self, buffer: usize) -> BufProxy<u8> {
        let Buffer { kind, size_bytes } = self.case.buffers[buffer];
        let (name, len) = (format!("b{buffer}"), size_bytes / size_of::<T>());
        let recording = &mut self.recording;
        match kind {
            Kind::Zeroed => recording.label(name).buffer::<T>(len).cast(),
            Kind::Scratch => recording.label(name).scratch::<T>(len).cast(),
            Kind::Uploaded => {
                let bytes = self.case.bytes(Data::Initial { buffer }, size_bytes);
                recording.label(name).upload::<T>(bytemuck::pod_collect_to_vec(&bytes)).cast()
            }
            Kind::Input => {
                let port = recording.input(&name, size_bytes);
                self.inputs.push((buffer, port));
                port.buffer()
            }
            Kind::Persistent | Kind::Imported => {
                let port = recording.external(&name, size_bytes);
                self.externals.push((buffer, port));
                port.buffer()
            }
        }
    }
}
