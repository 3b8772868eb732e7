//! Input files of other types and orders, read in chunks.

use std::ops::ControlFlow;

use gpureel::{BatchOutcome, Result};
use gpureel_tests::TestEngine;

use super::*;

const ECHO: &str = r#"format = 1
    buffers.x = { type = "f32", shape = ["n", 3] }
    commands = [{ op = "upload", buffer = "x" }, { op = "download", buffer = "x" }]"#;

/// Big-endian `f64`s.
fn npy(shape: &str, is_fortran: bool, values: impl Iterator<Item = f64>) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let text = format!("{{'descr': '>f8', 'fortran_order': {order}, 'shape': {shape}}}\n");
    let mut bytes = [b"\x93NUMPY\x03\0", &(text.len() as u32).to_le_bytes()[..]].concat();
    bytes.extend(text.bytes().chain(values.flat_map(f64::to_be_bytes)));
    bytes
}

fn echo_with(site: &Site, arguments: JobArguments) -> Result<(Array, BatchOutcome)> {
    let job = Job::parse(ECHO, "echo.toml")?;
    let batch = Batch::new(&job, arguments).chunk_rows(7).output("x", site.path("y.npy"));
    let outcome = batch.run(&TestEngine::cpu())?;
    Ok((Array::load_npy(site.path("y.npy"))?, outcome))
}

fn echo(name: &str, file: Vec<u8>) -> Result<(Array, BatchOutcome)> {
    let site = Site::new(0);
    fs::write(site.path(name), file).unwrap();
    echo_with(&site, JobArguments::new().input_file("x", site.path(name)))
}

#[test]
fn every_kind_of_input_gives_its_rows() {
    let expected = Vec::from_iter((0..60u8).map(f32::from));
    let by_columns = (0..60).map(|index| f64::from(index % 20 * 3 + index / 20));
    let in_memory =
        JobArguments::new().input("x", Array::new(&[60], Vec::from_iter(0..60u8)).unwrap());
    for result in [
        echo("x.npy", npy("(20, 3)", true, by_columns)),
        echo("x.npy", npy("(60,)", false, (0..60).map(f64::from))),
        echo("x.bin", bytemuck::cast_slice(&expected).to_vec()),
        echo_with(&Site::new(0), in_memory),
    ] {
        let (array, outcome) = result.unwrap();
        assert_eq!((array.shape(), array.to_vec().as_ref()), (&[20, 3][..], Ok(&expected)));
        assert_eq!(outcome.warnings().count(), 0);
    }
}

#[test]
fn conversions_speak_of_the_whole_file() {
    let with = |value| {
        let values =
            (0..60).map(move |index| if index % 10 == 9 && index > 30 { value } else { 0.0 });
        npy("(20, 3)", false, values)
    };
    assert_refused(echo("x.npy", with(1e39)), &["element 39 at [13, 0] is 1e39"]);
    let (_, outcome) = echo("x.npy", with(0.1)).unwrap();
    let warnings = Vec::from_iter(outcome.warnings());
    assert!(matches!(warnings[..], [only] if only.ends_with("3 of 60 values were rounded")));
}

#[test]
fn a_file_of_the_wrong_length_is_refused() {
    assert_refused(echo("x.npy", npy("(20, 3)", false, (0..59).map(f64::from))), &["truncated"]);
    assert_refused(echo("x.npy", npy("(30, 2)", false, (0..60).map(f64::from))), &["[30, 2]"]);
    assert_refused(echo("x.bin", vec![0; 13]), &["not a whole number of f32"]);
}

#[test]
fn inputs_with_no_rows_are_given_whole_and_are_watched_too() {
    const SCALED: &str = r#"format = 1
        commands = [
            { op = "upload", buffer = "gain" },
            { op = "upload", buffer = "bias", file = "bias.npy" },
            { op = "upload", buffer = "x" },
            { op = "map", inputs = { a = "x", g = "gain", b = "bias" }, output = "x", expr = "a * g + b" },
            { op = "download", buffer = "x" },
        ]
        buffers.x = { type = "f32", shape = ["n"] }
        buffers.gain = { type = "f32", shape = [1] }
        buffers.bias = { type = "f32", shape = [1] }"#;
    let (site, engine) = (Site::new(100), TestEngine::cpu());
    let save = |name, value: i8| Array::new(&[1], &[value]).unwrap().save(site.path(name)).unwrap();
    save("gain.npy", 3);
    save("bias.npy", 1);
    let job = Job::parse(SCALED, site.path("scaled.toml")).unwrap();
    let arguments = JobArguments::new().input_file("x", site.path("x.npy"));
    let arguments = arguments.input_file("gain", site.path("gain.npy"));
    let to = |name| Batch::new(&job, arguments.clone()).chunk_rows(9).output("x", site.path(name));
    assert_refused(to("bias.npy").validate(), &["it is the input `bias`"]);

    assert_refused(to("y.npy").memory_budget(3).run(&engine), &["`gain` does not lead with `n`"]);

    let stopped = to("y.npy").run_with_progress(&engine, |progress| match progress.done_rows() {
        0 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    assert_refused(stopped, &["stopped"]);
    save("bias.npy", 2);
    assert_refused(
        to("y.npy").resume(true).run(&engine),
        &["the data file of command 1 has changed"],
    );
    save("bias.npy", 1);
    to("y.npy").resume(true).run(&engine).unwrap();
    let y = Array::load_npy(site.path("y.npy")).unwrap().to_vec::<f32>().unwrap();
    assert!(y.into_iter().eq(site.x.iter().map(|value| value * 3.0 + 1.0)));
}
