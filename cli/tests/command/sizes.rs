//! Where named sizes get their values.

use serde_json::json;

use crate::support::{Folder, Outcome, echo, npy};

const SIX: &str = ", values = [1, 2, 3, 4, 5, 6]";

fn run(shape: &str, upload: &str, defaults: &str, options: &str) -> Outcome {
    let folder = Folder::with_job(&format!("{}[sizes]\n{defaults}", echo("u8", shape, upload, "")));
    folder.write("rows.npy", npy("|u1", "(2, 3)", &[1u8, 2, 3, 4, 5, 6]));
    folder.gpureel(&format!("run job.toml {options}"))
}

#[test]
fn sizes_come_from_the_caller_or_the_data_before_the_table() {
    for (shape, upload, defaults, options, settled) in [
        (r#"["n"]"#, ", fill = 1", "n = 2", "", "[2]"),
        (r#"["n"]"#, ", fill = 1", "n = 2", "--size n=3", "[3]"),
        (r#"["n"]"#, SIX, "n = 2", "", "[6]"),
        (r#"["n"]"#, SIX, "", "--size n=6", "[6]"),
        (r#"["n"]"#, "", "", "--in x=rows.npy", "[6]"),
        (r#"["h", "w"]"#, "", "h = 9", "--in x=rows.npy", "[2, 3]"),
        (r#"["n", 3]"#, SIX, "n = 9", "", "[2, 3]"),
        (r#"["n", 3]"#, ", values = []", "", "", "[0, 3]"),
        (r#"["n", "n+1"]"#, SIX, "", "", "[2, 3]"),
        (r#"["h", "w"]"#, SIX, "w = 2", "", "[3, 2]"),
        (r#"["h", "w"]"#, SIX, "w = 2", "--size h=1", "[1, 6]"),
        (r#"["h", "2*k"]"#, SIX, "h = 9\nk = 1", "", "[3, 2]"),
        (r#"["blocks"]"#, ", fill = 1", "blocks = 'n/4'\nn = 9", "", "[3]"),
        ("[]", ", values = [1]", "", "", "[]"),
    ] {
        let outcome = run(shape, upload, defaults, options);
        let start = format!("x: u8{settled} = ");
        assert!(outcome.succeeds().stdout.starts_with(&start), "{shape} {options}: {outcome:?}");
    }
}

#[test]
fn sizes_that_are_missing_or_disagree_are_refused() {
    for (shape, upload, defaults, options, words) in [
        (r#"["n"]"#, SIX, "", "--size n=5", "`n` is 5 from `--size`, but 6 from the upload `x`"),
        (r#"["n"]"#, ", fill = 1", "", "--size n=1 --size n=2", "`n` is 1"),
        (r#"["len"]"#, SIX, "", "--size lem=6", "did you mean `len`"),
        (r#"["n"]"#, ", fill = 1", "", "", "--size n=N"),
        (r#"["2*n"]"#, SIX, "", "", "`n` of `x` has no value"),
        (r#"["h", "w"]"#, SIX, "", "", "`h` of `x` has no value"),
        (r#"["h", "w"]"#, SIX, "h = 2\nw = 2", "", "6 elements, but `x` has 4 (h = 2 from"),
        (r#"["n", 4]"#, SIX, "", "", "6 elements, which no value of `n` fits"),
        (r#"["n", "n"]"#, "", "", "--in x=rows.npy", "`n` is 2 from `rows.npy`, but 3"),
        ("[3, 2]", "", "", "--in x=rows.npy", "shape [2, 3], but `x` has [3, 2]"),
        ("[1, 2, 3]", "", "", "--in x=rows.npy", "flat data or the shape [1, 2, 3]"),
        (r#"["n-3"]"#, ", fill = 1", "n = 1", "", "is -2, which is negative (n = 1"),
        (r#"["1/n"]"#, ", fill = 1", "n = 0", "", "divides by zero"),
        (r#"["a"]"#, ", fill = 1", "a = 'b'\nb = 'a'", "", "has none either"),
        (r#"["x"]"#, SIX, "", "", "`x` is a buffer"),
        ("[6]", SIX, "x = 1", "", "`x` is a buffer"),
        ("[-1]", SIX, "", "", "not -1"),
    ] {
        run(shape, upload, defaults, options).fails(2, &["job.toml", words]);
    }
}

#[test]
fn sizes_stand_in_ranges() {
    let folder = Folder::with_job(
        r#"commands = [
            { op = "upload", buffer = "x", values = [1, 2, 3, 4, 5] },
            { op = "copy", from = "x[n/2..]", to = "x[ .. n - n/2 ]" },
            { op = "upload", buffer = "x[n-1..n]", values = [9] },
            { op = "download", buffer = "x" },
        ]
        buffers.x = { type = "u32", shape = ["n"] }"#,
    );
    assert_eq!(folder.gpureel("run job.toml --json").download("x"), json!([4, 5, 3, 4, 9]));
}

#[test]
fn a_plan_needs_sizes_but_no_data() {
    for upload in ["", ", fill = 7"] {
        let folder = Folder::with_job(&echo("f32", r#"["n"]"#, upload, ""));
        let plan = folder.gpureel("plan job.toml --size n=268435456 --json").json();
        assert_eq!(plan["peak_bytes"], 1 << 30);
        folder.gpureel("plan job.toml").fails(2, &["--size n=N"]);
    }
}

#[test]
fn a_plan_is_the_same_with_and_without_data() {
    let folder = Folder::with_job(
        r#"commands = [
            { op = "upload", buffer = "x" },
            { op = "upload", buffer = "y[1..3]" },
            { op = "download", buffer = "z", name = "zeros" },
            { op = "upload", buffer = "z" },
            { op = "download", buffer = "x" },
            { op = "download", buffer = "y" },
            { op = "download", buffer = "z" },
        ]
        buffers.x = { type = "u32", shape = [2] }
        buffers.y = { type = "u32", shape = [4] }
        buffers.z = { type = "u32", shape = [2] }"#,
    );
    folder.write("two.bin", [1; 8]);
    let with_data = folder.gpureel("plan job.toml --in x=two.bin --in y=two.bin --in z=two.bin");
    assert_eq!(folder.gpureel("plan job.toml").succeeds().stdout, with_data.succeeds().stdout);
}
