//! The image that holds a scene's images from frame to frame.

use gpureel::{Engine, ExternalImage, ImageProxy, Inputs, PersistentImage, Recording};
use vello::low_level::{self, ResourceId};

use crate::translate::describe;

/// Usually one. Vello grows its atlas by replacing it, and earlier scenes of the frame still need the
/// old one.
#[derive(Default)]
pub(crate) struct Atlases(Vec<Atlas>);

struct Atlas {
    id: ResourceId,
    image: PersistentImage,
    /// In the current frame's recording. Its scenes share it, since a written image can fill only one.
    port: Option<ExternalImage>,
}

impl Atlases {
    /// Creates the atlas that `proxy` stands for, unless it exists.
    pub(crate) fn provide(
        &mut self,
        engine: &Engine,
        proxy: low_level::ImageProxy,
    ) -> gpureel::Result<()> {
        if !self.0.iter().any(|atlas| atlas.id == proxy.id) {
            let image = engine.persistent_image(describe(proxy))?;
            self.0.push(Atlas { id: proxy.id, image, port: None });
        }
        Ok(())
    }

    /// The atlas with this id, if there is one, as an image of `rec`.
    pub(crate) fn find(&mut self, rec: &mut Recording, id: ResourceId) -> Option<ImageProxy> {
        let Atlas { image, port, .. } = self.0.iter_mut().find(|atlas| atlas.id == id)?;
        // The ports of a recording need distinct names.
        let declare = || rec.external_image(&format!("vello.atlas.{}", id.0), image.desc());
        Some(port.get_or_insert_with(declare).image())
    }

    pub(crate) fn inputs(&self) -> Inputs<'_> {
        let ports = self.0.iter().filter_map(|atlas| Some((atlas.port?, &atlas.image)));
        ports.fold(Inputs::new(), |inputs, (port, image)| inputs.with(port, image))
    }

    /// The newest, with its port if the current frame binds it.
    pub(crate) fn newest(&self) -> Option<(Option<ExternalImage>, &PersistentImage)> {
        self.0.last().map(|atlas| (atlas.port, &atlas.image))
    }

    /// Keeps only the newest.
    pub(crate) fn end_frame(&mut self) {
        self.0.drain(..self.0.len().saturating_sub(1));
        self.0.iter_mut().for_each(|atlas| atlas.port = None);
    }
}
