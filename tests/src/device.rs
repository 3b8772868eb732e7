//! Opening a device and an engine for one test.

use std::ops::Deref;
use std::sync::{LazyLock, Mutex, PoisonError};

use gpureel::{Engine, EngineBuilder, wgpu};

use crate::validation;

/// Whether a device runs under the Vulkan validation layer, with its synchronisation checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// The usual choice.
    Validated,
    /// For tests of so many runs that the layer would take minutes.
    Unvalidated,
}

fn find_adapter(extra_flags: wgpu::InstanceFlags) -> wgpu::Adapter {
    validation::collect();
    let wanted = Engine::new().expect("the tests need a device").device_info().name().to_owned();
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL | extra_flags;
    let adapters = pollster::block_on(
        wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all()),
    );
    adapters
        .into_iter()
        .find(|adapter| adapter.get_info().name == wanted)
        .expect("the same adapter is found twice")
}

/// A new device with the adapter's limits and stable features, or with what `adjust` makes of them.
pub fn open_device(
    checks: Checks,
    adjust: impl FnOnce(&mut wgpu::DeviceDescriptor<'_>),
) -> (wgpu::Device, wgpu::Queue) {
    static VALIDATED: LazyLock<wgpu::Adapter> =
        LazyLock::new(|| find_adapter(wgpu::InstanceFlags::debugging()));
    static UNVALIDATED: LazyLock<wgpu::Adapter> =
        LazyLock::new(|| find_adapter(wgpu::InstanceFlags::empty()));
    // Opening is slow on a real GPU, and gains nothing from running beside another.
    static OPENING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
    let adapter = if checks == Checks::Validated { &*VALIDATED } else { &*UNVALIDATED };

    use wgpu::Features as F;
    let compute = F::IMMEDIATES
        | F::SHADER_F16
        | F::SHADER_F64
        | F::SHADER_INT64
        | F::SUBGROUP
        | F::SUBGROUP_BARRIER;
    let mut descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & compute,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    adjust(&mut descriptor);
    pollster::block_on(adapter.request_device(&descriptor)).expect("the adapter gives a device")
}

/// An engine on a device of its own. Dropping it fails the test if the validation layer has objected.
#[derive(Debug)]
pub struct TestEngine(Engine);

impl TestEngine {
    /// With default settings, validated.
    pub fn start() -> Self {
        Self::with(Engine::builder())
    }

    /// With these settings, validated.
    pub fn with(settings: EngineBuilder) -> Self {
        Self::on(open_device(Checks::Validated, |_| {}), settings)
    }

    /// With these settings, on a device from [`open_device`].
    pub fn on((device, queue): (wgpu::Device, wgpu::Queue), settings: EngineBuilder) -> Self {
        Self(settings.build_with_device(device, queue))
    }
}

impl Deref for TestEngine {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.0
    }
}

impl Drop for TestEngine {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            validation::assert_no_validation_errors();
        }
    }
}
