//! Whether the images and samplers that are bound suit their variables.

use gpureel_recording::{
    Argument, Dimension, ErrorKind, ImageClass, ImageRange, ImageType, SamplerParts, SamplerType,
    Space, TexelAccess, TexelKind, Value, ViewDimension,
};

use super::bindings::Site;
use super::images::{describe_view, unsupported};
use super::{Checker, Outcome};

impl Site<'_> {
    #[cold]
    fn refuse_format(&self, view: &ImageRange, expected: impl ToString) -> Outcome {
        self.refuse(|shader, variable, image| ErrorKind::FormatMismatch {
            image,
            given: view.texel_format(),
            user: format!("`{variable}` of shader `{shader}`"),
            expected: expected.to_string(),
        })
    }

    fn image(&self) -> String {
        self.bound.map(|image| image.describe()).unwrap_or_default()
    }
}

impl Checker<'_> {
    pub(super) fn image_binding(
        &self,
        site: &Site<'_>,
        view: &ImageRange,
        earlier: &[Argument],
        grid_is_empty: bool,
    ) -> Outcome {
        let Space::Image(ImageType { dimension, class }) = site.variable.space else {
            return site.refuse_kind("an image");
        };
        let is_multisampled = match class {
            ImageClass::Sampled { kind, is_multisampled, .. } => {
                check_kind(site, view, kind)?;
                is_multisampled
            }
            ImageClass::Storage { format, access } => {
                if view.texel_format() != format {
                    let given = view.texel_format();
                    let can_store = self.capabilities.format(given).stores[access as usize];
                    let hint = if can_store { "" } else { "; draw to it instead" };
                    let hint = if site.variable.space.writes() { hint } else { "" };
                    return site.refuse_format(view, format!("{format}{hint}"));
                }
                self.check_storage(site, view, access)?;
                false
            }
        };
        if view.is_empty() {
            return match grid_is_empty {
                true => Ok(()),
                false => site.refuse(|shader, variable, bound| ErrorKind::EmptyBinding {
                    shader,
                    variable,
                    bound,
                }),
            };
        }
        if is_multisampled != (view.image.samples > 1) {
            let expected = if is_multisampled { "a multisampled image" } else { "one sample" };
            return site.mismatch(describe_view(view), expected);
        }
        if !has_dimension(view, dimension) {
            return site.mismatch(describe_view(view), dimension);
        }
        self.check_image_overlaps(site, view, earlier)
    }

    fn check_storage(&self, site: &Site<'_>, view: &ImageRange, access: TexelAccess) -> Outcome {
        if view.mips.count > 1 {
            return site.mismatch(describe_view(view), "one mip level");
        }
        // A device judges by the image's own format, whatever a view makes of it.
        let format = view.image.format;
        if self.capabilities.format(format).stores[access as usize] {
            return Ok(());
        }
        let access = ["read", "write", "read_write", "atomic"][access as usize];
        let cast = if view.format == format { "" } else { ", even through a cast" };
        unsupported(site.image(), format, format!("bind as `{access}` storage{cast}"))
    }

    fn check_image_overlaps(
        &self,
        site: &Site<'_>,
        view: &ImageRange,
        earlier: &[Argument],
    ) -> Outcome {
        for argument in earlier {
            let Value::Image(index) = argument.value else { continue };
            if view.overlaps(&self.contents.images[index as usize]) {
                site.check_sharing(argument)?;
            }
        }
        Ok(())
    }

    pub(super) fn sampler_binding(
        &self,
        site: &Site<'_>,
        sampler: &SamplerParts,
        arguments: &[Argument],
    ) -> Outcome {
        let Space::Sampler(ty) = site.variable.space else { return site.refuse_kind("a sampler") };
        if let Some(problem) = sampler.problem() {
            let image = format!("the sampler for `{}`", site.variable.name);
            return Err(Box::new(ErrorKind::InvalidImage { image, problem }));
        }
        match (ty, sampler.compare) {
            (SamplerType::Comparison, Some(_)) => Ok(()),
            (SamplerType::Comparison, None) => {
                site.mismatch("one that does not", "a sampler that compares")
            }
            (_, Some(_)) => site.mismatch("one that does", "a sampler that does not compare"),
            (_, None) if !sampler.mixes() => Ok(()),
            (SamplerType::NonFiltering, None) => site
                .mismatch("a linear one", "a nearest sampler, since it samples depths or integers"),
            (SamplerType::Filtering, None) => self.check_filtered(site, arguments),
        }
    }

    /// Every image that a mixing sampler samples must allow that.
    fn check_filtered(&self, site: &Site<'_>, arguments: &[Argument]) -> Outcome {
        let samplings = site.shader.kernel().samplings();
        for argument in arguments {
            let Value::Image(index) = argument.value else { continue };
            let variable = &site.shader.variables()[argument.variable as usize];
            let is_sampled =
                variable.slot.zip(site.variable.slot).is_some_and(|pair| samplings.contains(&pair));
            let view = &self.contents.images[index as usize];
            let format = view.texel_format();
            // Any other kind of format is the image's own mistake.
            let is_read_as_float = matches!(format.kind(), TexelKind::Float | TexelKind::Depth);
            if variable.used
                && is_sampled
                && is_read_as_float
                && !self.capabilities.format(format).filters
            {
                let (_, image) = self.declared(view.id, "image")?;
                return unsupported(image.describe(), format, "sample with a linear filter");
            }
        }
        Ok(())
    }
}

fn check_kind(site: &Site<'_>, view: &ImageRange, wanted: TexelKind) -> Outcome {
    use TexelKind::{Depth, DepthStencil, Float, Sint, Stencil, Uint};
    match (wanted, view.texel_format().kind()) {
        (Float, Float | Depth) | (Uint, Uint | Stencil) | (Sint, Sint) | (Depth, Depth) => Ok(()),
        (_, DepthStencil) => site.refuse_format(view, "its `depth()` or its `stencil()`"),
        (Uint, _) => site.refuse_format(view, "a format of unsigned integers"),
        (Sint, _) => site.refuse_format(view, "a format of signed integers"),
        (Depth, _) => site.refuse_format(view, "a depth format"),
        _ => site.refuse_format(view, "a format of floats"),
    }
}

fn has_dimension(view: &ImageRange, wanted: ViewDimension) -> bool {
    let ([width, height, _], layers) = (view.image.size, view.layers.count);
    // On Vulkan, wgpu prepares only such an image for cubes.
    let holds_cubes = width == height && view.image.layers.is_multiple_of(6);
    match (wanted, view.image.dimension) {
        (ViewDimension::D1, Dimension::D1)
        | (ViewDimension::D2Array, Dimension::D2)
        | (ViewDimension::D3, Dimension::D3) => true,
        (ViewDimension::D2, Dimension::D2) => layers == 1,
        (ViewDimension::Cube, Dimension::D2) => holds_cubes && layers == 6,
        (ViewDimension::CubeArray, Dimension::D2) => holds_cubes && layers.is_multiple_of(6),
        _ => false,
    }
}
