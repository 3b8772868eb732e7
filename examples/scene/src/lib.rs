//! A city at dusk: culling on the GPU, indirect draws, a reflection, bloom and a tonemap.
//!
//! Start at [`Scene::record`], which is the whole frame. It is recorded anew each time and owns no
//! texture, view, bind group or pipeline, so a resize needs no code.

mod camera;
mod shaders;
#[cfg(feature = "window")]
pub mod window;

use gpureel::{
    Binding, BufProxy, Draw, Engine, Format, Grid, ImageDesc, ImageProxy, Inputs, Persistent,
    Recording, Result, Sampler,
};

use camera::Camera;
use shaders::Shaders;

/// `Building` in `common.wgsl`. Only shaders look inside.
type Building = [u32; 6];

/// Three boxes of five faces. The vertex shader makes a corner out of its index.
const FACES: u16 = 15;

/// What may change from frame to frame.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The time, which moves the camera, the clouds and the water.
    pub seconds: f32,
    /// Whether to draw only the buildings that are in view.
    pub cull: bool,
    /// The share of all light that spreads, from 0 to 1.
    pub bloom: f32,
}

impl Settings {
    /// The usual ones, at this time.
    pub fn at(seconds: f32) -> Self {
        Self { seconds, cull: true, bloom: 0.25 }
    }
}

/// What [`Scene::record`] gives back.
pub struct Frame<'a> {
    /// The scene's own inputs, to which the caller may add.
    pub inputs: Inputs<'a>,
    /// One number: how many buildings the camera's view draws.
    pub drawn: BufProxy<u32>,
}

/// All that outlasts a frame.
pub struct Scene {
    shaders: Shaders,
    indices: Vec<u16>,
    buildings: Persistent<Building>,
}

impl Scene {
    /// The lots along each side of a city that reaches the horizon.
    pub const FULL_SIDE: usize = 200;

    /// Builds a city of `side` by `side` lots, on the GPU.
    pub fn new(engine: &Engine, side: usize) -> Result<Self> {
        let shaders = Shaders::build()?;
        let indices = (0..FACES).flat_map(|face| [0, 1, 2, 2, 1, 3].map(|i| 4 * face + i));
        let buildings = engine.persistent(side * side)?;

        let mut rec = Recording::new();
        let port = rec.external("buildings", buildings.len());
        rec.dispatch(&shaders.found, Grid::threads(buildings.len()), port.buffer());
        engine.run_recording_with(&rec, &Inputs::new().with(port, &buildings))?;
        Ok(Self { shaders, indices: indices.collect(), buildings })
    }

    /// Records one frame into `target`, which should have an sRGB format.
    pub fn record(&self, rec: &mut Recording, target: ImageProxy, settings: Settings) -> Frame<'_> {
        let Self { shaders, .. } = self;
        let [width, height, _] = target.size();
        let full = ImageDesc::new(Format::Rgba16Float, [width, height]);
        let half = ImageDesc::new(Format::Rgba16Float, [width.div_ceil(2), height.div_ceil(2)]);
        let cover = || Draw::vertices(0..3);

        let port = rec.external("buildings", self.buildings.len());
        let buildings = port.buffer();
        let indices = rec.upload(&self.indices[..]);

        // Draws the buildings that `view` shows into `color`, and gives the depth and their count.
        let draw_city = |rec: &mut Recording, view: &Binding<'_>, color: ImageProxy| {
            let count = if settings.cull { 0 } else { buildings.len() as u32 };
            let arguments = rec.upload(&[indices.len() as u32, count, 0, 0, 0]);
            let mut visible = buildings;
            if settings.cull {
                visible = rec.scratch(buildings.len());
                let bindings = (view.clone(), buildings, visible, arguments);
                rec.label("cull").dispatch(&shaders.cull, Grid::threads(visible.len()), bindings);
            }
            // A new image holds zeros, which is black and, with depth reversed, the farthest.
            let [width, height, _] = color.size();
            let depth = ImageDesc::new(Format::Depth32Float, [width, height]);
            let depth = rec.image(depth.with_samples(color.desc().sample_count()));
            let draw = Draw::indexed_indirect(indices, arguments).vertex_buffer(visible);
            rec.label("buildings").draw(&shaders.buildings, [color, depth], draw, view.clone());
            (depth, arguments.slice(1..2))
        };
        let camera = Camera::at(settings.seconds);
        let [view, mirrored] = [camera, camera.mirrored()]
            .map(|camera| Binding::inline(camera.view(width as f32 / height as f32)));

        // What the river reflects.
        let reflection = rec.label("reflection").image(half);
        let (depth, _) = draw_city(rec, &mirrored, reflection);
        rec.label("reflected sky").draw(&shaders.sky, [reflection, depth], cover(), mirrored);

        // The view itself. Its clears, both draws and the resolve become one render pass.
        let samples = rec.label("samples").image(full.with_samples(4));
        let (depth, drawn) = draw_city(rec, &view, samples);
        let bindings = (view, reflection, Sampler::LINEAR);
        rec.label("backdrop").draw(&shaders.sky_and_ground, [samples, depth], cover(), bindings);
        let light = rec.label("light").scratch_image(full);
        rec.resolve(samples, light);

        // Bloom goes down the mip levels of one image, until a few rows are left, and up again.
        let levels = (height / 8).max(2).ilog2();
        let bloom = rec.label("bloom").scratch_image(half.with_mips(levels));
        for level in 0..levels {
            let larger = if level == 0 { light } else { bloom.mip(level - 1) };
            let (to, from) = ([bloom.mip(level)], (larger, Sampler::LINEAR));
            rec.label("bloom down").draw(&shaders.bloom_down, to, cover(), from);
        }
        for level in (1..levels).rev() {
            let (to, from) = ([bloom.mip(level - 1)], (bloom.mip(level), Sampler::LINEAR));
            rec.label("bloom up").draw(&shaders.bloom_up, to, cover(), from);
        }

        // Without the clear, the pass would load what the target held.
        rec.clear_image(target, [0.0; 4]);
        let bindings = (light, bloom.mip(0), Sampler::LINEAR, Binding::inline(settings.bloom));
        rec.label("tonemap").draw(&shaders.tonemap, [target], cover(), bindings);
        Frame { inputs: Inputs::new().with(port, &self.buildings), drawn }
    }
}
