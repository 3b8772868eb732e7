//! Opening a device and an engine for one test.

use std::ops::Deref;
use std::sync::{LazyLock, Mutex, PoisonError};

use gpureel::{Backend, Engine, EngineBuilder, wgpu};

use crate::validation;

/// Whether a device runs under the Vulkan validation layer, with its synchronisation checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// The usual choice.
    Validated,
    /// For tests of so many runs that the layer would take minutes.
    Unvalidated,
}

/// An engine that opens its own device of `backend`, and so cannot have fallen back on another.
pub fn build_on(backend: Backend, settings: EngineBuilder) -> Engine {
    let engine = settings.backend(backend).build().expect("the tests need a device");
    assert_eq!(engine.device_info().backend(), backend);
    engine
}

/// The one that `GPUREEL_TEST_BACKEND` names, or else the CPU's.
pub fn chosen_backend() -> Backend {
    let name = std::env::var("GPUREEL_TEST_BACKEND").unwrap_or_else(|_| "cpu".to_owned());
    Backend::named(&name).expect("GPUREEL_TEST_BACKEND names a backend")
}

/// What `Engine::new` gives where there is an adapter: not validated, with all the useful features.
pub fn own_gpu() -> Engine {
    build_on(Backend::Wgpu, Engine::builder())
}

fn find_adapter(extra_flags: wgpu::InstanceFlags) -> wgpu::Adapter {
    validation::collect();
    let wanted = own_gpu().device_info().name().to_owned();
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
    // Debian 12's layer keeps all devices' labels in one table, and erases from it without its lock:
    // https://github.com/KhronosGroup/Vulkan-ValidationLayers/issues/5172
    static VALIDATED: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
        find_adapter(wgpu::InstanceFlags::debugging() | wgpu::InstanceFlags::DISCARD_HAL_LABELS)
    });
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
        let engine = settings.build_with_device(device, queue);
        assert_eq!(engine.device_info().backend(), Backend::Wgpu);
        Self(engine)
    }

    /// On the CPU backend, with default settings.
    pub fn cpu() -> Self {
        Self::cpu_with(Engine::builder())
    }

    /// On the CPU backend, with these settings.
    pub fn cpu_with(settings: EngineBuilder) -> Self {
        Self(build_on(Backend::Cpu, settings))
    }

    /// On CUDA, with default settings.
    pub fn cuda() -> Self {
        Self::cuda_with(Engine::builder())
    }

    /// On CUDA, with these settings.
    pub fn cuda_with(settings: EngineBuilder) -> Self {
        Self(build_on(Backend::Cuda, settings))
    }

    /// On the [chosen backend](chosen_backend), which must be one whose shaders gpureel compiles itself.
    pub fn own() -> Self {
        let backend = chosen_backend();
        assert_ne!(backend, Backend::Wgpu, "this test compares wgpu with GPUREEL_TEST_BACKEND");
        Self(build_on(backend, Engine::builder()))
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
