//! Saving recordings and capturing runs.

mod buffers;
mod commands;
mod images;
mod keys;
mod refusals;
mod shaders;
mod text;
mod variable;

use std::fs;
use std::path::Path;

use gpureel::{Capture, Engine, Job, JobArguments, JobInstance, Recording, wgpu};
use gpureel_tests::TestEngine;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

fn load(path: &Path) -> JobInstance {
    Job::load(path).unwrap().record(&JobArguments::new()).unwrap()
}

/// The bytes of each download, on the CPU backend.
fn run(loaded: &JobInstance) -> Vec<Vec<u8>> {
    let downloads = TestEngine::cpu().run_recording(loaded.recording()).unwrap();
    loaded.outputs().iter().map(|output| downloads.read(output.download()).unwrap()).collect()
}

/// The name and bytes of each download, which must be what the file expects.
fn replay(engine: &Engine, loaded: &JobInstance) -> Vec<(String, Vec<u8>)> {
    let downloads = engine.run_recording(loaded.recording()).unwrap();
    let read = |output: &gpureel::JobOutput| {
        let bytes = downloads.read(output.download()).unwrap();
        output.expectation().unwrap().unwrap().check(&bytes).unwrap();
        (output.name().to_owned(), bytes)
    };
    loaded.outputs().iter().map(read).collect()
}

fn save_and_replay(engine: &Engine, capture: &Capture) -> Vec<(String, Vec<u8>)> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("capture.reel");
    capture.save(&path).unwrap();
    replay(engine, &load(&path))
}

/// The text of a recording, and what loading it gives, which must save as the same text.
fn round_trip(recording: &Recording) -> (String, JobInstance) {
    let folder = tempfile::tempdir().unwrap();
    let saved = |recording: &Recording, name| {
        Capture::from_recording(recording).unwrap().save(folder.path().join(name)).unwrap();
        fs::read_to_string(folder.path().join(name)).unwrap()
    };
    let (text, loaded) = (saved(recording, "first.toml"), load(&folder.path().join("first.toml")));
    assert_eq!(saved(loaded.recording(), "again.toml"), text);
    (text, loaded)
}

fn named(name: &str, values: &[u32]) -> (String, Vec<u8>) {
    (name.to_owned(), bytemuck::cast_slice(values).to_vec())
}

fn import(engine: &Engine, usage: wgpu::BufferUsages, values: &[u32]) -> wgpu::Buffer {
    let descriptor =
        BufferInitDescriptor { label: None, contents: bytemuck::cast_slice(values), usage };
    engine.device().unwrap().create_buffer_init(&descriptor)
}

fn texture(engine: &Engine, desc: gpureel::ImageDesc, usage: wgpu::TextureUsages) -> wgpu::Texture {
    let [width, height, depth] = desc.size();
    engine.device().unwrap().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: depth * desc.layer_count() },
        mip_level_count: desc.mip_count(),
        sample_count: desc.sample_count(),
        dimension: match (height, depth) {
            (1, 1) => wgpu::TextureDimension::D1,
            (_, 1) => wgpu::TextureDimension::D2,
            _ => wgpu::TextureDimension::D3,
        },
        format: gpureel::format_to_wgpu(desc.format()),
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}
