//! Runs frames that differ only in their data from one compiled program, with no translating or planning.

use gpureel::{Downloads, ExternalImage, ImageDesc, Input, Inputs, Program, Recording, wgpu};
use vello::low_level::{Command, ResourceId, ResourceProxy};

use crate::source::Recorded;
use crate::translate::{Device, Uploads};

/// All that a translation depends on. Which resource goes where follows from the shaders' order.
#[derive(PartialEq)]
struct Shape {
    target: ImageDesc,
    atlas: Option<ResourceId>,
    shaders_grids_and_sizes: Vec<u64>,
}

struct Compiled {
    program: Program,
    target: ExternalImage,
    atlas: Option<ExternalImage>,
    uploads: Vec<Input<u8>>,
}

/// What is kept of the last whole frame.
#[derive(Default)]
pub(crate) struct Steady {
    shape: Option<Shape>,
    compiled: Option<Compiled>,
}

impl Shape {
    /// `None` for a frame that writes to the atlas, which the next would not repeat.
    fn of(recorded: &Recorded, target: ImageDesc) -> Option<Self> {
        let size = |resource: &ResourceProxy| match *resource {
            ResourceProxy::Buffer(buffer) => buffer.size,
            ResourceProxy::BufferRange { offset, size, .. } => offset << 32 | size,
            ResourceProxy::Image(image) => u64::from(image.width) << 32 | u64::from(image.height),
        };
        let mut numbers = Vec::with_capacity(192);
        for command in &recorded.recording.commands {
            let (shader, (x, y, z), resources) = match command {
                Command::Dispatch(shader, grid, resources) => (shader, *grid, resources),
                Command::DispatchIndirect(shader, _, _, resources) => {
                    (shader, (0, 0, 0), resources)
                }
                Command::WriteImage(..) => return None,
                _ => continue,
            };
            numbers.extend([shader.0 as u64, x.into(), y.into(), z.into()]);
            numbers.extend(resources.iter().map(size));
        }
        Some(Self { target, atlas: recorded.atlas, shaders_grids_and_sizes: numbers })
    }
}

impl Steady {
    /// Submits a frame. Only a shape that comes twice in a row is compiled.
    pub(crate) fn submit(
        &mut self,
        device: &mut Device,
        mut recorded: Recorded,
        texture: &wgpu::Texture,
        desc: ImageDesc,
    ) -> gpureel::Result<Downloads> {
        let shape = Shape::of(&recorded, desc);
        if shape.is_none() || shape != self.shape {
            *self = Self { shape, compiled: None };
            let mut rec = Recording::new();
            let target = rec.external_image("target", desc);
            device.translate(recorded, &mut rec, target.image(), Uploads::Recorded)?;
            let inputs = device.atlases.inputs().with(target, texture);
            return device.engine.run_recording_with(&rec, &inputs);
        }

        let data = take_uploads(&mut recorded);
        let compiled = match &mut self.compiled {
            Some(compiled) => compiled,
            none => none.insert(compile(device, recorded, desc)?),
        };
        let mut inputs = Inputs::new().with(compiled.target, texture);
        for (&port, bytes) in compiled.uploads.iter().zip(&data) {
            inputs = inputs.with(port, bytes);
        }
        if let Some((port, (_, image))) = compiled.atlas.zip(device.atlases.newest()) {
            inputs = inputs.with(port, image);
        }
        compiled.program.run(&inputs)
    }
}

fn take_uploads(recorded: &mut Recorded) -> Vec<Vec<u8>> {
    let take = |command: &mut Command| match command {
        Command::Upload(_, bytes)
        | Command::UploadUniform(_, bytes)
        | Command::UploadImage(_, bytes) => Some(std::mem::take(bytes)),
        _ => None,
    };
    recorded.recording.commands.iter_mut().filter_map(take).collect()
}

fn compile(device: &mut Device, recorded: Recorded, desc: ImageDesc) -> gpureel::Result<Compiled> {
    let (mut rec, mut uploads) = (Recording::new(), Vec::new());
    let target = rec.external_image("target", desc);
    device.translate(recorded, &mut rec, target.image(), Uploads::Ports(&mut uploads))?;
    let atlas = device.atlases.newest().and_then(|(port, _)| port);
    Ok(Compiled { program: device.engine.compile(&rec)?, target, atlas, uploads })
}
