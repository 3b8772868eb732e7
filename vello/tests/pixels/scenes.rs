//! Scenes of [`SIZE`](crate::rig::SIZE), each for one part of Vello.

use std::f64::consts::TAU;

use gpureel_vello::vello::Scene;
use gpureel_vello::vello::kurbo::{
    Affine, BezPath, Cap, Circle, Ellipse, Join, Point, Rect, RoundedRect, Shape, Stroke, Vec2,
};
use gpureel_vello::vello::peniko::{
    BlendMode, BrushRef, Color, Compose, Extend, Fill, Gradient, ImageAlphaType, ImageBrush,
    ImageData, ImageFormat, ImageQuality, Mix,
};

const HERE: Affine = Affine::IDENTITY;
const EXTENDS: [Extend; 3] = [Extend::Pad, Extend::Repeat, Extend::Reflect];

fn colour(index: usize) -> Color {
    let [r, g, b] = [97, 57, 151].map(|step| ((index + 1) * step) as u8);
    Color::from_rgba8(r, g, b, 210)
}

fn fill<'a>(scene: &mut Scene, at: Affine, brush: impl Into<BrushRef<'a>>, shape: &impl Shape) {
    scene.fill(Fill::NonZero, at, brush, None, shape);
}

fn polygon(mut points: impl Iterator<Item = Point>) -> BezPath {
    let mut path = BezPath::new();
    path.move_to(points.next().unwrap());
    points.for_each(|point| path.line_to(point));
    path.close_path();
    path
}

fn star(centre: (f64, f64), radius: f64) -> BezPath {
    let corner = |i| Point::from(centre) + Vec2::from_angle(f64::from(i) * 0.4 * TAU) * radius;
    polygon((0..5).map(corner))
}

/// One of a grid of cells, `columns` wide, a little turned so that no edge is on a pixel's.
fn cell(index: usize, columns: usize, [width, height]: [f64; 2]) -> Affine {
    let [column, row] = [index % columns, index / columns].map(|n| n as f64);
    Affine::translate((column * width + 2.0, row * height + 0.5)) * Affine::rotate(0.04)
}

pub fn fills() -> Scene {
    let mut scene = Scene::new();
    scene.fill(Fill::NonZero, HERE, colour(0), None, &star((30.0, 30.0), 28.0));
    scene.fill(Fill::EvenOdd, HERE, colour(1), None, &star((85.0, 35.0), 33.0));
    fill(&mut scene, HERE, colour(2), &Ellipse::new((60.0, 65.0), (70.0, 14.0), 0.2));
    fill(&mut scene, Affine::skew(0.3, 0.0), colour(3), &RoundedRect::new(-20., 50., 20., 99., 9.));
    scene
}

/// `count` small circles.
pub fn dots(count: usize) -> Scene {
    let mut scene = Scene::new();
    for i in 0..count {
        let centre = ((i * 37 % 120) as f64, (i * 23 % 88) as f64);
        fill(&mut scene, HERE, colour(i), &Circle::new(centre, 4.3));
    }
    scene
}

pub fn strokes() -> Scene {
    let mut scene = Scene::new();
    let path = BezPath::from_svg("M6 34 L16 6 L24 30 C40 44 20 10 34 8").unwrap();
    let styles = [(Join::Bevel, Cap::Butt), (Join::Miter, Cap::Square), (Join::Round, Cap::Round)];
    for (i, (join, cap)) in styles.into_iter().enumerate() {
        let style = Stroke::new(5.0).with_join(join).with_caps(cap);
        scene.stroke(&style, cell(i, 3, [39.0, 43.0]), colour(i), None, &path);
        let dashed = style.with_dashes(1.0, [9.0, 7.0]);
        scene.stroke(&dashed, cell(i + 3, 3, [39.0, 43.0]), colour(i + 3), None, &path);
    }
    scene.stroke(&Stroke::new(0.4), HERE, Color::BLACK, None, &Circle::new((60.0, 44.0), 41.0));
    scene
}

pub fn gradients() -> Scene {
    let mut scene = Scene::new();
    let kinds = [
        Gradient::new_linear((8.0, 4.0), (20.0, 12.0)),
        Gradient::new_radial((18.0, 10.0), 9.0),
        Gradient::new_two_point_radial((14.0, 9.0), 2.0, (18.0, 10.0), 10.0),
        Gradient::new_sweep((18.0, 10.0), 0.5, 2.5),
    ];
    // lavapipe would compile Vello's largest shader again if the ramps were not a power of two.
    for i in 0..16 {
        let stops = [colour(i), colour(i + 5), colour(2 * i + 1)];
        let brush = kinds[i / 4].clone().with_stops(stops).with_extend(EXTENDS[i % 3]);
        fill(&mut scene, cell(i, 4, [29.5, 21.5]), &brush, &Rect::new(0.0, 0.0, 27.0, 19.0));
    }
    scene
}

