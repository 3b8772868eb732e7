//! `.png` files, in and out.

use std::fs;
use std::io::Cursor;

use png::{BitDepth, ColorType};
use serde_json::json;

use crate::support::{Folder, Outcome, npy, repository};

const GREY: u8 = 0;
const RGB: u8 = 2;
const PALETTE: u8 = 3;
const GREY_ALPHA: u8 = 4;
const RGBA: u8 = 6;

/// A PNG made without the decoder's crate, so that it can be of any kind, or wrong.
#[derive(Clone, Copy)]
struct Png<'a> {
    size: [u32; 2],
    color: u8,
    bits: u8,
    is_interlaced: bool,
    chunks: &'a [(&'a [u8; 4], &'a [u8])],
    rows: &'a [&'a [u8]],
}

impl<'a> Png<'a> {
    fn new(width: u32, color: u8, bits: u8, rows: &'a [&'a [u8]]) -> Self {
        let size = [width, rows.len() as u32];
        Self { size, color, bits, is_interlaced: false, chunks: &[], rows }
    }

    fn bytes(self) -> Vec<u8> {
        let [width, height] = self.size.map(u32::to_be_bytes);
        let kind = [self.bits, self.color, 0, 0, self.is_interlaced.into()];
        let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
        file.extend(chunk(b"IHDR", &[&width[..], &height, &kind].concat()));
        file.extend(self.chunks.iter().flat_map(|(name, data)| chunk(name, data)));
        let raw = Vec::from_iter(self.rows.iter().flat_map(|row| [&[0], *row].concat()));
        file.extend(chunk(b"IDAT", &stored_zlib(&raw)));
        file.extend(chunk(b"IEND", &[]));
        file
    }
}

fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let body = [name, data].concat();
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let crc = !body.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift));
    [&(data.len() as u32).to_be_bytes()[..], &body, &crc.to_be_bytes()].concat()
}

fn stored_zlib(raw: &[u8]) -> Vec<u8> {
    let add = |(a, b), &byte| ((a + u32::from(byte)) % 65521, (b + a + u32::from(byte)) % 65521);
    let ((a, b), len) = (raw.iter().fold((1, 0), add), raw.len() as u16);
    let (lengths, sum) = ([len, !len].map(u16::to_le_bytes), (b << 16 | a).to_be_bytes());
    [&[0x78, 1, 1], lengths.as_flattened(), raw, &sum].concat()
}

fn decode(file: Vec<u8>) -> ([u32; 2], ColorType, BitDepth, Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    ([frame.width, frame.height], frame.color_type, frame.bit_depth, bytes)
}

/// Uploads and downloads the image `x`, which has these keys.
fn echo(keys: &str) -> Folder {
    Folder::with_job(&format!(
        "commands = [{{ op = 'upload', image = 'x' }}, {{ op = 'download', image = 'x' }}]
        images.x = {{ {keys} }}"
    ))
}

fn plan(format: &str, file: Vec<u8>) -> Outcome {
    let folder = echo(&format!("format = '{format}', size = ['w', 'h']"));
    folder.write("x.png", file).gpureel("plan job.toml --in x=x.png")
}

/// One run for many files: each is uploaded to an image of its format, and must give these values.
fn read_as(cases: &[(&str, Png, &str)]) -> Outcome {
    let folder = Folder::with_job("");
    let (mut commands, mut images) = (String::new(), String::new());
    for (i, (format, png, values)) in cases.iter().enumerate() {
        folder.write(&format!("{i}.PNG"), png.bytes());
        commands += &format!(
            "{{ op = 'upload', image = 'x{i}', file = '{i}.PNG' }},
            {{ op = 'download', image = 'x{i}', expect = [{values}] }},\n"
        );
        images += &format!("x{i} = {{ format = '{format}', size = ['w{i}', 'h{i}'] }}\n");
    }
    folder.write("job.toml", format!("format = 1\ncommands = [{commands}]\n[images]\n{images}"));
    folder.gpureel("test job.toml")
}

