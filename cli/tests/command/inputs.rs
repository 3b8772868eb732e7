//! Data files in all their forms.

use serde_json::json;

use crate::support::{Folder, echo, npy, npy_with_header};

const FLAT: &str = r#"["n"]"#;

#[test]
fn every_npy_version_is_read() {
    let folder = Folder::with_echo("i32", FLAT);
    for (version, shape) in [(1, "(3,)"), (1, "(3L,)"), (2, "(3,)"), (3, "(3,)")] {
        let header = format!("{{'descr': '<i4', 'fortran_order': False, 'shape': {shape}}}");
        let file = npy_with_header(version, &header, &[1, -2, 3]);
        assert_eq!(folder.run_on(file).download("x"), json!([1, -2, 3]));
    }
}

#[test]
fn big_endian_and_fortran_order_are_converted() {
    let header = "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3, 2)}";
    let by_columns = [0u16, 100, 10, 110, 20, 120, 1, 101, 11, 111, 21, 121].map(u16::to_be_bytes);
    let file = npy_with_header(1, header, &by_columns);
    let by_rows = json!([0, 1, 10, 11, 20, 21, 100, 101, 110, 111, 120, 121]);
    assert_eq!(Folder::with_echo("u16", "[2, 3, 2]").run_on(file.clone()).download("x"), by_rows);
    assert_eq!(Folder::with_echo("u32", FLAT).run_on(file).download("x"), by_rows);
}

#[test]
fn exact_conversions_are_silent() {
    for (scalar, file, expected) in [
        ("u8", npy("<i8", "(2,)", &[0i64, 255]), json!([0, 255])),
        ("i32", npy("<f8", "(2,)", &[-0.0f64, -7.0]), json!([0, -7])),
        ("f32", npy("<f8", "(2,)", &[0.5, f64::NAN]), json!([0.5, "nan"])),
        ("f32", npy("<f2", "(2,)", &[0x3c00u16, 0xfc00]), json!([1.0, "-inf"])),
        ("f32", npy("|b1", "(2,)", &[1u8, 0]), json!([1.0, 0.0])),
        ("u64", npy("<i8", "()", &[i64::MAX]), json!([i64::MAX])),
    ] {
        let outcome = Folder::with_echo(scalar, FLAT).run_on(file);
        assert_eq!(outcome.download("x"), expected);
        assert_eq!(outcome.warnings(), [""; 0]);
    }
}

#[test]
fn rounding_floats_warns_once() {
    let outcome = Folder::with_echo("f32", FLAT).run_on(npy("<f8", "(3,)", &[0.1f64, 0.5, 0.3]));
    assert_eq!(outcome.download("x"), json!([0.1, 0.5, 0.3]));
    let warning = "warning: `x.npy` holds f64 and `x` holds f32, so 2 of 3 values were rounded";
    assert_eq!(outcome.warnings(), [warning]);
}

#[test]
fn other_losses_name_the_first_element() {
    for (scalar, file, words) in [
        ("u32", npy("<i8", "(3,)", &[1i64, -4, -5]), "element 1 is -4"),
        ("u8", npy("<i4", "(2, 2)", &[1, 2, 256, 3]), "element 2 at [1, 0] is 256"),
        ("i32", npy("<f4", "(2,)", &[1.0f32, 2.5]), "element 1 is 2.5"),
        ("i32", npy("<f4", "(1,)", &[f32::NAN]), "element 0 is nan"),
        ("f32", npy("<i4", "(1,)", &[16_777_217]), "element 0 is 16777217"),
        ("f32", npy("<f8", "(1,)", &[1e300f64]), "element 0 is 1e300"),
    ] {
        let place = "job.toml:3: command 0";
        Folder::with_echo(scalar, FLAT).run_on(file).fails(2, &[place, "x.npy", scalar, words]);
    }
}

#[test]
fn a_file_truncated_anywhere_is_refused() {
    let folder = Folder::with_echo("f32", FLAT);
    let file = npy("<f4", "(3,)", &[1f32, 2.0, 3.0]);
    for len in [7, 9, 40, file.len() - 12, file.len() - 1] {
        folder.run_on(file[..len].to_vec()).fails(2, &["x.npy", "truncated"]);
    }
}

