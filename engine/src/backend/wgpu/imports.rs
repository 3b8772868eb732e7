//! The caller's own buffers and textures: whether they fit their ports, and the numbers that let
//! their views and bind groups be reused.

use std::sync::Arc;

use foldhash::HashMap;
use gpureel_recording::ImageLayout;

use super::images::{Image, texture_usages};
use super::object::{Object, Raw, buffer_usages};
use crate::backend::pool::MAX_IDLE_RUNS;
use crate::backend::resizes::Resizes;
use crate::inputs::Imported;
use crate::plan::work::Port;
use crate::{ErrorKind, Result};

/// A cached bind group keeps an import alive after its owner drops it, so idle ones may hold only this.
const MAX_IDLE_BYTES: u64 = 256 << 20;

pub(super) fn check_usages(imported: Imported<'_>, port: &Port) -> Result<()> {
    let missing: Vec<&str> = match imported {
        Imported::Buffer(buffer) => (buffer_usages(port.usages) - buffer.usage())
            .iter_names()
            .map(|(name, _)| name)
            .collect(),
        Imported::Texture(texture) => (texture_usages(port.usages) - texture.usage())
            .iter_names()
            .map(|(name, _)| name)
            .collect(),
    };
    if missing.is_empty() {
        return Ok(());
    }
    Err(ErrorKind::MissingUsage { port: port.name.clone(), missing: missing.join(" | ") }.into())
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture),
}

struct Entry {
    object: Arc<Object>,
    size_bytes: u64,
    image: Option<ImageLayout>,
    last_used: u64,
}

#[derive(Default)]
pub(super) struct Imports {
    entries: HashMap<Key, Entry>,
    /// The textures that this run is the first to bring.
    new_images: Vec<ImageLayout>,
    resizes: Resizes,
    now: u64,
}

impl Imports {
    pub(super) fn object(&mut self, imported: Imported<'_>, port: &Port) -> Arc<Object> {
        let (key, size_bytes) = match imported {
            Imported::Buffer(buffer) => (Key::Buffer(buffer.clone()), buffer.size()),
            Imported::Texture(texture) if is_of_surface(texture) => {
                return Image::import(texture);
            }
            Imported::Texture(texture) => (Key::Texture(texture.clone()), port.size_bytes),
        };
        let entry = self.entries.entry(key).or_insert_with_key(|key| {
            let object = match key {
                Key::Buffer(buffer) => Object::new(Raw::Buffer(buffer.clone())),
                Key::Texture(texture) => Image::import(texture),
            };
            self.new_images.extend(port.image);
            Entry { object, size_bytes, image: port.image, last_used: 0 }
        });
        entry.last_used = self.now;
        entry.object.clone()
    }

    /// Ends a run, and forgets the imports that were resized away, have been idle too long or hold too
    /// much.
    pub(super) fn end_run(&mut self, dropped: &mut Vec<u64>) {
        let now = self.now;
        self.now += 1;
        self.new_images.iter().for_each(|new| self.resizes.note_new(new));
        for new in self.new_images.drain(..) {
            let replaced = self.entries.extract_if(|_, entry| {
                entry.last_used < now
                    && entry.image.is_some_and(|idle| self.resizes.is_replaced(&idle, &new))
            });
            dropped.extend(replaced.map(|(_, entry)| entry.object.id));
        }

        let idle = self.entries.values().filter(|entry| entry.last_used < now);
        let mut idle: Vec<_> =
            idle.map(|entry| (now - entry.last_used, entry.size_bytes)).collect();
        idle.sort_unstable();
        let mut idle_bytes = 0;
        let is_too_much = |&(age, size): &(u64, u64)| {
            idle_bytes += size;
            age > MAX_IDLE_RUNS || idle_bytes > MAX_IDLE_BYTES
        };
        if let Some((age, _)) = idle.into_iter().find(is_too_much) {
            let expired = self.entries.extract_if(|_, entry| now - entry.last_used >= age);
            dropped.extend(expired.map(|(_, entry)| entry.object.id));
        }
    }
}

/// A surface's texture is new in each frame, and DirectX cannot resize the surface while a view of one
/// is alive. wgpu tells it from others only by its label.
#[cfg(not(target_family = "wasm"))]
fn is_of_surface(texture: &wgpu::Texture) -> bool {
    use wgpu::wgc::resource::Labeled;
    texture.as_core().is_some_and(|core| core.label() == "<Surface Texture>")
}

/// A browser frees a canvas's texture whoever refers to it.
#[cfg(target_family = "wasm")]
fn is_of_surface(_: &wgpu::Texture) -> bool {
    false
}
