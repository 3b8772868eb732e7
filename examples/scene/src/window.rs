//! The scene in a window. The host owns the device, the surface and the submit; gpureel only encodes.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use gpureel::wgpu::{self, CurrentSurfaceTexture};
use gpureel::{Engine, Recording};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::{Scene, Settings};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A frame that has just been presented.
pub struct Shown<'a> {
    /// Where it is shown.
    pub window: &'a Window,
    /// What encoded it.
    pub engine: &'a Engine,
    /// The surface's texture that it was drawn to.
    pub texture: &'a wgpu::Texture,
}

/// Shows a city of `side` by `side` lots until the window is closed, or `go_on` returns `false`.
pub fn run(size: [u32; 2], side: usize, go_on: impl FnMut(Shown<'_>) -> bool) -> Result<()> {
    let mut app = App { size, side, go_on, renderer: None, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}

struct Renderer {
    window: Arc<Window>,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    device: wgpu::Device,
    queue: wgpu::Queue,
    engine: Engine,
    scene: Scene,
    start: Instant,
}

impl Renderer {
    fn open(event_loop: &ActiveEventLoop, size: [u32; 2], side: usize) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title("gpureel")
            .with_inner_size(PhysicalSize::<u32>::from(size));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

        let mut config = surface
            .get_default_config(&adapter, size[0], size[1])
            .ok_or("no surface to draw on")?;
        let formats = surface.get_capabilities(&adapter).formats;
        config.format =
            formats.into_iter().find(|f| f.has_srgb_suffix()).ok_or("no sRGB surface")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;

        let engine = Engine::with_device(device.clone(), queue.clone());
        let scene = Scene::new(&engine, side)?;
        let (is_configured, start) = (false, Instant::now());
        Ok(Self {
            window,
            instance,
            surface,
            config,
            is_configured,
            device,
            queue,
            engine,
            scene,
            start,
        })
    }

    /// Draws and presents one frame, if the surface has a texture for it.
    fn draw(&mut self) -> Result<Option<wgpu::Texture>> {
        let Some(output) = self.acquire()? else { return Ok(None) };
        let texture = output.texture.clone();

        let mut rec = Recording::new();
        let target = rec.external_image("surface", gpureel::describe_texture(&texture)?);
        let settings = Settings::at(self.start.elapsed().as_secs_f32());
        let frame = self.scene.record(&mut rec, target.image(), settings);
        let (commands, _) = self.engine.encode(&rec, &frame.inputs.with(target, &texture))?;

        self.queue.submit([commands]);
        self.window.pre_present_notify();
        self.queue.present(output);
        Ok(Some(texture))
    }

    fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let PhysicalSize { width, height } = self.window.inner_size();
        // A minimised window has no size. Drawing resumes with the resize that gives it one.
        if width == 0 || height == 0 {
            return Ok(None);
        }
        self.window.request_redraw();
        if !self.is_configured || (width, height) != (self.config.width, self.config.height) {
            (self.config.width, self.config.height, self.is_configured) = (width, height, true);
            self.surface.configure(&self.device, &self.config);
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(output) => return Ok(Some(output)),
            CurrentSurfaceTexture::Suboptimal(output) => {
                self.is_configured = false;
                return Ok(Some(output));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => self.is_configured = false,
            CurrentSurfaceTexture::Lost => {
                self.surface = self.instance.create_surface(self.window.clone())?;
                self.is_configured = false;
            }
            CurrentSurfaceTexture::Validation => return Err("the surface gave no texture".into()),
        }
        Ok(None)
    }
}

struct App<F> {
    size: [u32; 2],
    side: usize,
    go_on: F,
    renderer: Option<Renderer>,
    outcome: Result<()>,
}

impl<F> App<F> {
    fn end(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        (self.renderer, self.outcome) = (None, outcome);
        event_loop.exit();
    }
}

impl<F: FnMut(Shown<'_>) -> bool> ApplicationHandler for App<F> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match Renderer::open(event_loop, self.size, self.side) {
            Ok(renderer) => self.renderer = Some(renderer),
            Err(error) => self.end(event_loop, Err(error)),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(renderer) = &mut self.renderer else { return };
        match event {
            WindowEvent::CloseRequested => self.end(event_loop, Ok(())),
            WindowEvent::Resized(_) => renderer.window.request_redraw(),
            WindowEvent::RedrawRequested => match renderer.draw() {
                Ok(Some(texture)) => {
                    let Renderer { window, engine, .. } = &*renderer;
                    if !(self.go_on)(Shown { window, engine, texture: &texture }) {
                        self.end(event_loop, Ok(()));
                    }
                }
                Ok(None) => {}
                Err(error) => self.end(event_loop, Err(error)),
            },
            _ => {}
        }
    }
}
