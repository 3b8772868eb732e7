//! Textures, their views, and samplers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use gpureel_recording::{Dimension, ImageLayout, SamplerParts};
use parking_lot::Mutex;
use wgpu::TextureUsages;

use super::convert;
use super::device::{Counter, Gpu};
use super::formats::{format_features, to_wgpu};
use super::object::{Object, Raw};
use crate::backend::injection::Point;
use crate::plan::graph::{Usage, Usages};
use crate::plan::work::{ImageClass, View};
use crate::{ErrorKind, Result};

/// Past this many views of one image, all are made anew.
const MAX_VIEWS: usize = 4096;

pub(super) struct Image {
    pub(super) texture: wgpu::Texture,
    /// Whether the caller can have drawn to it and discarded the result, after which wgpu zeroes it again.
    pub(super) may_be_discarded: AtomicBool,
    views: Mutex<Views>,
}

#[derive(Default)]
struct Views {
    made: HashMap<(View, TextureUsages), wgpu::TextureView>,
    /// The device's when they were made. A later one may have been of any of them.
    refusals: u64,
}

impl Image {
    pub(super) fn import(texture: &wgpu::Texture) -> Arc<Object> {
        let object = Self::wrap(texture.clone());
        object.image().lend();
        object
    }

    fn wrap(texture: wgpu::Texture) -> Arc<Object> {
        Object::new(Raw::Image(Self {
            texture,
            may_be_discarded: AtomicBool::new(false),
            views: Mutex::default(),
        }))
    }

    /// Notes that the caller has the texture.
    pub(super) fn lend(&self) {
        // wgpu zeroes a discarded slice of a 3D texture at once.
        let is_target = self.texture.usage().contains(TextureUsages::RENDER_ATTACHMENT)
            && self.texture.dimension() == wgpu::TextureDimension::D2;
        self.may_be_discarded.store(is_target, Ordering::Relaxed);
    }

    pub(super) fn create(
        gpu: &Gpu,
        label: &str,
        class: ImageClass,
        usage: TextureUsages,
    ) -> Result<Arc<Object>> {
        let layout = class.layout;
        let twin = layout.format.srgb_twin().filter(|_| class.is_cast).map(to_wgpu);
        let label = format!("{label} {layout}");
        let descriptor = wgpu::TextureDescriptor {
            label: Some(&label),
            size: extent(&layout),
            mip_level_count: layout.mips,
            sample_count: layout.samples,
            dimension: convert::dimension(layout.dimension),
            format: to_wgpu(layout.format),
            // wgpu zeroes a multisampled texture by drawing to it.
            usage: if layout.samples > 1 {
                usage | TextureUsages::RENDER_ATTACHMENT
            } else {
                usage
            },
            view_formats: twin.as_slice(),
            texture_binding_view_dimension: None,
        };
        let created = gpu.create(Point::Image, || gpu.device.create_texture(&descriptor));
        let texture = created.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory { message } => ErrorKind::OutOfMemory {
                message: format!("no room for an image of {layout}: {message}"),
            }
            .into(),
            _ => error,
        })?;
        gpu.count(Counter::Images);
        Ok(Self::wrap(texture))
    }

    /// Call it guarded.
    pub(super) fn view(&self, gpu: &Gpu, view: View, usage: TextureUsages) -> wgpu::TextureView {
        let (mut views, refusals) = (self.views.lock(), gpu.refusals());
        if views.made.len() > MAX_VIEWS || views.refusals != refusals {
            *views = Views { refusals, ..Views::default() };
        }
        let create = || {
            gpu.count(Counter::Views);
            let mip_count = if gpu.runs_out(Point::View) { 0 } else { view.mip_count };
            self.texture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(to_wgpu(view.format.of_aspect(view.aspect))),
                dimension: Some(convert::view_dimension(view.dimension)),
                usage: Some(usage),
                aspect: convert::aspect(view.aspect),
                base_mip_level: view.first_mip.into(),
                mip_level_count: Some(mip_count.into()),
                base_array_layer: view.layers.first,
                array_layer_count: Some(view.layers.count),
                ..Default::default()
            })
        };
        views.made.entry((view, usage)).or_insert_with(create).clone()
    }
}

fn extent(layout: &ImageLayout) -> wgpu::Extent3d {
    let [width, height, depth] = layout.size;
    wgpu::Extent3d { width, height, depth_or_array_layers: depth * layout.layers }
}

/// What a texture must allow for these uses. A callback's are its author's to know.
pub(super) fn texture_usages(usages: Usages) -> TextureUsages {
    let needs = [
        (Usage::CopyFrom, TextureUsages::COPY_SRC),
        (Usage::CopyTo, TextureUsages::COPY_DST),
        (Usage::Sampled, TextureUsages::TEXTURE_BINDING),
        (Usage::Read, TextureUsages::STORAGE_BINDING),
        (Usage::ReadWrite, TextureUsages::STORAGE_BINDING),
        (Usage::Atomic, TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC),
        (Usage::Target, TextureUsages::RENDER_ATTACHMENT),
        (Usage::ReadOnlyTarget, TextureUsages::RENDER_ATTACHMENT),
    ];
    needs.into_iter().filter(|&(usage, _)| usages.contains(usage)).map(|(_, flag)| flag).collect()
}

/// All that the device allows of such an image, for one whose uses cannot be known in advance.
pub(super) fn every_usage(device: &wgpu::Device, layout: &ImageLayout) -> TextureUsages {
    let mut usages = format_features(device, to_wgpu(layout.format)).allowed_usages;
    usages -= TextureUsages::TRANSIENT_ATTACHMENT;
    if layout.samples > 1 {
        usages -= TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC;
    }
    if layout.dimension == Dimension::D1 {
        usages -= TextureUsages::RENDER_ATTACHMENT;
    }
    usages
}

pub(super) fn create_sampler(gpu: &Gpu, sampler: &SamplerParts) -> Result<Arc<Object>> {
    let [address_mode_u, address_mode_v, address_mode_w] =
        sampler.address_modes.map(convert::address_mode);
    let descriptor = wgpu::SamplerDescriptor {
        label: Some("gpureel"),
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter: convert::filter(sampler.mag_filter),
        min_filter: convert::filter(sampler.min_filter),
        mipmap_filter: convert::mip_filter(sampler.mip_filter),
        lod_min_clamp: sampler.lod_clamp[0].get(),
        lod_max_clamp: sampler.lod_clamp[1].get(),
        compare: sampler.compare.map(convert::compare),
        anisotropy_clamp: sampler.anisotropy,
        border_color: None,
    };
    let raw = gpu.create(Point::Sampler, || gpu.device.create_sampler(&descriptor))?;
    gpu.count(Counter::Samplers);
    Ok(Object::new(Raw::Sampler(raw)))
}
