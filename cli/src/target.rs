//! The options that say where a recording runs, and what it may do there.

use std::time::Duration;

use clap::Args;
use gpureel::{Backend, Engine, EngineBuilder, JobArguments};

use crate::console;
use crate::options::{Planning, seconds};
use crate::place::Place;

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct Target {
    /// What runs the recording, such as cpu, cuda or wgpu:llvmpipe [default: the first of `gpureel
    /// devices`]
    #[arg(long, env = "GPUREEL_BACKEND", hide_env_values = true, value_name = "BACKEND[:DEVICE]")]
    #[arg(value_delimiter = ',', value_parser = place_or_unset)]
    backend: Vec<Place>,
    /// An index or id from `gpureel devices`, or part of a device's name [env: GPUREEL_DEVICE]
    #[arg(long)]
    device: Vec<String>,
    /// Let an f32 matmul on CUDA round its factors to TF32, which is faster
    #[arg(long)]
    allow_tf32: bool,
    #[command(flatten)]
    pub safeguards: Safeguards,
}

impl Target {
    /// Every place that is named, or else the default one.
    pub fn places(&self) -> gpureel::Result<Vec<Place>> {
        let mut backends = unique(&self.backend);
        backends.retain(|place| *place != Place::default());
        let places = match (backends.as_slice(), self.device.as_slice()) {
            ([], []) => vec![Place::default()],
            (_, []) => backends,
            ([] | [Place { device: None, .. }], devices) => {
                let backend = backends.first().and_then(|place| place.backend);
                let place = |device| Place { backend, device: Some(device) };
                unique(devices).into_iter().map(place).collect()
            }
            (_, [device, ..]) => {
                return Err(usage(format!(
                    "`--device` goes with one plain backend; give each backend its device, as in \
                     `--backend wgpu:{device}`"
                )));
            }
        };
        Ok(places)
    }

    /// The one place of any subcommand but `test`.
    pub fn place(&self) -> gpureel::Result<Place> {
        let [place] = <[Place; 1]>::try_from(self.places()?).map_err(|places| {
            let names = Vec::from_iter(places.iter().map(Place::to_string)).join(", ");
            usage(format!(
                "only `gpureel test` takes several backends or devices; choose one of {names}"
            ))
        })?;
        Ok(place)
    }

    pub fn engine_at(&self, place: &Place, planning: &Planning) -> gpureel::Result<Engine> {
        let mut builder =
            Engine::builder().optimize(!planning.is_as_written()).allow_tf32(self.allow_tf32);
        if let Some(backend) = place.backend {
            builder = builder.backend(backend);
        }
        if let Some(selector) = &place.device {
            builder = builder.device(selector);
        }
        if let Some(deadline) = self.safeguards.deadline {
            builder = builder.deadline(deadline);
        }
        if let Some(budget) = planning.budget_bytes() {
            builder = builder.memory_budget(budget);
        }
        let engine = builder.build()?;
        let from_environment = std::env::var_os("GPUREEL_DEVICE").filter(|name| !name.is_empty());
        match engine.device_info().backend() {
            Backend::Cpu if *place == Place::default() && from_environment.is_none() => {
                console::note("no GPU was found, so this runs on the CPU backend");
            }
            // Dropping a device waits for its work, which would undo the deadline.
            Backend::Wgpu | Backend::Cuda if self.safeguards.deadline.is_some() => {
                std::mem::forget(engine.clone())
            }
            _ => {}
        }
        Ok(engine)
    }
}

/// What holds on any device, and so also for the checker.
#[derive(Args)]
pub struct Safeguards {
    /// Run the PTX kernels of a file. Nothing checks them, so trust the file as you would a program
    #[arg(long)]
    allow_ptx: bool,
    /// Fail a run that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub deadline: Option<Duration>,
}

impl Safeguards {
    /// What a file that is to run starts from.
    #[allow(unsafe_code, reason = "the user vouches for the file")]
    pub fn arguments(&self) -> JobArguments {
        match self.allow_ptx {
            // SAFETY: with the flag, the user takes on the conditions.
            true => unsafe { JobArguments::new().allow_ptx() },
            false => JobArguments::new(),
        }
    }

    /// For what only the CPU backend can do, whichever backend and device are chosen.
    pub fn cpu_engine(&self) -> gpureel::Result<Engine> {
        let builder = Engine::builder().backend(Backend::Cpu);
        self.deadline.into_iter().fold(builder, EngineBuilder::deadline).build()
    }
}

/// An empty `GPUREEL_BACKEND` counts as unset.
fn place_or_unset(text: &str) -> Result<Place, String> {
    if text.is_empty() { Ok(Place::default()) } else { text.parse() }
}

fn unique<T: Clone + PartialEq>(items: &[T]) -> Vec<T> {
    let firsts = items.iter().enumerate().filter(|(index, item)| !items[..*index].contains(item));
    firsts.map(|(_, item)| item.clone()).collect()
}

fn usage(message: String) -> gpureel::Error {
    gpureel::ErrorKind::InvalidFile { message }.into()
}
