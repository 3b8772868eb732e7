//! What `run` prints and saves.

use serde_json::json;

use crate::support::{Folder, echo, npy, split_npy};

const TWO_DOWNLOADS: &str = r#"commands = [
    { op = "upload", buffer = "x", values = [1, 2, 3, 4, 5, 6] },
    { op = "download", buffer = "x" },
    { op = "download", buffer = "x[1..3]", name = 'a"b' },
]
buffers.x = { type = "u8", shape = [2, 3] }"#;

#[test]
fn every_type_survives_a_round_trip_with_its_shape() {
    let types = [
        ("u8", "|u1"),
        ("i8", "|i1"),
        ("u16", "<u2"),
        ("i16", "<i2"),
        ("u32", "<u4"),
        ("i32", "<i4"),
        ("u64", "<u8"),
        ("i64", "<i8"),
        ("f16", "<f2"),
        ("f32", "<f4"),
        ("f64", "<f8"),
    ];
    for (scalar, descr) in types {
        let size: u8 = descr[2..].parse().unwrap();
        let bytes = Vec::from_iter((0..15 * size).map(|index| 255 - index));
        let folder = Folder::with_echo(scalar, r#"["h", "w"]"#);
        folder.write("x.npy", npy(descr, "(3, 5)", &bytes));
        let outcome = folder.gpureel("run job.toml --in x=x.npy --out x=Y.NPY --out x=y.bin");
        assert_eq!(outcome.succeeds().stdout, "");
        let header = format!("{{'descr':'{descr}','fortran_order':False,'shape':(3,5,),}}");
        assert_eq!(split_npy(&folder.read("Y.NPY")), (header, bytes.as_slice()));
        assert_eq!(folder.read("y.bin"), bytes);
    }
}

#[test]
fn downloads_that_are_not_saved_are_printed() {
    let folder = Folder::with_job(TWO_DOWNLOADS);
    let text = "x: u8[2, 3] = [1, 2, 3, 4, 5, 6]\na\"b: u8[2] = [2, 3]\n";
    assert_eq!(folder.gpureel("run job.toml").succeeds().stdout, text);
    let printed = folder.gpureel("run job.toml --json --out x=x.bin").json();
    assert_eq!(printed, json!({ "downloads": { "a\"b": [2, 3] } }));
}

#[test]
fn a_long_download_is_shortened_except_as_json() {
    let values = Vec::from_iter(0..100);
    let folder = Folder::with_job(&echo("i32", "[100]", &format!(", values = {values:?}"), ""));
    let text = "x: i32[100] = [0, 1, 2, 3, 4, 5, 6, 7, ..., 92, 93, 94, 95, 96, 97, 98, 99]\n";
    assert_eq!(folder.gpureel("run job.toml").succeeds().stdout, text);
    assert_eq!(folder.gpureel("run job.toml --json").download("x"), json!(values));
}

#[test]
fn json_keeps_extreme_values() {
    let run = |scalar, values: &str| {
        let job = echo(scalar, r#"["n"]"#, &format!(", values = {values}"), "");
        Folder::with_job(&job).gpureel("run job.toml --json").download("x")
    };
    let floats = json!(["nan", "inf", "-inf", 2.0, 1e-7]);
    assert_eq!(run("f32", "[nan, inf, -inf, 2, 1e-7]"), floats);
    assert_eq!(
        run("u64", r#"["18446744073709551615", 0xff, 1_000]"#),
        json!([u64::MAX, 255, 1000])
    );
    assert_eq!(run("i64", "[-9223372036854775808, 3.0]"), json!([i64::MIN, 3]));
}

#[test]
fn a_bad_destination_fails_before_a_device_is_needed_and_writes_nothing() {
    let folder = Folder::with_job(TWO_DOWNLOADS);
    folder.write("folder.npy/file", "");
    for (out, words) in [
        ("xx=y.npy", "did you mean `x`"),
        ("x=absent/y.npy", "cannot write `absent/y.npy`"),
        ("x=folder.npy", "directory"),
        ("x=y.csv", "`.npy` or `.bin`"),
        ("a\"b=./first.npy", "cannot both be saved"),
    ] {
        let arguments = format!("run job.toml --device absent --out x=first.npy --out {out}");
        folder.gpureel(&arguments).fails(2, &[words]);
        assert_eq!(folder.names(), ["folder.npy", "job.toml"]);
    }
}

#[test]
fn a_failed_run_leaves_an_earlier_output_alone() {
    let folder = Folder::with_job(TWO_DOWNLOADS);
    folder.write("y.bin", "earlier");
    folder.gpureel("run job.toml --out x=y.bin --budget 1").fails(3, &["budget"]);
    assert_eq!(folder.read("y.bin"), b"earlier");
    assert_eq!(folder.names(), ["job.toml", "y.bin"]);
}

#[cfg(unix)]
#[test]
fn outputs_have_the_permissions_and_links_of_ordinary_writes() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with_job(TWO_DOWNLOADS);
    folder.write("old.bin", "");
    fs::set_permissions(folder.path("old.bin"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("old.bin", folder.path("link.bin")).unwrap();
    symlink("/dev/stdout", folder.path("stream.bin")).unwrap();
    let outcome =
        folder.gpureel("run job.toml --out x=new.bin --out x=link.bin --out a\"b=stream.bin");
    assert_eq!(outcome.succeeds().stdout, "\x02\x03");
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("new.bin"), mode("old.bin")), (mode("job.toml"), 0o640));
    assert_eq!(folder.read("old.bin"), [1, 2, 3, 4, 5, 6]);
}
