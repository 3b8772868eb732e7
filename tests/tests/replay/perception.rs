//! Comparing images by how they look. No device is needed.

use bytemuck::{Pod, cast_slice};
use gpureel::internals::Mismatch;
use gpureel::{Job, JobArguments, Tolerance};

const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const GREY: [u8; 4] = [128, 128, 128, 255];

/// An image of a format and size, with any further keys.
struct Image(&'static str, [usize; 2], &'static str);

impl Image {
    fn rgba8(size: usize) -> Self {
        Self("rgba8unorm", [size, size], "")
    }

    fn paint<T>(&self, texel: impl Fn(usize, usize) -> T) -> Vec<T> {
        let [width, height] = self.1;
        (0..width * height).map(|index| texel(index % width, index / width)).collect()
    }

    fn compare<T: Pod>(
        &self,
        tolerance: Tolerance,
        actual: &[T],
        expected: &[T],
    ) -> Option<Mismatch> {
        let Self(format, size, keys) = self;
        let text = format!(
            "format = 1\ncommands = [{{ op = 'download', image = 'x' }}]\n\
             images.x = {{ format = '{format}', size = {size:?}{keys} }}"
        );
        let job = Job::parse(&text, "job.toml").unwrap().record(&JobArguments::new()).unwrap();
        tolerance
            .compare(&job.outputs()[0].layout(), cast_slice(actual), cast_slice(expected))
            .unwrap()
    }

    /// At the bound that the manual suggests.
    fn judge<T: Pod>(
        &self,
        actual: impl Fn(usize, usize) -> T,
        expected: impl Fn(usize, usize) -> T,
    ) -> Option<Mismatch> {
        self.compare(Tolerance::new().perceptual(0.1), &self.paint(actual), &self.paint(expected))
    }
}

fn in_patch(x: usize, y: usize, start: usize, size: usize) -> bool {
    [x, y].iter().all(|at| (start..start + size).contains(at))
}

fn noise(x: usize, y: usize, seed: u64) -> [u8; 4] {
    let mut random = fastrand::Rng::with_seed(seed << 32 | (y << 16 | x) as u64);
    [random.u8(..), random.u8(..), random.u8(..), 255]
}

fn pattern(x: usize, y: usize) -> [i32; 3] {
    [60 + 5 * x as i32, 70 + 5 * y as i32, [65, 190][(x / 6 + y / 5) % 2]]
}

/// Every texel differs about as much, so no edge is excused.
fn is_raised(x: usize, y: usize, channel: usize) -> bool {
    (x / 4 + y / 7 + channel * (x / 9)) % 2 == 1
}

#[track_caller]
fn assert_flip(found: Option<Mismatch>, (count, texel, error): (usize, usize, f64)) {
    let found = found.unwrap();
    assert_eq!((found.count(), found.worst_index() / 4), (count, texel), "{found}");
    assert!((found.worst_error() - error).abs() < 1e-4, "{}", found.worst_error());
}

/// The numbers are from `flip_evaluator.evaluate` 1.7, with its defaults: how many texels are over
/// the bound, the worst, and its error.
#[test]
fn errors_are_those_of_the_authors_program() {
    let paint = |step: i32, order: [usize; 3]| {
        Image("", [25, 21], "").paint(|x, y| {
            let value = |c: usize| pattern(x, y)[c] + if is_raised(x, y, c) { step } else { -step };
            let [r, g, b] = order.map(|channel| value(channel) as u8);
            [r, g, b, 255]
        })
    };
    for (format, order, step, bound, reference) in [
        ("rgba8unorm", [0, 1, 2], 3, 0.06, (241, 488, 0.114158)),
        ("bgra8unorm", [2, 1, 0], 20, 0.23, (273, 514, 0.436072)),
        ("rgba8unorm-srgb", [0, 1, 2], 60, 0.54, (262, 510, 0.858134)),
    ] {
        let (image, tolerance) = (Image(format, [25, 21], ""), Tolerance::new().perceptual(bound));
        assert_flip(image.compare(tolerance, &paint(step, order), &paint(0, order)), reference);
    }

    let image = Image("rgba32float", [25, 21], "");
    let paint = |change: f32| {
        image.paint(|x, y| {
            let [r, g, b] = [0, 1, 2].map(|c| {
                let factor = if is_raised(x, y, c) { 1.0 + change } else { 1.0 - change };
                pattern(x, y)[c] as f32 / 255.0 * (x as f32 / 4.0).exp2() * factor
            });
            [r, g, b, 1.0]
        })
    };
    let found = image.compare(Tolerance::new().perceptual(0.22), &paint(0.25), &paint(0.0));
    assert_flip(found, (265, 513, 0.415988));
}

#[test]
fn a_small_faint_patch_fails_in_a_large_image_wherever_it_lies() {
    let (image, expected) = (Image::rgba8(1024), vec![GREY; 1024 * 1024]);
    // The second lies on the corners of four tiles.
    let errors = [40, 127, 1022].map(|start| {
        let mut actual = expected.clone();
        for offset in [0, 1, 1024, 1025] {
            actual[start * 1025 + offset] = [153, 153, 153, 255];
        }
        let found = image.compare(Tolerance::new().perceptual(0.1), &actual, &expected).unwrap();
        assert_eq!((found.count(), found.first_index()), (4, start * 1025 * 4));
        let words = "4 of 1048576 texels differ (perceptual 0.1); the first";
        assert!(found.to_string().starts_with(words), "{found}");
        found.worst_error()
    });
    assert!((errors[0] - errors[1]).abs() < 1e-5, "{errors:?}");
}