#[test]
fn every_kind_of_png_gives_its_colours() {
    let palette = [(b"PLTE", &[1, 2, 3, 4, 5, 6, 7, 8, 9][..]), (b"tRNS", &[100])];
    let indexed = Png { chunks: &palette, ..Png::new(2, PALETTE, 2, &[&[0b1000_0000]]) };
    let keyed_grey = Png { chunks: &[(b"tRNS", &[0, 7])], ..Png::new(2, GREY, 8, &[&[7, 8]]) };
    let key = [(b"tRNS", &[0, 1, 0, 2, 0, 3][..])];
    let keyed_rgb = Png { chunks: &key, ..Png::new(2, RGB, 8, &[&[1, 2, 3, 1, 2, 4]]) };
    // The passes hold the top left pixel, the top right one, and the second row.
    let passes = Png::new(2, GREY, 8, &[&[1], &[2], &[3, 4]]);
    let interlaced = Png { size: [2, 2], is_interlaced: true, ..passes };
    let gamma = [(b"gAMA", &[0, 1, 0x86, 0xa0][..])];
    let rgba = Png { chunks: &gamma, ..Png::new(1, RGBA, 8, &[&[10, 20, 30, 0]]) };
    let outcome = read_as(&[
        ("r8unorm", Png::new(3, GREY, 1, &[&[0b1010_0000], &[0b0110_0000]]), "255,0,255,0,255,255"),
        ("r8unorm", Png::new(3, GREY, 2, &[&[0b0110_1100]]), "85, 170, 255"),
        ("r8uint", Png::new(2, GREY, 4, &[&[0x1e]]), "17, 238"),
        ("r8unorm", interlaced, "1, 2, 3, 4"),
        ("r8unorm", Png::new(1, RGBA, 8, &[&[9, 9, 9, 255]]), "9"),
        ("rg8unorm", Png::new(1, RGB, 8, &[&[1, 2, 0]]), "1, 2"),
        ("rgba8unorm", Png::new(1, GREY, 8, &[&[7]]), "7, 7, 7, 255"),
        ("rgba8unorm", Png::new(1, GREY_ALPHA, 8, &[&[7, 8]]), "7, 7, 7, 8"),
        ("rgba8unorm", indexed, "7, 8, 9, 255, 1, 2, 3, 100"),
        ("rgba8unorm", keyed_grey, "7, 7, 7, 0, 8, 8, 8, 255"),
        ("rgba8unorm", keyed_rgb, "1, 2, 3, 0, 1, 2, 4, 255"),
        ("rgba8unorm-srgb", rgba, "10, 20, 30, 0"),
        ("bgra8unorm", rgba, "30, 20, 10, 0"),
        ("rgba8unorm", Png::new(1, RGB, 16, &[&[1, 1, 2, 2, 3, 3]]), "1, 2, 3, 255"),
        ("rgba8sint", Png::new(1, GREY, 8, &[&[7]]), "7, 7, 7, 127"),
        ("r32uint", Png::new(1, GREY, 16, &[&[1, 2]]), "258"),
        ("depth16unorm", Png::new(1, GREY, 8, &[&[2]]), "514"),
        ("r32float", Png::new(2, GREY, 16, &[&[0x33, 0x33, 255, 255]]), "0.2, 1"),
        ("rgba16float", Png::new(1, RGB, 8, &[&[51, 0, 255]]), "0.2, 0, 1, 1"),
    ]);
    assert_eq!(outcome.succeeds().warnings(), [""; 0]);
}

#[test]
fn lost_precision_gives_one_warning_with_the_first_texel() {
    let fine = Png::new(3, GREY, 16, &[&[0, 0, 0x80, 0x01, 0x81, 0x81]]);
    let outcome = read_as(&[("r8unorm", fine, "0, 128, 129"), ("r16float", fine, "0, 0.5, 0.506")]);
    let warnings = outcome.succeeds().warnings();
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(warnings[0].ends_with("1 of 3 values were rounded; the first is texel (1, 0)"));
    assert!(warnings[1].ends_with("2 of 3 values were rounded; the first is texel (1, 0)"));
}

#[test]
fn an_animation_warns_that_its_first_image_is_read() {
    let chunks = [(b"acTL", &[0, 0, 0, 2, 0, 0, 0, 0][..])];
    let outcome = plan("r8unorm", Png { chunks: &chunks, ..Png::new(1, GREY, 8, &[&[1]]) }.bytes());
    assert!(outcome.succeeds().warnings()[0].contains("animated"));
}

#[test]
fn lost_channels_and_values_are_refused_at_the_first_texel() {
    let color = Png::new(1, RGB, 8, &[&[0, 0, 0], &[5, 5, 6]]);
    for (format, png, words) in [
        ("r8unorm", color, "no colour, but texel (0, 1) is [5, 5, 6, 255]"),
        ("rg16float", color, "no blue, but texel (0, 1)"),
        ("r8unorm", Png::new(2, GREY_ALPHA, 8, &[&[1, 255, 1, 254]]), "no alpha, but texel (1, 0)"),
        ("r8uint", Png::new(2, GREY, 16, &[&[0, 255, 1, 0]]), "hold the 256 in texel (1, 0)"),
        ("rgba8snorm", color, "rgba8snorm, which no PNG holds"),
        ("rgb10a2unorm", color, "which no PNG holds"),
        ("bc1-rgba-unorm", color, "which no PNG holds"),
    ] {
        plan(format, png.bytes()).fails(2, &["job.toml:2: command 0", "`x.png`", words]);
    }
}