#[test]
fn files_that_are_no_plain_array_are_refused() {
    let folder = Folder::with_echo("f32", FLAT);
    for (file, words) in [
        (Vec::new(), "not a `.npy` file"),
        (b"1.0,2.0\n".to_vec(), "not a `.npy` file"),
        (b"PK\x03\x04\x2d\0\0\0".to_vec(), "`.npz`"),
        (b"\x80\x04\x95\x94\0\0\0\0".to_vec(), "a Python pickle"),
        (npy("|O", "(1,)", &[0u8; 9]), "|O"),
        (npy("<M8[ns]", "(1,)", &[0i64]), "<M8[ns]"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "4294967295 bytes"),
        (npy_with_header(9, "{}", &[0u8]), "version 9.0"),
        (npy_with_header(1, "{'descr': ", &[0u8]), "header is not valid"),
        (npy("<c8", "(1,)", &[0f32; 2]), "<c8"),
        (npy("<f4", "(1,)", &[0f32; 2]), "longer than one array"),
        (npy("<f4", "(1000000000000,)", &[0f32]), "4000000000000 bytes"),
        (npy("<f4", "(4294967296, 4294967296)", &[0f32]), "shape"),
        (npy("<f4", "(-1,)", &[0f32]), "shape"),
    ] {
        folder.run_on(file).fails(2, &["x.npy", words]);
    }
}

#[test]
fn a_bin_file_takes_the_type_of_its_buffer() {
    let folder = Folder::with_echo("i16", FLAT);
    folder.write("X.BIN", [1, 0, 0xfe, 0xff]).write("odd.bin", [1, 2, 3]);
    assert_eq!(folder.gpureel("run job.toml --in x=X.BIN --json").download("x"), json!([1, -2]));
    folder.gpureel("run job.toml --in x=odd.bin").fails(2, &["odd.bin", "3 bytes", "i16"]);
}

#[test]
fn a_npy_file_named_bin_is_not_taken_for_raw_data() {
    let folder = Folder::with_echo("u32", FLAT);
    folder.write("x.bin", npy("<u4", "(2,)", &[5u32, 6]));
    for command in ["run", "batch"] {
        let outcome = folder.on_cpu(&format!("{command} job.toml --in x=x.bin --out x=y.npy"));
        outcome.fails(2, &["`x.bin`", "it is a `.npy` file"]);
    }
}

#[cfg(unix)]
#[test]
fn an_input_can_come_through_a_pipe() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, &npy("<u4", "(2,)", &[5u32, 6])).unwrap();
    drop(writer);
    let folder = Folder::with_echo("u32", FLAT);
    let mut command = folder.command("run job.toml --in x=/dev/stdin --json");
    command.stdin(reader);
    assert_eq!(crate::support::Outcome::of(command).download("x"), json!([5, 6]));
}

#[test]
fn paths_in_a_file_are_relative_to_it() {
    let job = echo("u32", FLAT, r#", file = "data/x.npy""#, r#", expect_file = "y.bin""#);
    let folder = Folder::with_job(&job);
    folder.write("sub/job.toml", folder.read("job.toml"));
    folder.write("sub/data/x.npy", npy("<u4", "(1,)", &[7u32])).write("sub/y.bin", [7, 0, 0, 0]);
    folder.gpureel("test sub/job.toml").succeeds();
    folder.gpureel("test job.toml").fails(2, &["job.toml:3", "cannot read", "x.npy"]);
}

#[test]
fn an_input_replaces_any_data_and_run_ignores_expectations() {
    for data in [", values = [1, 2, 3]", ", fill = 9", r#", file = "absent.npy""#] {
        for expect in [", expect = [1, 2, 3]", r#", expect_file = "absent.npy""#] {
            let folder = Folder::with_job(&echo("u32", FLAT, data, expect));
            assert_eq!(folder.run_on(npy("<u4", "(1,)", &[7u32])).download("x"), json!([7]));
        }
    }
}

#[test]
fn an_input_must_fit_exactly_one_upload() {
    let folder = Folder::with_echo("u8", "[1]");
    folder.write("x.bin", [1]);
    folder.gpureel("run job.toml").fails(2, &["job.toml:3", "--in x=PATH"]);
    folder.gpureel("run job.toml --in xx=x.bin").fails(2, &["`xx`", "did you mean `x`"]);
    folder.gpureel("run job.toml --in x=x.bin --in x=x.bin").fails(2, &["`x` is given twice"]);
    folder.gpureel("run job.toml --in x=absent.npy").fails(2, &["cannot read `absent.npy`"]);

    let twice = r#" }, { op = "upload", buffer = "x", fill = 2"#;
    let folder = Folder::with_job(&echo("u8", "[1]", &format!(", fill = 1{twice}"), ""));
    assert_eq!(folder.gpureel("run job.toml --json").download("x"), json!([2]));
    folder.run_on(npy("|u1", "(1,)", &[1u8])).fails(2, &["several uploads", "0 and 1"]);
}
