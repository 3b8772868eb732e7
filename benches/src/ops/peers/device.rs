//! The device that lampshade opens for itself, through its own version of wgpu.

use bytemuck::Pod;
use lampshade::Context;
use lampshade_wgpu::util::{BufferInitDescriptor, DeviceExt};
use lampshade_wgpu::{self as wgpu, Buffer, BufferUsages, CommandEncoder};

use crate::Result;
use crate::measure::seconds;
use crate::ops::rig::Rig;

const USAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

pub struct Peer<'a> {
    /// It has the adapter's limits, and the features of lampshade's fast paths.
    pub context: Context,
    rig: &'a Rig,
}

impl<'a> Peer<'a> {
    pub fn open(rig: &'a Rig) -> Result<Self> {
        let context = pollster::block_on(Context::init())?;
        let (theirs, ours) = (&context.adapter_info.name, rig.engine.device_info().name());
        if theirs != ours {
            return Err(format!("lampshade chose `{theirs}`, and gpureel is on `{ours}`").into());
        }
        Ok(Self { context, rig })
    }

    pub fn resident<T: Pod>(&self, values: &[T]) -> Buffer {
        let contents = bytemuck::cast_slice(values);
        let descriptor = BufferInitDescriptor { label: None, contents, usage: USAGE };
        self.context.device.create_buffer_init(&descriptor)
    }

    pub fn words(&self, len: usize) -> Buffer {
        self.buffer(4 * len as u64, USAGE)
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.context.device.create_buffer(&descriptor)
    }

    pub fn read(&self, buffer: &Buffer) -> Result<Vec<u32>> {
        let readback = self.buffer(buffer.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        self.copy(buffer, &readback)?;
        // A map that fails leaves nothing mapped, which is reported below.
        readback.map_async(wgpu::MapMode::Read, .., drop);
        self.wait()?;
        Ok(bytemuck::pod_collect_to_vec(&readback.get_mapped_range(..)?))
    }

    pub fn copy(&self, from: &Buffer, to: &Buffer) -> Result {
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(from, 0, to, 0, None);
        self.context.queue.submit([encoder.finish()]);
        self.wait()
    }

    /// As [`Rig::time`].
    pub fn time(
        &self,
        mut record: impl FnMut(&mut CommandEncoder) -> std::result::Result<(), lampshade::Error>,
    ) -> Result<f64> {
        self.rig.per_repeat(|| {
            self.sample(|encoder| Ok((0..self.rig.repeats()).try_for_each(|_| record(encoder))?))
        })
    }

    /// The seconds from the submit to its end. Encoding is left out, though our own times hold it.
    pub fn sample(&self, record: impl FnOnce(&mut CommandEncoder) -> Result) -> Result<f64> {
        let mut encoder = self.encoder();
        record(&mut encoder)?;
        let commands = encoder.finish();
        let run = || {
            self.context.queue.submit([commands]);
            self.wait()
        };
        Ok(seconds(run)?.1)
    }

    fn encoder(&self) -> CommandEncoder {
        self.context.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    }

    fn wait(&self) -> Result {
        self.context.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }
}