#[test]
fn damaged_and_huge_files_are_refused() {
    let grey = Png::new(2, GREY, 8, &[&[1, 2]]);
    let good = Png { chunks: &[(b"tRNS", &[0, 1])], ..grey }.bytes();
    let flipped = |index: usize| {
        let mut file = good.clone();
        file[index] ^= 1;
        file
    };
    let indexed = Png { color: PALETTE, ..grey };
    for (file, words) in [
        (Vec::new(), "it is empty"),
        (b"\xff\xd8\xff\xe0".to_vec(), "it is a JPEG"),
        (npy("|u1", "(1,)", &[0u8]), "it is not a PNG"),
        (good[..20].to_vec(), "truncated"),
        (good[..good.len() - 12].to_vec(), "truncated"),
        // In the transparent colour, and in a pixel.
        (flipped(42), "damaged"),
        (flipped(good.len() - 21), "damaged"),
        (Png { size: [2, 3], ..grey }.bytes(), "damaged"),
        (Png { size: [0, 1], ..grey }.bytes(), "damaged"),
        (indexed.bytes(), "a palette of 0"),
        (Png { chunks: &[(b"PLTE", &[0; 7])], ..indexed }.bytes(), "pixel (1, 0) has colour 2"),
        (Png { size: [16384, 16384], ..grey }.bytes(), "damaged"),
        (Png { size: [16385, 16384], ..grey }.bytes(), "it is 16385x16384, and at most"),
        (Png { size: [i32::MAX as u32; 2], ..grey }.bytes(), "1 GiB"),
        (Png { size: [1 << 28, 1], ..grey }.bytes(), "too large"),
    ] {
        plan("rgba8unorm", file).fails(2, &["job.toml:2", "cannot read `x.png`", words]);
    }
}

#[test]
fn a_png_is_one_plane_of_an_image() {
    let file = Png::new(1, GREY, 8, &[&[1], &[2]]).bytes();
    for (keys, words) in [
        ("size = ['w', 'h'], mips = 'all'", "choose one of `x` with `mip`"),
        ("size = ['w']", "it has 2 rows, but `x` is 1D"),
        ("size = ['w', 'h'], layers = 6", "shape [1, 2, 1, 1], but `x` has [6, 2, 1, 1]"),
        ("size = ['n', 'n']", "the size `n` is 2 from `x.png`, but 1"),
    ] {
        let folder = echo(&format!("format = 'r8unorm', {keys}"));
        folder.write("x.png", &file).gpureel("plan job.toml --in x=x.png").fails(2, &[words]);
    }
    let folder = Folder::with_echo("u8", "['n']");
    let words = ["a PNG goes only with an image", "`x` is a buffer"];
    folder.write("x.png", &file).gpureel("plan job.toml --in x=x.png").fails(2, &words);
    folder.write("x.bin", [1]).gpureel("run job.toml --in x=x.bin --out x=y.png").fails(2, &words);
}

