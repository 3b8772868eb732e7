//! Engines and recordings that several checks need.

use std::sync::{Arc, Mutex};

use gpureel::{Download, Engine, Grid, Inputs, Recording, Shader, wgpu};

pub async fn engine() -> Engine {
    Engine::builder().build_async().await.unwrap()
}

/// An engine on a device with default limits, and the errors that its host's handler hears.
pub struct Host {
    pub engine: Engine,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Host {
    pub async fn start() -> Self {
        Self::start_with(|_| {}).await
    }

    /// Calls `set_up` before the engine sees the device.
    pub async fn start_with(set_up: impl FnOnce(&wgpu::Device)) -> Self {
        let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await.unwrap();
        let (device, queue) = adapter.request_device(&Default::default()).await.unwrap();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let log = heard.clone();
        device.on_uncaptured_error(Arc::new(move |e| log.lock().unwrap().push(e.to_string())));
        set_up(&device);
        Self { engine: Engine::with_device(device.clone(), queue.clone()), device, queue, heard }
    }

    /// It runs something first, which gives errors the time to arrive.
    pub async fn errors_heard(&self) -> Vec<String> {
        assert_works(&self.engine).await;
        self.heard.lock().unwrap().clone()
    }

    pub fn buffer(&self, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let label = Some("the host's");
        let descriptor =
            wgpu::BufferDescriptor { label, size: 4, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }
}

/// `dst[i] = src[i] + 1` over `u32`s.
pub fn next() -> Shader {
    let wgsl = "
        @group(0) @binding(0) var<storage, read> src: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < arrayLength(&dst) { dst[id.x] = src[id.x] + 1u; }
        }";
    Shader::wgsl("next", wgsl).build().unwrap()
}

/// Gives `values`, each raised by one.
pub fn add_one(values: &[u32]) -> (Recording, Download<u32>) {
    let mut rec = Recording::new();
    let (x, y) = (rec.upload(values), rec.scratch::<u32>(values.len()));
    rec.dispatch(&next(), Grid::threads(values.len()), (x, y));
    let out = rec.download(y);
    (rec, out)
}

pub async fn assert_works(engine: &Engine) {
    let (rec, out) = add_one(&[1, 2, 3]);
    let downloads = engine.run_recording_async(&rec, &Inputs::new()).await.unwrap();
    assert_eq!(downloads.read_async(out).await.unwrap(), [2, 3, 4]);
}
