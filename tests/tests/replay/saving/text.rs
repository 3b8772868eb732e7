//! The text of a saved recording: its layout, names and numbers.

use std::fs;

use gpureel::{Binding, Capture, Grid, Inputs, Recording, Reduction, Shader, Tolerance};
use gpureel_tests::{TestEngine, next, shader};
use half::f16;

use super::{round_trip, run};

#[test]
fn a_run_reads_as_a_person_would_write_it() {
    let scale = Shader::wgsl(
        "scale",
        "struct Params { by: vec2f, count: u32 }
@group(0) @binding(0) var<storage, read_write> points: array<vec2f>;
@group(0) @binding(1) var<uniform> params: Params;
override SHIFT: f32;
@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < params.count { points[id.x] = points[id.x] * params.by + SHIFT; }
}
",
    );
    let mut rec = Recording::new();
    rec.buffer::<u32>(9);
    let sum = rec.buffer::<f32>(1);
    let (points, params) = (rec.input::<[f32; 2]>("points", 2), rec.param::<[u32; 3]>("params"));
    let scale = scale.constant("SHIFT", 0.5).build().unwrap();
    rec.label("scale up").dispatch(&scale, Grid::threads(2), (points.buffer(), params));
    rec.reduce(Reduction::Sum, points.buffer().slice(1..).cast::<f32>(), sum);
    rec.download(sum);
    let inputs = (Inputs::new().with(points, &[[1.0f32, 2.0], [3.0, 4.0]]))
        .with(params, [2f32.to_bits(), 10f32.to_bits(), 2]);

    let capture = TestEngine::cpu().capture(&rec, &inputs).unwrap();
    let capture = capture.tolerance(Tolerance::new().ulps(2));
    insta::assert_snapshot!(capture.bundle().unwrap().text());
}

#[test]
fn equal_recordings_give_the_same_bytes_and_equal_data_is_stored_once() {
    let data = Vec::from_iter(
        std::iter::repeat_with({
            let mut rng = fastrand::Rng::with_seed(1);
            move || rng.u32(..)
        })
        .take(10_000),
    );
    let folder = tempfile::tempdir().unwrap();
    let saved = |is_joined: bool| {
        let (mut rec, mut rest) = (Recording::new(), Recording::new());
        let early = is_joined.then(|| rest.buffer::<u32>(data.len()));
        let (a, b) = (rec.upload(&data), rec.upload(&data));
        let later = if is_joined { &mut rest } else { &mut rec };
        let c = early.unwrap_or_else(|| later.buffer(data.len()));
        later.dispatch(&next(), Grid::threads(data.len()), (a, c));
        later.dispatch(&next(), Grid::threads(data.len()), (("dst", b), ("src", c)));
        rec.join(rest);
        let path = folder.path().join(format!("{is_joined}.reel"));
        Capture::from_recording(&rec).unwrap().save(&path).unwrap();
        fs::read(path).unwrap()
    };
    let (plain, joined) = (saved(false), saved(true));
    assert!(plain == joined);
    assert!((40_000..42_000).contains(&plain.len()), "{}", plain.len());
}

