//! Vello's commands, one by one, as gpureel's.

use gpureel::{
    Binding, BufProxy, Engine, Format, Grid, ImageDesc, ImageProxy, ImageRect, Input, Recording,
};
use vello::low_level::{
    self, BufferProxy, Command, ImageFormat, ResourceId, ResourceProxy, ShaderId,
};

use crate::BumpAllocators;
use crate::atlas::Atlases;
use crate::shaders::Shaders;
use crate::source::Recorded;

/// Vello's ids are new in every frame, and a frame has about 25, so a list beats a hash table.
type Table<T> = Vec<(ResourceId, T)>;

/// What Vello's commands run with.
pub(crate) struct Device {
    pub(crate) engine: Engine,
    pub(crate) shaders: Shaders,
    pub(crate) atlases: Atlases,
}

/// Where the data of a frame's uploads comes from, apart from the atlas's.
pub(crate) enum Uploads<'a> {
    Recorded,
    /// Each run supplies it, to the ports that are added here in order.
    Ports(&'a mut Vec<Input<u8>>),
}

struct Translator<'a> {
    rec: &'a mut Recording,
    device: &'a mut Device,
    buffers: Table<BufProxy<u8>>,
    images: Table<ImageProxy>,
}

impl Device {
    /// Appends `recorded` to `rec`, and gives the counters of Vello's allocations.
    pub(crate) fn translate(
        &mut self,
        recorded: Recorded,
        rec: &mut Recording,
        target: ImageProxy,
        mut uploads: Uploads<'_>,
    ) -> gpureel::Result<BufProxy<BumpAllocators>> {
        let (buffers, images) = (Vec::with_capacity(32), vec![(recorded.target.id, target)]);
        let mut translator = Translator { rec, device: self, buffers, images };
        for command in recorded.recording.commands {
            translator.command(command, &mut uploads)?;
        }
        Ok(translator.exact(recorded.counters).cast())
    }
}

pub(crate) fn describe(proxy: low_level::ImageProxy) -> ImageDesc {
    let format = match proxy.format {
        ImageFormat::Rgba8 => Format::Rgba8Unorm,
        ImageFormat::Bgra8 => Format::Bgra8Unorm,
    };
    ImageDesc::new(format, [proxy.width, proxy.height])
}

/// Rounds up by an eighth at most, as the engine's pool does anyway. A scene that changes a little
/// then binds the same ranges, and finds its bind groups again. No shader of Vello's asks for a length.
fn padded(size_bytes: u64) -> u64 {
    size_bytes.next_multiple_of((size_bytes.next_power_of_two() / 16).max(256))
}

fn find<T: Copy>(table: &Table<T>, id: ResourceId) -> Option<T> {
    table.iter().find(|(known, _)| *known == id).map(|&(_, found)| found)
}

impl Translator<'_> {
    fn command(&mut self, command: Command, uploads: &mut Uploads<'_>) -> gpureel::Result<()> {
        match command {
            Command::Upload(proxy, bytes) | Command::UploadUniform(proxy, bytes) => match uploads {
                Uploads::Recorded => {
                    let to = self.exact(proxy);
                    self.rec.write(to, bytes);
                }
                Uploads::Ports(ports) => {
                    let port = self.rec.input(proxy.name, proxy.size);
                    self.buffers.push((proxy.id, port.buffer()));
                    ports.push(port);
                }
            },
            Command::UploadImage(proxy, bytes) => {
                let image = self.rec.scratch_image(describe(proxy));
                self.images.push((proxy.id, image));
                match uploads {
                    Uploads::Recorded => self.rec.write_image(image, bytes),
                    Uploads::Ports(ports) => {
                        let size_bytes = ImageRect::from(image).size_bytes();
                        let port = self.rec.input("vello.ramps", size_bytes);
                        self.rec.copy_to_image(port.buffer(), image);
                        ports.push(port);
                    }
                }
            }
            // Only the atlas is written in part, and it takes no memory until then.
            Command::WriteImage(proxy, origin, image) => {
                self.device.atlases.provide(&self.device.engine, proxy)?;
                let to = self.image(proxy).rect(origin, [image.width, image.height]);
                self.rec.write_image(to, image.data.data());
            }
            Command::Clear(proxy, offset, size) => {
                let rest = self.buffer(proxy).slice(offset as usize..);
                self.rec.clear(size.map_or(rest, |size| rest.slice(..size as usize)));
            }
            Command::Dispatch(shader, (x, y, z), resources) => {
                self.dispatch(shader, Grid::groups([x, y, z]), &resources)?;
            }
            Command::DispatchIndirect(shader, counts, offset, resources) => {
                let counts = self.buffer(counts).slice(offset as usize..).cast().slice(..3);
                self.dispatch(shader, Grid::indirect(counts), &resources)?;
            }
            // The engine takes lifetimes from uses. Vello's own would not do: it frees one buffer
            // before its last use.
            Command::FreeBuffer(_) | Command::FreeImage(_) => {}
            _ => unreachable!("Vello downloads and draws only when asked to"),
        }
        Ok(())
    }

    fn dispatch(
        &mut self,
        shader: ShaderId,
        grid: Grid,
        resources: &[ResourceProxy],
    ) -> gpureel::Result<()> {
        let bind = |resource: &ResourceProxy| match *resource {
            ResourceProxy::Buffer(proxy) => Binding::from(self.buffer(proxy)),
            ResourceProxy::BufferRange { proxy, offset, size } => {
                self.buffer(proxy).slice(offset as usize..(offset + size) as usize).into()
            }
            ResourceProxy::Image(proxy) => self.image(proxy).into(),
        };
        let bindings: Vec<_> = resources.iter().map(bind).collect();
        self.rec.dispatch(self.device.shaders.get(shader)?, grid, bindings);
        Ok(())
    }

    /// Scratch, because Vello's own pool does not clear either, and it would be 165 MiB a frame.
    fn buffer(&mut self, proxy: BufferProxy) -> BufProxy<u8> {
        find(&self.buffers, proxy.id).unwrap_or_else(|| {
            let buffer = self.rec.label(proxy.name).scratch(padded(proxy.size));
            self.buffers.push((proxy.id, buffer));
            buffer
        })
    }

    fn exact(&mut self, proxy: BufferProxy) -> BufProxy<u8> {
        self.buffer(proxy).slice(..proxy.size as usize)
    }

    /// An image that nothing has written is bound only to fill its slot, so one texel serves.
    fn image(&mut self, proxy: low_level::ImageProxy) -> ImageProxy {
        let known =
            find(&self.images, proxy.id).or_else(|| self.device.atlases.find(self.rec, proxy.id));
        known.unwrap_or_else(|| {
            let texel = describe(low_level::ImageProxy { width: 1, height: 1, ..proxy });
            let image = self.rec.label("vello.unread").scratch_image(texel);
            self.images.push((proxy.id, image));
            image
        })
    }
}