/// An opaque pattern that no other `seed` has.
pub fn image(width: u32, height: u32, seed: u8) -> ImageData {
    let texel = |x: u32, y: u32| [(255 * x / width) as u8, (255 * y / height) as u8, seed, 255];
    let data: Vec<u8> =
        (0..height).flat_map(|y| (0..width).flat_map(move |x| texel(x, y))).collect();
    let (format, alpha_type) = (ImageFormat::Rgba8, ImageAlphaType::Alpha);
    ImageData { data: data.into(), format, alpha_type, width, height }
}

pub fn images() -> Scene {
    let mut scene = Scene::new();
    let bgra = ImageData { format: ImageFormat::Bgra8, ..image(5, 9, 200) };
    let sources = [image(7, 5, 30), bgra, image(65, 3, 120)];
    let qualities = [ImageQuality::Low, ImageQuality::Medium, ImageQuality::High];
    for i in 0..9 {
        let brush = ImageBrush::new(sources[(i + i / 3) % 3].clone())
            .with_quality(qualities[i / 3])
            .with_extend(EXTENDS[i % 3])
            .with_alpha(1.0 - 0.05 * i as f32);
        let (at, zoom) = (cell(i, 3, [39.0, 29.0]), Affine::scale(2.3));
        scene.fill(Fill::NonZero, at, &brush, Some(zoom), &Rect::new(0.0, 0.0, 36.0, 26.0));
    }
    scene
}

/// Each image whole, shrunk to 38 pixels, side by side from the left.
pub fn gallery(images: &[&ImageData]) -> Scene {
    let mut scene = Scene::new();
    for (i, &image) in images.iter().enumerate() {
        let shrink = Affine::scale(38.0 / f64::from(image.width));
        scene.draw_image(image, Affine::translate((40.0 * i as f64, 0.0)) * shrink);
    }
    scene
}

/// `count` clips, two deep where there are several.
pub fn clips(count: usize) -> Scene {
    let mut scene = Scene::new();
    scene.push_clip_layer(Fill::NonZero, HERE, &star((60.0, 44.0), 60.0));
    scene.append(&fills(), None);
    for i in 1..count {
        let at = cell(i, 20, [6.0, 5.8]);
        scene.push_clip_layer(Fill::NonZero, at, &Circle::new((2.0, 2.0), 2.7));
        fill(&mut scene, at, colour(i), &Rect::new(-9.0, -9.0, 9.0, 9.0));
        scene.pop_layer();
    }
    scene.pop_layer();
    scene
}

pub fn blends() -> Scene {
    use Compose as C;
    use Mix as M;
    #[rustfmt::skip]
    let mixes = [
        M::Normal, M::Multiply, M::Screen, M::Overlay, M::Darken, M::Lighten, M::ColorDodge,
        M::ColorBurn, M::HardLight, M::SoftLight, M::Difference, M::Exclusion, M::Hue, M::Saturation,
        M::Color, M::Luminosity,
    ];
    let composes = [C::DestOver, C::SrcAtop, C::DestAtop, C::Plus];
    let modes = mixes.map(BlendMode::from).into_iter().chain(composes.map(BlendMode::from));
    let mut scene = Scene::new();
    for (i, mode) in modes.enumerate() {
        let at = cell(i, 5, [23.5, 21.5]);
        fill(&mut scene, at, colour(i), &Rect::new(0.0, 0.0, 15.0, 15.0));
        scene.push_layer(Fill::NonZero, mode, 0.9, at, &Rect::new(2.0, 2.0, 21.0, 20.0));
        fill(&mut scene, at, colour(i + 7), &Circle::new((13.0, 12.0), 9.0));
        scene.pop_layer();
    }
    scene
}

/// Layers past the fourth leave the shader's registers for a buffer.
pub fn deep_blends() -> Scene {
    let mut scene = Scene::new();
    for depth in 0..10 {
        let mix = [Mix::Multiply, Mix::Screen, Mix::Normal][depth % 3];
        let radius = 52.0 - 3.0 * depth as f64;
        scene.push_layer(Fill::NonZero, mix, 0.9, HERE, &Circle::new((60.0, 44.0), radius));
        fill(&mut scene, HERE, colour(depth), &star((40.0 + 4.0 * depth as f64, 44.0), radius));
    }
    (0..10).for_each(|_| scene.pop_layer());
    scene
}

/// Past 262,144 path tags Vello scans them in three levels. Most lie out of sight, but every offset of
/// the shapes after them depends on their sum.
pub fn many_tags() -> Scene {
    let mut scene = strokes();
    let zigzag = polygon((0..1000).map(|i| Point::new(f64::from(i) * 0.01, f64::from(i % 2))));
    for i in 0..270 {
        fill(&mut scene, Affine::translate((f64::from(i), -50.0)), Color::BLACK, &zigzag);
    }
    scene.append(&fills(), None);
    scene
}

/// Each layer past the fourth takes 256 of 2^20 words in each of the 48 tiles.
pub fn overflowing() -> Scene {
    let mut scene = Scene::new();
    for depth in 0..100 {
        scene.push_layer(Fill::NonZero, Mix::Multiply, 0.9, HERE, &Rect::new(0., 0., 120., 88.));
        fill(&mut scene, HERE, colour(depth), &Rect::new(1.0, 1.0, 119.0, 87.0));
    }
    (0..100).for_each(|_| scene.pop_layer());
    scene
}