#[test]
fn numbers_keep_every_bit() {
    // The fourth is the one `f32` whose shortest decimal reads back wrongly through an `f64`.
    let singles =
        [0x8000_0000u32, 0x7fc0_0001, 0xffc0_0000, 0x15ae_43fd, 1, 0xff80_0000, 0x7f80_0001];
    let doubles = [1u64 << 63, 0x7ff0_0000_0000_0001, 1, f64::MAX.to_bits(), 0.1f64.to_bits()];
    let halves = [0x8000u16, 0x7c01, 0xfe00, 1, 0x7bff, 0x2e66];
    let mut rec = Recording::new();
    let uploads = [
        rec.upload(singles.map(f32::from_bits).to_vec()).cast::<u8>(),
        rec.upload(doubles.map(f64::from_bits).to_vec()).cast(),
        rec.upload(halves.map(f16::from_bits).to_vec()).cast(),
        rec.upload(&[u64::MAX, 1 << 63]).cast(),
        rec.upload(&[i64::MIN]).cast(),
        rec.upload(vec![f32::from_bits(0x7fc0_0002); 1000]).cast(),
    ];
    uploads.into_iter().for_each(|upload| _ = rec.download(upload));
    let (text, loaded) = round_trip(&rec);
    assert!(text.contains(r#"values = [-0.0, "0x7fc00001", "0xffc00000", "#), "{text}");
    assert!(text.contains(r#"fill = "0x7fc00002""#), "{text}");
    let expected: [&[u8]; 6] = [
        bytemuck::cast_slice(&singles),
        bytemuck::cast_slice(&doubles),
        bytemuck::cast_slice(&halves),
        bytemuck::cast_slice(&[u64::MAX, 1 << 63]),
        &i64::MIN.to_le_bytes(),
        bytemuck::cast_slice(&[0x7fc0_0002u32; 1000]),
    ];
    assert_eq!(run(&loaded), expected);
}

#[test]
fn inline_values_keep_their_bits_and_their_padding() {
    let echo = shader(
        "echo",
        "struct Inner { m: mat2x3f, n: i32 }
         struct Value { first: f32, inner: array<Inner, 1> }
         @group(0) @binding(0) var<uniform> value: Value;
         @group(0) @binding(1) var<storage, read_write> seen: array<u32, 3>;
         @compute @workgroup_size(1) fn main() {
             let inner = value.inner[0];
             seen = array(bitcast<u32>(value.first), bitcast<u32>(inner.m[1].y), u32(inner.n));
         }",
    );
    let mut value = [0u32; 16];
    (value[0], value[9], value[12]) = (0x7fc0_0003, (-0f32).to_bits(), -5i32 as u32);
    let mut padded = value;
    padded[1] = 0xdead_beef;
    let mut rec = Recording::new();
    for value in [value, padded] {
        let seen = rec.buffer::<u32>(3);
        rec.dispatch(&echo, Grid::groups(1), (Binding::inline(value), seen));
        rec.download(seen);
    }
    let (text, loaded) = round_trip(&rec);
    assert!(text.contains("[{ m = [0.0, 0.0, 0.0, 0.0, -0.0, 0.0], n = -5 }]"), "{text}");
    assert!(text.contains("\"bytes: 0300c07f efbeadde 00000000 "), "{text}");
    let seen = bytemuck::cast_slice::<u32, u8>(&[value[0], value[9], value[12]]).to_vec();
    assert_eq!(run(&loaded), [seen.clone(), seen]);
}

#[test]
fn labels_may_be_any_text() {
    let long = "long ".repeat(40);
    let labels = [
        "",
        "x",
        "x",
        "x_2",
        "a[0] as u8",
        "12",
        "\"'''\\\r\n\0\u{7f}\u{202e}",
        "../é",
        "buffer0",
        &long,
    ];
    let mut rec = Recording::new();
    for label in labels {
        let source = format!(
            "\u{feff}// '''\r\n@group(0) @binding(0) var<storage, read_write> x: u32;\r\n\
             @compute @workgroup_size(1) fn main() {{ x += {}; }}",
            label.len()
        );
        let x = rec.label(label).upload(&[1u32]);
        rec.label(label).dispatch(&shader(label, &source), Grid::groups(1), x);
        rec.download(x);
    }
    let (text, loaded) = round_trip(&rec);
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'));
    let labels_of = |rec: &Recording| {
        let shown = |c: gpureel::Command<'_>| {
            (c.label().map(str::to_owned), c.shader().map(|s| s.name().to_owned()))
        };
        Vec::from_iter(rec.commands().map(shown))
    };
    assert_eq!(labels_of(loaded.recording()), labels_of(&rec));
    assert_eq!(run(&loaded), labels.map(|label| (1 + label.len() as u32).to_le_bytes()));
}
