//! Uploads, writes, copies, clears and downloads of images.

use gpureel::{ErrorKind, Format, ImageDesc, ImageRect, Inputs, Recording};
use gpureel_tests::TestEngine;

use super::{pattern, with_image_features};
use crate::draws::texels;
use crate::support::{plain, with_limits};

#[test]
fn downloads_have_no_padding_between_rows() {
    for engine in [plain(), with_image_features()] {
        for (format, size, size_bytes) in
            [(Format::R32Float, [10, 10], 400), (Format::Rgba8Unorm, [65, 3], 780)]
        {
            let mut rec = Recording::new();
            let image = rec.upload_image(ImageDesc::new(format, size), pattern(size_bytes));
            assert_eq!(texels::<u8>(&engine, rec, image), pattern(size_bytes));
        }
    }
}

#[test]
fn every_format_of_the_device_starts_as_zeros_and_keeps_its_bytes() {
    let engine = with_image_features();
    let mut tried = 0;
    for &format in Format::ALL.iter().filter(|format| {
        !format.name().starts_with("depth2") && !format.name().starts_with("depth3")
    }) {
        let [width, height] = format.block_size();
        let desc = ImageDesc::new(format, [3 * width, 2 * height]).with_layers(2).with_mips(2);
        let mut rec = Recording::new();
        let (blank, copy) = (rec.image(desc), rec.scratch_image(desc));
        // A device may take -128 for -127, and one NaN for another.
        let data: Vec<u8> =
            pattern(ImageRect::from(blank).size_bytes()).iter().map(|byte| byte % 120).collect();
        let image = rec.upload_image(desc, &data);
        rec.copy_image(image, copy);
        let outs = [blank, copy].map(|image| rec.download_image::<u8>(image));
        match engine.run_recording(&rec) {
            Ok(downloads) => {
                assert_eq!(
                    outs.map(|out| downloads.read(out).unwrap()),
                    [vec![0; data.len()], data],
                    "{format}"
                );
                tried += 1;
            }
            Err(error) => assert!(error.to_string().contains("without the feature"), "{error}"),
        }
    }
    assert!(tried > 50, "only {tried} formats");
}

#[test]
fn images_of_every_shape_come_back_whole_and_in_parts() {
    let r8 = |size| ImageDesc::new(Format::R8Uint, size);
    let shapes = [
        ImageDesc::new_1d(Format::Rg8Uint, 37),
        r8([7, 5]).with_all_mips().with_layers(3),
        ImageDesc::new_3d(Format::R16Uint, [5, 6, 7]).with_all_mips(),
        // Too large for the host to pad.
        r8([301, 1001]),
        ImageDesc::new(Format::Rgba32Uint, [17, 600]),
    ];
    for engine in [plain(), with_image_features()] {
        for desc in shapes {
            let mut rec = Recording::new();
            let image = rec.scratch_image(desc);
            let data = pattern(ImageRect::from(image).size_bytes());
            rec.write_image(image, &data);
            let levels: Vec<_> = (0..image.mip_count())
                .map(|level| rec.download_image::<u8>(image.mip(level)))
                .collect();
            let whole = rec.download_image::<u8>(image);
            let downloads = engine.run_recording(&rec).unwrap();
            assert!(downloads.read(whole).unwrap() == data, "{desc:?}");
            assert!(
                levels.iter().flat_map(|&level| downloads.read(level).unwrap()).eq(data),
                "{desc:?}"
            );
        }
    }
}

#[test]
fn rows_are_padded_in_pieces_where_a_binding_cannot_hold_them_all() {
    let engine = with_limits(|limits| limits.max_storage_buffer_binding_size = 64 << 10);
    let mut rec = Recording::new();
    let image = rec.upload_image(ImageDesc::new(Format::R8Unorm, [301, 1001]), pattern(301 * 1001));
    assert!(texels::<u8>(&engine, rec, image) == pattern(301 * 1001));
}