#[test]
fn an_output_has_the_channels_and_bits_of_its_format() {
    use BitDepth::{Eight, Sixteen};
    use ColorType::{Grayscale, Rgb, Rgba};
    let cases = [
        ("r8unorm", "1, 2", Grayscale, Eight, &[1, 2][..]),
        ("rg8uint", "1, 2, 3, 4", Rgb, Eight, &[1, 2, 0, 3, 4, 0]),
        ("rgba8unorm-srgb", "1, 2, 3, 4, 5, 6, 7, 8", Rgba, Eight, &[1, 2, 3, 4, 5, 6, 7, 8]),
        ("bgra8unorm", "1, 2, 3, 4, 5, 6, 7, 8", Rgba, Eight, &[3, 2, 1, 4, 7, 6, 5, 8]),
        ("depth16unorm", "258, 3", Grayscale, Sixteen, &[1, 2, 0, 3]),
        ("r32sint", "65535, 3", Grayscale, Sixteen, &[255, 255, 0, 3]),
        ("r32float", "0.2, 1", Grayscale, Sixteen, &[0x33, 0x33, 255, 255]),
        (
            "rg32float",
            "0, 0, 0.25, 1.000001",
            Rgb,
            Sixteen,
            &[0, 0, 0, 0, 0, 0, 64, 0, 255, 255, 0, 0],
        ),
    ];
    let (mut text, mut command) = (String::new(), "run job.toml".to_owned());
    for (format, values, ..) in cases {
        text += &format!(
            "[images.{format}]\nformat = '{format}'\nsize = [1, 2]
            [[commands]]\nop = 'upload'\nimage = '{format}'\nvalues = [{values}]
            [[commands]]\nop = 'download'\nimage = '{format}'\n"
        );
        command += &format!(" --out {format}={format}.Png");
    }
    let folder = Folder::with_job(&text);
    let outcome = folder.gpureel(&command);
    let warning = "warning: `rg32float` is rg32float and a PNG has 16 bits, so 2 of 4 values were \
                   rounded; the first is the red of texel (0, 1)";
    assert_eq!(outcome.succeeds().warnings(), [warning]);
    for (format, _, color, bits, samples) in cases {
        let file = folder.read(&format!("{format}.Png"));
        assert_eq!(decode(file), ([1, 2], color, bits, samples.to_vec()), "{format}");
    }
}

#[test]
fn an_output_that_a_png_cannot_hold_leaves_the_old_file() {
    let plane = "format = 'r32float', size = ['w', 1]";
    for (keys, values, words) in [
        (plane, &[0.5, 1.5][..], "texel (1, 0) of `x` is 1.5, but a PNG holds 0 to 1"),
        (plane, &[f32::NAN], "texel (0, 0) of `x` is nan"),
        (plane, &[], "cannot be empty"),
        ("format = 'r8sint', size = [1]", &[-1.0], "texel (0) of `x` is -1"),
        ("format = 'r32float', size = [1, 1, 2]", &[0.0; 2], "one layer or slice"),
    ] {
        let folder = echo(keys);
        folder.write("x.npy", npy("<f4", &format!("({},)", values.len()), values));
        let outcome =
            folder.write("y.png", "old").gpureel("run job.toml --in x=x.npy --out x=y.png");
        outcome.fails(2, &["cannot write `y.png`", words]);
        assert_eq!(folder.read("y.png"), b"old");
        assert_eq!(folder.names(), ["job.toml", "x.npy", "y.png"]);
    }
}

#[test]
fn a_png_can_be_expected_within_a_tolerance() {
    let job = |atol| {
        format!(
            "format = 1
            commands = [
                {{ op = 'upload', image = 'x', fill = [30, 20, 10, 255] }},
                {{ op = 'download', image = 'x', expect_file = 'x.png', atol = {atol} }},
            ]
            images.x = {{ format = 'bgra8unorm', size = [1, 2] }}"
        )
    };
    let folder = Folder::with_job("");
    folder.write("x.png", Png::new(1, RGB, 8, &[&[10, 20, 30], &[12, 20, 30]]).bytes());
    let outcome = folder.write("job.toml", job(1)).write("loose.toml", job(2)).gpureel("test .");
    outcome.fails(1, &["job.toml:4", "1 of 8", "the red of texel (0, 1), which is 10, not 12"]);
    assert!(outcome.stdout.ends_with("1 passed, 1 failed\n"));
}

#[test]
fn the_blur_example_runs_on_any_size() {
    let folder = Folder::with_job("");
    folder.write("job.toml", fs::read(repository().join("examples/blur.toml")).unwrap());
    let dark = &[0; 5][..];
    folder.write("in.png", Png::new(5, GREY, 8, &[dark, &[0, 255, 0, 0, 0], dark]).bytes());
    let command = "run job.toml --in photo=in.png --size radius=1";
    folder.gpureel(&format!("{command} --out blurred=out.png")).succeeds();
    let (size, _, _, pixels) = decode(folder.read("out.png"));
    assert_eq!(size, [5, 3]);
    // The weights are 0.978 and 0.0109, whose products sRGB encodes as 250, 26 and 0.
    let expected = [0, 26, 0, 0, 0, 26, 250, 26, 0, 0, 0, 26, 0, 0, 0];
    let is_close = |(pixel, grey): (&[u8], u8)| pixel[0].abs_diff(grey) <= 1 && pixel[3] == 255;
    assert!(pixels.chunks(4).zip(expected).all(is_close), "{pixels:?}");
    assert_eq!(folder.gpureel(&format!("{command} --json")).download("blurred"), json!(pixels));
}
