//! The driver's compiled pipelines, kept in a file from one process to the next.
//!
//! The driver finds a pipeline in its cache by the code, so no shader's name plays a part. Whatever
//! goes wrong here only costs time, and is logged.

mod file;

use std::path::Path;

use parking_lot::Mutex;

use super::device::Gpu;
use crate::Result;
use file::CacheFile;

pub(super) struct DiskCache {
    raw: wgpu::PipelineCache,
    /// Locked while saving, so that older data never replaces newer.
    file: Mutex<CacheFile>,
    loaded_bytes: u64,
}

impl DiskCache {
    /// `None` if the device has no pipeline caches.
    pub(super) fn open(gpu: &Gpu, folder: &Path) -> Option<Self> {
        let info = gpu.device.adapter_info();
        let is_supported = gpu.device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let Some(name) = wgpu::util::pipeline_cache_key(&info).filter(|_| is_supported) else {
            tracing::info!("the device has no pipeline cache");
            return None;
        };
        let mut file = CacheFile::new(folder, &name, &identity(&info));
        let loaded = file.load().map_err(|error| error.to_string()).and_then(|data| {
            let Some(data) = data else { return Ok(None) };
            let raw = create(gpu, Some(&data)).map_err(|error| error.to_string())?;
            tracing::debug!(file = %file.path().display(), "loaded the pipeline cache");
            Ok(Some((raw, data.len() as u64)))
        });
        let loaded = loaded.unwrap_or_else(|error| {
            tracing::warn!(file = %file.path().display(), error, "ignoring the pipeline cache");
            None
        });
        let (raw, loaded_bytes) = (loaded.map_or_else(|| Ok((create(gpu, None)?, 0)), Ok))
            .inspect_err(|error: &crate::Error| tracing::warn!(%error, "no pipeline cache"))
            .ok()?;
        Some(Self { raw, file: Mutex::new(file), loaded_bytes })
    }

    pub(super) fn raw(&self) -> &wgpu::PipelineCache {
        &self.raw
    }

    pub(super) fn loaded_bytes(&self) -> u64 {
        self.loaded_bytes
    }

    pub(super) fn save(&self) {
        let mut file = self.file.lock();
        // A lost device gives nothing.
        if let Some(Err(error)) = self.raw.get_data().map(|data| file.store(&data)) {
            tracing::warn!(file = %file.path().display(), %error, "cannot save the pipeline cache");
        }
    }
}

impl Drop for DiskCache {
    fn drop(&mut self) {
        self.save();
    }
}

/// wgpu checks the driver's cache UUID too, but some drivers keep theirs across updates.
fn identity(info: &wgpu::AdapterInfo) -> String {
    let wgpu::AdapterInfo { name, vendor, device, driver, driver_info, .. } = info;
    format!("{name} ({vendor:x}:{device:x}), {driver} {driver_info}, {}", std::env::consts::ARCH)
}

#[allow(unsafe_code, reason = "a driver trusts the bytes of its cache")]
fn create(gpu: &Gpu, data: Option<&[u8]>) -> Result<wgpu::PipelineCache> {
    // With a fallback, wgpu would not tell that it refused the data.
    let descriptor =
        wgpu::PipelineCacheDescriptor { label: Some("gpureel"), data, fallback: false };
    // SAFETY: `data` is from `CacheFile::load`, whose checksum shows it to be what `get_data` gave on
    // this model of device with this driver. The user vouches that nobody forges files in the folder.
    gpu.guarded(|| Ok(unsafe { gpu.device.create_pipeline_cache(&descriptor) }))
}