#[test]
fn a_write_to_a_rectangle_keeps_its_neighbours() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let image = rec.image(ImageDesc::new(Format::R8Uint, [4, 3]).with_layers(2));
    rec.clear_image(image.layer(1), [9.0; 4]);
    rec.write_image(image.rect([1, 1], [2, 1]), &[1u8, 2, 3, 4]);
    let part = rec.download_image::<u8>(image.layer(1).rect([2, 0], [2, 2]));
    let whole = rec.download_image::<u8>(image);
    let downloads = engine.run_recording(&rec).unwrap();
    assert_eq!(downloads.read(part).unwrap(), [9, 9, 4, 9]);
    let expected =
        [[0, 0, 0, 0], [0, 1, 2, 0], [0, 0, 0, 0], [9, 9, 9, 9], [9, 3, 4, 9], [9, 9, 9, 9]];
    assert_eq!(downloads.read(whole).unwrap(), expected.as_flattened());
}

#[test]
fn copies_within_an_image_may_overlap() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let row = rec.upload_image(ImageDesc::new(Format::R8Uint, [5, 1]), &[1u8, 2, 3, 4, 5]);
    rec.copy_image(row.rect([0], [4]), row.rect([1], [4]));
    let layers =
        rec.upload_image(ImageDesc::new(Format::R8Uint, [1, 1]).with_layers(3), &[1u8, 2, 3]);
    rec.copy_image(layers.layers(..2), layers.layers(1..));
    let volume = rec.upload_image(ImageDesc::new_3d(Format::R8Uint, [1, 1, 3]), &[1u8, 2, 3]);
    rec.copy_image(volume.rect([0, 0, 2], [1; 3]), volume.rect([0; 3], [1; 3]));
    rec.copy_image(volume, volume);
    let outs = [row, layers, volume].map(|image| rec.download_image::<u8>(image));
    let downloads = engine.run_recording(&rec).unwrap();
    assert_eq!(
        outs.map(|out| downloads.read(out).unwrap()),
        [&[1, 1, 2, 3, 4][..], &[1, 1, 2], &[3, 2, 3]]
    );
}

#[test]
fn a_block_of_a_small_mip_level_can_be_copied_to_a_large_one_and_back() {
    let (engine, mut rec) = (with_image_features(), Recording::new());
    // The first level has two blocks, and the second half of one.
    let desc = ImageDesc::new(Format::Bc1RgbaUnorm, [8, 4]).with_mips(2);
    let image = rec.upload_image(desc, [[1u8; 8], [2; 8], [3; 8]].concat());
    rec.copy_image(image.mip(1), image.mip(0).rect([0, 0], [4, 4]));
    rec.copy_image(image.mip(0).rect([4, 0], [4, 4]), image.mip(1));
    assert_eq!(texels::<u8>(&engine, rec, image), [[3; 8], [2; 8], [2; 8]].concat());
}

#[test]
fn texels_cross_to_and_from_buffers_at_any_offset() {
    for engine in [plain(), with_image_features()] {
        let mut rec = Recording::new();
        let input = rec.input::<u8>("texels", 19);
        let image = rec.scratch_image(ImageDesc::new(Format::Rg8Unorm, [3, 3]));
        rec.copy_to_image(input.buffer().slice(1..), image);
        let back = rec.upload(&[255u8; 24]);
        rec.copy_from_image(image, back.slice(3..21));
        let out = rec.download(back);
        let program = engine.compile(&rec).unwrap();
        for data in [pattern(19), vec![1; 19]] {
            let downloads = program.run(&Inputs::new().with(input, &data)).unwrap();
            assert_eq!(downloads.read(out).unwrap(), [&[255; 3], &data[1..], &[255; 3]].concat());
        }
    }
}

#[test]
fn a_download_sees_its_own_place_in_the_order() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let image = rec.image(ImageDesc::new(Format::R32Sint, [2, 1]));
    let first = rec.download_image::<i32>(image);
    rec.clear_image(image, [-5.0; 4]);
    let second = rec.download_image::<i32>(image);
    rec.write_image(image.rect([1], [1]), &[7]);
    let third = rec.download_image::<i32>(image);
    rec.write_image(image, &[1, 2]);
    let outs = [first, second, third, rec.download_image(image)];
    for _ in 0..2 {
        let downloads = engine.run_recording(&rec).unwrap();
        assert_eq!(
            outs.map(|out| downloads.read(out).unwrap()),
            [[0, 0], [-5, -5], [-5, 7], [1, 2]]
        );
    }
}

