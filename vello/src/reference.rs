//! Vello's own renderer on its own version of wgpu, for the tests and the benchmark to compare with.

#![allow(missing_docs, reason = "it is no part of the API")]

use std::sync::LazyLock;

use gpureel::Engine;
use vello::wgpu::{self, TextureUsages};
use vello::{AaSupport, RenderParams, Renderer, RendererOptions, Scene};

pub use crate::source::Source;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// With the flags of the instance that an engine opens for itself.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    descriptor.flags =
        wgpu::InstanceFlags::empty().with_env() | wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    wgpu::Instance::new(descriptor)
});

/// A device for Vello.
pub struct Gpu {
    pub device: wgpu::Device,
    queue: wgpu::Queue,
}

/// A texture to render to, with the view that Vello wants.
pub struct Target {
    texture: wgpu::Texture,
    view: wgpu::TextureView,
}

impl Gpu {
    /// A new device on the adapter of `engine`, with the adapter's limits.
    pub fn beside(engine: &Engine) -> Result<Self> {
        let ours = engine.device().ok_or("the engine is not on wgpu")?.adapter_info();
        let is_same = |adapter: &wgpu::Adapter| {
            let theirs = adapter.get_info();
            theirs.name == ours.name && theirs.backend.to_str() == ours.backend.to_str()
        };
        let adapters = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::all()));
        let adapter = (adapters.into_iter().find(is_same))
            .ok_or_else(|| format!("Vello's wgpu does not find `{}`", ours.name))?;
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { device, queue })
    }

    pub fn renderer(&self, antialiasing_support: AaSupport) -> Result<Renderer> {
        let options = RendererOptions { antialiasing_support, ..Default::default() };
        Ok(Renderer::new(&self.device, options)?)
    }

    /// A target with every pixel set to `marker`.
    pub fn target(&self, [width, height]: [u32; 2], marker: [u8; 4]) -> Target {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: TextureUsages::STORAGE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
        };
        let texture = self.device.create_texture(&descriptor);
        let pixels = marker.repeat((width * height) as usize);
        self.queue.write_texture(texture.as_image_copy(), &pixels, rows(4 * width), texture.size());
        self.queue.submit([]);
        Target { view: texture.create_view(&Default::default()), texture }
    }

    /// Submits a frame.
    pub fn render(
        &self,
        renderer: &mut Renderer,
        scene: &Scene,
        target: &Target,
        params: &RenderParams,
    ) -> Result<()> {
        Ok(renderer.render_to_texture(&self.device, &self.queue, scene, &target.view, params)?)
    }

    pub fn wait(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    pub fn read(&self, Target { texture, .. }: &Target) -> Result<Vec<[u8; 4]>> {
        let row_bytes = (4 * texture.width()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (row_bytes * texture.height()).into(),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let to = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: rows(row_bytes) };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size());
        self.queue.submit([encoder.finish()]);
        // A map that fails leaves nothing mapped, which is reported below.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.wait()?;
        let bytes = buffer.get_mapped_range(..)?;
        let rows = bytes.chunks(row_bytes as usize);
        Ok(rows.flat_map(|row| &row.as_chunks().0[..texture.width() as usize]).copied().collect())
    }
}

fn rows(row_bytes: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None }
}

/// How far apart two images are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Difference {
    /// How many pixels differ.
    pub pixels: usize,
    /// The most that any channel does, of 255.
    pub largest: u8,
}

impl Difference {
    pub fn between(a: &[[u8; 4]], b: &[[u8; 4]]) -> Self {
        assert_eq!(a.len(), b.len(), "the images have different sizes");
        let channels = a.as_flattened().iter().zip(b.as_flattened());
        Self {
            pixels: a.iter().zip(b).filter(|(a, b)| a != b).count(),
            largest: channels.map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0),
        }
    }
}