#[test]
fn rounding_and_moved_edges_pass_together() {
    let scene = |x: usize, y: usize, shift: usize| match () {
        () if 2 * x + shift > y + 40 => WHITE,
        () if in_patch(x, y, 6 + shift, 9) => [255, 0, 0, 255],
        () if y == 30 + shift => GREY,
        () => BLACK,
    };
    let rounded = |x, y| {
        let (texel, noise) = (scene(x, y, 1), noise(x, y, 0));
        std::array::from_fn(|c| texel[c].saturating_add_signed((noise[c] % 3) as i8 - 1))
    };
    assert_eq!(Image::rgba8(40).judge(rounded, |x, y| scene(x, y, 0)), None);
    assert!(Image::rgba8(40).judge(|x, y| scene(x, y, 2), |x, y| scene(x, y, 0)).is_some());
}

#[test]
fn what_only_resembles_a_moved_edge_fails() {
    let image = Image::rgba8(20);
    let line = |x, _| if x == 9 { WHITE } else { BLACK };
    assert!(image.judge(|_, _| BLACK, line).is_some(), "a missing line");
    assert!(image.judge(line, |_, _| BLACK).is_some(), "a crack");
    let edge = |x, _| if x > 9 { WHITE } else { BLACK };
    let fringe = |x, y| if x == 9 { [255, 0, 0, 255] } else { edge(x, y) };
    assert!(image.judge(fringe, edge).is_some(), "a fringe");
    let other_noise = |x, y| noise(x, y, in_patch(x, y, 5, 6).into());
    assert!(image.judge(other_noise, |x, y| noise(x, y, 0)).is_some(), "another noise");
    assert!(
        image.judge(|x, y| noise(x + 1, y, 0), |x, y| noise(x, y, 0)).is_some(),
        "a moved texture"
    );
}

#[test]
fn alpha_counts_and_hides_nothing() {
    let patch = |inside, outside| move |x, y| if in_patch(x, y, 4, 3) { inside } else { outside };
    let image = Image::rgba8(12);
    let found = image.judge(patch([0, 0, 0, 128], BLACK), |_, _| BLACK).unwrap();
    assert!(
        found.to_string().contains("the alpha of texel (4, 4), which is 128, not 255"),
        "{found}"
    );
    assert!(image.judge(patch([255, 0, 0, 0], [0; 4]), |_, _| [0; 4]).is_some());
    assert_eq!(image.judge(patch([0, 0, 0, 254], BLACK), |_, _| BLACK), None);
}

#[test]
fn floats_are_judged_at_any_brightness_and_sign() {
    let image = Image("r32float", [8, 8], "");
    let patch =
        |inside: f32, outside| move |x, y| if in_patch(x, y, 2, 3) { inside } else { outside };
    for light in [1e-4, 500.0, -3.0] {
        assert!(image.judge(patch(2.0 * light, light), |_, _| light).is_some(), "{light}");
        assert_eq!(image.judge(patch(1.001 * light, light), |_, _| light), None);
    }
    for odd in [f32::NAN, f32::INFINITY] {
        assert_eq!(image.judge(patch(odd, 0.0), |_, _| 0.0).unwrap().worst_error(), 1.0);
        assert_eq!(image.judge(patch(odd, 1.001), patch(odd, 1.0)), None);
    }
}

#[test]
fn packed_formats_are_unpacked() {
    // Each is a grey, with the lowest and a high bit of its blue.
    for (format, grey, lowest, high) in [
        ("rgb10a2unorm", 3 << 30 | 512 << 20 | 512 << 10 | 512u32, 1 << 20, 1 << 28),
        ("rg11b10ufloat", 15 << 27 | 15 << 17 | 15 << 6, 1 << 22, 1 << 27),
        ("rgb9e5ufloat", 16 << 27 | 256 << 18 | 256 << 9 | 256, 1 << 18, 255 << 18),
    ] {
        let image = Image(format, [4, 4], "");
        assert_eq!(image.judge(|_, _| grey + lowest, |_, _| grey), None, "{format}");
        assert!(image.judge(|_, _| grey + high, |_, _| grey).is_some(), "{format}");
    }
}

#[test]
fn each_layer_and_level_is_a_picture_and_atol_excuses_first() {
    let image = Image("r8unorm", [4, 2], ", layers = 2, mips = 3");
    let expected = [0u8; 2 * (8 + 2 + 1)];
    let mut actual = expected;
    actual[19] = 200;
    let tolerance = Tolerance::new().perceptual(0.1);
    let found = image.compare(tolerance, &actual, &expected).unwrap();
    assert!(found.to_string().contains("texel (1, 0) of layer 1 of mip level 1"), "{found}");
    assert_eq!(image.compare(tolerance.atol(200.0), &actual, &expected), None);
}