#[test]
fn a_new_image_is_zeros_though_its_memory_was_used() {
    let engine = plain();
    let shapes = [
        ImageDesc::new(Format::Rgba8Unorm, [5, 3]),
        ImageDesc::new(Format::Rgba8Snorm, [5, 3]),
        ImageDesc::new(Format::R8Unorm, [8, 8]).with_all_mips().with_layers(3),
        ImageDesc::new_3d(Format::R8Unorm, [3, 3, 3]),
        ImageDesc::new_1d(Format::R8Unorm, 9),
        ImageDesc::new(Format::Depth16Unorm, [3, 3]).with_layers(6),
    ];
    for desc in shapes {
        let mut rec = Recording::new();
        let image = rec.image(desc);
        let len = ImageRect::from(image).size_bytes() as usize;
        let before = rec.download_image::<u8>(image);
        rec.write_image(
            image.mip(0).layer(0),
            vec![7u8; ImageRect::from(image.mip(0).layer(0)).size_bytes() as usize],
        );
        let after = rec.download_image::<u8>(image);
        for _ in 0..3 {
            let downloads = engine.run_recording(&rec).unwrap();
            assert_eq!(downloads.read(before).unwrap(), vec![0; len], "{desc:?}");
            assert_eq!(downloads.read(after).unwrap()[0], 7, "{desc:?}");
        }
    }
}

#[test]
fn clears_reach_volumes_depths_and_stencils() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let volume = rec.image(ImageDesc::new_3d(Format::R32Uint, [1, 1, 3]));
    rec.clear_image(volume, [4_000_000_000.0, 0.0, 0.0, 0.0]);
    let depth = rec.image(ImageDesc::new(Format::Depth32Float, [1, 1]).with_layers(2));
    rec.clear_depth(depth.layer(1), 0.5);
    let both = rec.image(ImageDesc::new(Format::Depth24PlusStencil8, [2, 1]));
    rec.clear_stencil(both, 200);
    rec.clear_depth(both, 1.0);
    let outs = (
        rec.download_image::<u32>(volume),
        rec.download_image::<f32>(depth),
        rec.download_image::<u8>(both.stencil()),
    );
    let downloads = engine.run_recording(&rec).unwrap();
    assert_eq!(downloads.read(outs.0).unwrap(), [4_000_000_000; 3]);
    assert_eq!(downloads.read(outs.1).unwrap(), [0.0, 0.5]);
    assert_eq!(downloads.read(outs.2).unwrap(), [200; 2]);
}

#[test]
fn empty_images_and_rectangles_are_legal() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let empty =
        rec.upload_image::<u8>(ImageDesc::new(Format::Rgba8Unorm, [0, 7]).with_all_mips(), &[]);
    rec.clear_image(empty, [1.0; 4]);
    let image = rec.upload_image(ImageDesc::new(Format::R8Uint, [2, 1]), &[1u8, 2]);
    rec.write_image::<u8>(image.rect([2, 0], [0, 1]), &[]);
    rec.clear_image(image.layers(1..), [1.0; 4]);
    let outs = [empty, image.mips(..0), image].map(|image| rec.download_image::<u8>(image));
    let downloads = engine.run_recording(&rec).unwrap();
    assert_eq!(outs.map(|out| downloads.read(out).unwrap()), [&[][..], &[], &[1, 2]]);
    assert_eq!(engine.statistics().images_created, 1);
}

#[test]
fn a_format_that_needs_a_feature_is_refused_without_it() {
    let mut rec = Recording::new();
    let image = rec.image(ImageDesc::new(Format::Bc1RgbaUnorm, [4, 4]));
    rec.download_image::<u8>(image);
    let error = plain().run_recording(&rec).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::UnsupportedFormat { .. }) && error.is_device_error());
    assert!(
        error.to_string().ends_with("cannot use without the feature TEXTURE_COMPRESSION_BC"),
        "{error}"
    );
}
