//! Has wgpu fail a call for a test, through the code that a driver's failure takes there.

use super::device::Gpu;
use crate::backend::injection::{Injection, Injector, Point};

/// Whether the call must be refused. If it must lose the device instead, that is done here.
#[inline]
pub(super) fn refuses(injector: &Injector, device: &wgpu::Device, point: Point) -> bool {
    let injection = injector.at(point);
    if injection == Some(Injection::Loss) {
        lose(device);
    }
    matches!(injection, Some(Injection::Once | Injection::Lasting))
}

impl Gpu {
    #[inline]
    pub(super) fn refuses(&self, point: Point) -> bool {
        refuses(&self.injector, &self.device, point)
    }

    /// [`refuses`](Self::refuses), raising that there is no memory if so. Call it guarded. A caller
    /// that keeps its object regardless makes it invalid, as wgpu would have.
    #[inline]
    pub(super) fn runs_out(&self, point: Point) -> bool {
        let is_refused = self.refuses(point);
        if is_refused {
            raise_out_of_memory(&self.device);
        }
        is_refused
    }
}

#[cfg(not(target_family = "wasm"))]
fn lose(device: &wgpu::Device) {
    if let Some(core) = device.as_core() {
        core.handle_hal_error(wgpu::hal::DeviceError::Lost);
    }
}

#[cfg(not(target_family = "wasm"))]
fn raise_out_of_memory(device: &wgpu::Device) {
    if let Some(core) = device.as_core() {
        core.handle_error_nolabel(wgpu::wgc::device::DeviceError::OutOfMemory, "a test");
    }
}

#[cfg(target_family = "wasm")]
fn lose(device: &wgpu::Device) {
    device.destroy();
}

/// A browser raises only its own errors.
#[cfg(target_family = "wasm")]
fn raise_out_of_memory(_: &wgpu::Device) {}
