//! Findings in commands that run no shader of the caller's.

use gpureel::FindingKind::{IndirectPastLimit, OutOfBoundsRead, UnwrittenRead};
use gpureel::{BufProxy, CheckReport, Format, Grid, ImageDesc, Order, Recording, Reduction};
use gpureel_tests::shader;

use super::{assert_clean, checker, only};

type Reader = fn(&mut Recording, BufProxy<u32>);

/// Checks `record` with a scratch buffer of 8, of which so many are written.
fn with_written(count: usize, record: Reader) -> CheckReport {
    let mut rec = Recording::new();
    let x = rec.label("x").scratch::<u32>(8);
    rec.clear(x.slice(..count));
    record(&mut rec, x);
    checker().check(&rec).unwrap()
}

#[test]
fn downloads_and_operations_name_the_first_unwritten_element() {
    let readers: [(_, Reader); 5] = [
        ("download", |rec, x| _ = rec.download(x.slice(1..))),
        ("sort", |rec, x| rec.sort(Order::Ascending, x)),
        ("scan", |rec, x| rec.scan(Reduction::Sum, x.slice(3..), x.slice(..5))),
        ("map", |rec, x| rec.map("x + 1u", (("x", x),), x)),
        ("reduce", |rec, x| {
            let most = rec.scratch::<u32>(1);
            rec.reduce(Reduction::Max, x, most);
            rec.download(most);
        }),
    ];
    for (name, record) in readers {
        assert_clean(with_written(8, record));
        let report = with_written(7, record);
        let finding = only(&report, UnwrittenRead);
        assert_eq!((finding.command(), finding.element()), (1, Some("x[7]")), "{finding}");
        assert!(finding.message().starts_with(&format!("the {name} reads")), "{finding}");
        assert_eq!((finding.shader(), finding.witnesses()), (None, &[][..]));
    }
}

#[test]
fn a_compact_reads_only_what_it_keeps_and_writes_only_that_much() {
    fn compact<const DOWNLOADED: usize>(rec: &mut Recording, x: BufProxy<u32>) {
        let mask = rec.upload(&[0u32, 1, 0, 0, 1, 0, 0, 0]);
        let (kept, count) = (rec.label("kept").scratch(8), rec.scratch(1));
        rec.compact(x, mask, kept, count);
        rec.download(kept.slice(..DOWNLOADED));
    }
    assert_clean(with_written(5, compact::<2>));
    assert_eq!(only(&with_written(4, compact::<2>), UnwrittenRead).element(), Some("x[4]"));
    assert_eq!(only(&with_written(5, compact::<3>), UnwrittenRead).element(), Some("kept[2]"));
}

#[test]
fn a_download_of_a_scratch_image_names_the_texel() {
    let check = |rows: u32| {
        let mut rec = Recording::new();
        let image = rec.label("image").scratch_image(ImageDesc::new(Format::R32Uint, [3, 4]));
        rec.write_image(image.rect([0, 0], [3, rows]), vec![0u32; 3 * rows as usize]);
        rec.download_image::<u32>(image.rect([1, 1], [2, 2]));
        checker().check(&rec).unwrap()
    };
    assert_clean(check(3));
    assert_eq!(only(&check(2), UnwrittenRead).element(), Some("image[1, 2]"));
}

#[test]
fn indirect_counts_past_the_limit_or_never_written() {
    let check = |counts: &[u32]| {
        let mut rec = Recording::new();
        let buffer = rec.scratch::<u32>(3);
        rec.write(buffer.slice(..counts.len()), counts.to_vec());
        let nothing = shader("nothing", "@compute @workgroup_size(1) fn main() {}");
        rec.label("spawn").dispatch(&nothing, Grid::indirect(buffer), ());
        checker().check(&rec).unwrap()
    };
    assert_clean(check(&[1, 65_535, 1]));
    only(&check(&[1, 1]), UnwrittenRead);
    let report = check(&[1, 65_536, 1]);
    let finding = only(&report, IndirectPastLimit);
    assert_eq!((finding.command(), finding.label()), (1, Some("spawn")));
    assert!(finding.message().contains("(1, 65536, 1)"), "{finding}");
}

#[test]
fn an_index_in_the_expression_of_a_map() {
    assert_clean(with_written(0, |rec, x| rec.map("array(4u, 5u)[index / 4u]", (), x)));
    let report = with_written(0, |rec, x| rec.map("array(4u, 5u)[index / 3u]", (), x));
    assert!(only(&report, OutOfBoundsRead).message().starts_with("in the map"), "{report}");
}
