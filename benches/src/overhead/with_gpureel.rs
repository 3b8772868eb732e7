//! The workload in gpureel: recorded anew for each run, or compiled once.

use gpureel::{Download, Downloads, Engine, Input, Inputs, Program, Recording, Shader};

use super::Contender;
use super::workload::{THREADS, Workload};
use crate::Result;

pub struct WithGpureel {
    engine: Engine,
    workload: Workload,
    shaders: Vec<Shader>,
    compiled: Option<(Program, Input<u32>)>,
    tickets: Vec<Download<u32>>,
    downloads: Option<Downloads>,
}

impl WithGpureel {
    pub fn recording(workload: Workload) -> Result<Self> {
        let (engine, shaders) = (Engine::new()?, workload.shaders()?);
        Ok(Self { engine, workload, shaders, compiled: None, tickets: Vec::new(), downloads: None })
    }

    /// Only for a workload with no inline values, which a program would fix.
    pub fn program(workload: Workload) -> Result<Self> {
        let mut this = Self::recording(workload)?;
        let mut rec = Recording::new();
        let seeds = rec.input("seeds", workload.chains * THREADS);
        this.tickets = workload.record(&mut rec, &this.shaders, seeds.buffer(), 0);
        this.compiled = Some((this.engine.compile(&rec)?, seeds));
        Ok(this)
    }
}

impl Contender for WithGpureel {
    fn submit(&mut self, seeds: &[u32], run: u32) -> Result {
        self.downloads = Some(match &self.compiled {
            Some((program, port)) => program.run(&Inputs::new().with(*port, seeds))?,
            None => {
                let mut rec = Recording::new();
                let seeds = rec.upload(seeds);
                self.tickets = self.workload.record(&mut rec, &self.shaders, seeds, run);
                self.engine.run_recording(&rec)?
            }
        });
        Ok(())
    }

    fn read(&mut self, results: &mut [u32]) -> Result {
        let downloads = self.downloads.take().ok_or("nothing was submitted")?;
        for (&ticket, results) in self.tickets.iter().zip(results.chunks_mut(THREADS)) {
            downloads.read_into(ticket, results)?;
        }
        Ok(())
    }

    fn passes_per_run(&self) -> Option<f64> {
        let statistics = self.engine.statistics();
        Some(statistics.passes as f64 / statistics.runs as f64)
    }
}
