//! Stands in for `baked` on the platforms where wgpu has no Vulkan.

use std::sync::Arc;

use super::WgpuBackend;
use super::device::Gpu;
use super::run::WgpuRun;
use super::store::User;
use crate::backend::{Baked, Request};
use crate::plan::Plan;
use crate::{Result, Statistics};

const REASON: &str = "only Vulkan can replay a command buffer";

pub(super) struct Baker;

impl Baker {
    pub(super) fn new(_: &Gpu) -> Self {
        Self
    }

    pub(super) fn obstacle(&self, _: &Plan) -> Option<String> {
        Some(REASON.to_owned())
    }

    pub(super) fn report(&self, _: &mut Statistics) {}
}

#[derive(Default)]
pub(super) struct Bakes;

impl Bakes {
    pub(super) fn forget(&mut self, _: &[u64]) {}

    pub(super) fn clear(&mut self) {}
}

impl WgpuBackend {
    pub(super) fn bake_plan(&self, _: &Plan, _: u64) -> Result<Baked> {
        Err(self.gpu.failure(REASON))
    }

    pub(super) fn next_user(&self, _: &Baked, _: Request<'_>) -> Option<User> {
        Some(User::Wgpu)
    }

    pub(super) fn start_baked_run(&self, _: &Baked, request: Request<'_>) -> Result<Arc<WgpuRun>> {
        self.start_run(request)
    }
}
