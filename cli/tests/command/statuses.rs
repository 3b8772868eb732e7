//! Exit statuses, `gpureel test` and `gpureel devices`.

use crate::support::{Folder, Outcome, echo, gpureel};

fn expecting(scalar: &str, values: &str, expect: &str) -> String {
    echo(scalar, r#"["n"]"#, &format!(", values = {values}"), &format!(", {expect}"))
}

fn test(scalar: &str, values: &str, expect: &str) -> Outcome {
    Folder::with_job(&expecting(scalar, values, expect)).gpureel("test job.toml")
}

#[test]
fn a_difference_gives_1_with_its_count_and_first_element() {
    let words = ["job.toml:4: command 1", "`x`", "2 of 4", "element 1, which is 2, not 7"];
    test("u32", "[1, 2, 3, 4]", "expect = [1, 7, 3, 8]").fails(1, &words);
    test("i64", "[9007199254740993]", "expect = [9007199254740992]").fails(1, &["1 of 1"]);
}

#[test]
fn tolerances_widen_a_comparison() {
    test("f32", "[0.1, nan, -0.0]", "expect = [0.1, nan, 0]").succeeds();
    test("f32", "[100]", "expect = [102], atol = 1, rtol = 0.01").succeeds();
    test("f32", "[100]", "expect = [102], atol = 1").fails(1, &["100.0, not 102.0"]);
    test("f32", "[100]", "expect = [102], rtol = 0.01").fails(1, &["100.0, not 102.0"]);
}

#[test]
fn a_test_needs_an_expectation_that_fits() {
    test("u32", "[1]", "name = 'y'").fails(1, &["job.toml", "`expect`"]);
    test("u32", "[1]", "expect = [1, 2]").fails(2, &["job.toml:4", "2 elements", "has 1"]);
    test("u32", "[1]", "expect_file = 'absent.npy'").fails(2, &["job.toml:4", "absent.npy"]);
}

#[test]
fn a_folder_is_tested_to_its_end() {
    let folder = Folder::with_job(&expecting("u8", "[1]", "expect = [1]"));
    folder.write("all/z/deep.TOML", folder.read("job.toml"));
    folder.write("all/a.toml", format!("format = 1\n{}", expecting("u8", "[1]", "expect = [2]")));
    folder.write("all/notes.txt", "").write("all/._a.toml", "\0").write("all/Cargo.toml", "");
    let outcome = folder.gpureel("test all job.toml");
    let lines = "FAILED all/a.toml\nok     all/z/deep.TOML\nok     job.toml\n2 passed, 1 failed\n";
    assert_eq!(outcome.fails(1, &["a.toml:4"]).stdout.replace('\\', "/"), lines);

    let outcome = folder.write("all/0.toml", "").gpureel("test all");
    assert!(outcome.fails(2, &["0.toml", "a.toml"]).stdout.ends_with("1 passed, 2 failed\n"));
}

#[test]
fn wrong_arguments_give_2() {
    let folder = Folder::with_job("");
    folder.write("empty/notes.txt", "");
    for (arguments, words) in [
        ("test empty", "no `.toml` files"),
        ("test absent", "cannot read `absent`"),
        ("run absent.toml", "cannot read `absent.toml`"),
        ("run job.toml --in x.npy", "NAME=PATH"),
        ("run job.toml --size n=-1", "`-1` is not an integer"),
        ("run job.toml --budget plenty", "plenty"),
        ("run job.toml --backend abacus", "wgpu"),
    ] {
        folder.gpureel(arguments).fails(2, &[words]);
    }
    let mut command = folder.command("run job.toml");
    command.env("GPUREEL_BACKEND", "abacus");
    Outcome::of(command).fails(2, &["abacus", "wgpu"]);
    let mut command = folder.command("run job.toml");
    command.env("GPUREEL_BACKEND", "");
    Outcome::of(command).succeeds();
}

#[test]
fn a_missing_device_gives_3_unless_the_file_is_wrong() {
    gpureel("run examples/smooth.toml --device abacus").fails(3, &["abacus"]);
    let outcome = gpureel("test tests/cases/core --device abacus");
    assert_eq!(outcome.fails(3, &["abacus"]).stderr.matches("abacus").count(), 1);
    gpureel("run tests/cases/refused/wrong-scalar.toml --device abacus").fails(2, &["heights"]);
}

#[test]
fn a_valid_size_with_no_room_gives_3() {
    let vast = "[1_000_000_000_000_000]";
    Folder::with_job(&echo("f32", vast, ", fill = 1", ""))
        .gpureel("run job.toml")
        .fails(3, &["`x`"]);
    let job = echo("f32", vast, "", "").replace("upload", "clear");
    Folder::with_job(&job).gpureel("run job.toml").fails(3, &["4000000000000000"]);
}

#[test]
fn a_budget_holds_for_plans_and_runs() {
    let chain = "tests/cases/core/long-chain.toml";
    for command in ["plan", "run", "test"] {
        gpureel(&format!("{command} {chain} --budget 10MiB")).succeeds();
        gpureel(&format!("{command} {chain} --budget 5MiB")).fails(3, &["5242880"]);
    }
}

#[test]
fn an_input_that_does_not_fit_leads_to_batch() {
    const HINT: &str = "try `gpureel batch`";
    let folder = Folder::with_echo("u32", r#"["n"]"#);
    folder.write("x.bin", vec![0; 4096]);
    folder.gpureel("run job.toml --in x=x.bin --budget 1KiB").fails(3, &["budget", HINT]);

    // Its other buffer is far past any device's limit.
    let text = "commands = [
            { op = 'upload', buffer = 'x' },
            { op = 'download', buffer = 'wide' },
        ]
        buffers.x = { type = 'u32', shape = ['n'] }
        buffers.wide = { type = 'u32', shape = ['n', 1073741824] }";
    folder.write("wide.toml", format!("format = 1\n{text}"));
    folder.gpureel("run wide.toml --in x=x.bin").fails(3, &["max_buffer_size", HINT]);
}

#[test]
fn the_first_listed_device_runs() {
    let outcome = gpureel("devices");
    assert!(outcome.succeeds().stdout.starts_with("0: "), "{outcome:?}");
    gpureel("test examples --backend wgpu --device 0").succeeds();
}

#[test]
fn an_option_is_refused_where_it_would_do_nothing() {
    let folder = Folder::with_job("");
    for arguments in [
        "plan job.toml --backend cuda",
        "check job.toml --device 0",
        "pack job.toml -o a.reel --deadline 1",
        "devices --allow-ptx",
    ] {
        folder.gpureel(arguments).fails(2, &["unexpected argument"]);
    }
    // Variables are set for other commands too.
    for arguments in ["plan job.toml", "check job.toml", "pack job.toml -o a.reel"] {
        let mut command = folder.command(arguments);
        command.env("GPUREEL_BACKEND", "cpu,wgpu").env("GPUREEL_DEVICE", "abacus");
        Outcome::of(command).succeeds();
    }
}

#[test]
fn an_unaligned_range_too_vast_to_plan_gives_3() {
    let folder = Folder::with_job(
        r#"commands = [{ op = "clear", buffer = "x[1..]" }, { op = "download", buffer = "x[..1]" }]
        buffers.x = { type = "u8", shape = [1_000_000_000_000_001] }"#,
    );
    folder.gpureel("plan job.toml").fails(3, &["job.toml:2: command 0", "1000000000000000 bytes"]);
    folder.gpureel("run job.toml").fails(3, &["job.toml:2: command 0"]);
}

#[test]
fn an_error_with_no_line_still_names_the_file() {
    let folder = Folder::with_job(&expecting("u32", "[1, 2]", "expect = [1, 2]"));
    for command in ["plan", "run", "test"] {
        let outcome = folder.gpureel(&format!("{command} job.toml --budget 4"));
        outcome.fails(3, &["error: job.toml: 8 bytes", "the memory budget is 4 bytes\n"]);
    }
    folder.gpureel("run job.toml --out y=y.npy").fails(2, &["error: job.toml: no download"]);
}
