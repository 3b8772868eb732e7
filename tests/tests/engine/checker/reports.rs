//! What a report holds, and what a checker takes.

use std::time::Duration;

use gpureel::FindingKind::OutOfBoundsWrite;
use gpureel::{Checker, Engine, ErrorKind, Grid, Inputs, Recording, Shader};
use gpureel_tests::{TestEngine, increment, shader};

use super::{assert_clean, checker, only};

const DATA: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;";

fn dispatched(shader: &Shader, times: usize) -> Recording {
    let mut rec = Recording::new();
    let data = rec.buffer::<u32>(4);
    (0..times).for_each(|_| rec.label("step").dispatch(shader, Grid::groups(2), data));
    rec
}

#[test]
fn a_finding_prints_both_sides_of_a_race_and_appears_once() {
    let wgsl = format!(
        "{DATA}\r\n@compute @workgroup_size(1)\r\nfn main(@builtin(workgroup_id) id: vec3u) {{\r\n\
         \tlet größe = data[1u - id.x];\r\n\tdata[id.x] = größe;\r\n}}"
    );
    let report =
        checker().check(&dispatched(&shader("swap", &format!("\u{feff}{wgsl}")), 50)).unwrap();
    let [finding] = report.findings() else { panic!("{report}") };
    assert!(finding.location().file().ends_with("reports.rs"));
    let text = report.to_string().replace(&finding.location().to_string(), "here");
    insta::assert_snapshot!(text, @r"
    here: command 0 (`step`): data race between workgroups in shader `swap`: one workgroup writes `data[0]` and another reads it, and nothing orders workgroups
      ┌─ swap:5:2
    5 │  data[id.x] = größe;
      │  ^^^^^^^^^^^^^^^^^^ global invocation (0, 0, 0) in workgroup (0, 0, 0) writes it
      ┌─ swap:4:14
    4 │  let größe = data[1u - id.x];
      │              ^^^^^^^^^^^^^^^ global invocation (1, 0, 0) in workgroup (1, 0, 0) reads it
    ");
}

#[test]
fn a_bug_in_an_imported_module_is_shown_in_that_module() {
    let module = format!("{DATA}\n\nfn put(i: u32) {{\n    data[i] = 1u;\n}}");
    let main = "import package::lib::put;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) { put(4u * id.x); }";
    let shader = Shader::wgsl("main", main).module("package::lib", &module).build().unwrap();
    let report = checker().check(&dispatched(&shader, 1)).unwrap();
    let witness = &only(&report, OutOfBoundsWrite).witnesses()[0];
    assert_eq!((witness.file(), witness.line()), (Some("package::lib"), Some(4)));
    assert_eq!((witness.snippet(), witness.column()), (Some("    data[i] = 1u;"), Some(5)));
}

#[test]
fn ports_are_supplied_and_the_results_are_those_of_a_run() {
    let engine = TestEngine::cpu();
    let counts = engine.persistent::<u32>(3).unwrap();
    let mut rec = Recording::new();
    let port = rec.external::<u32>("counts", 3);
    rec.dispatch(&increment(), Grid::threads(3), port.buffer());
    let out = rec.download(port.buffer());
    let inputs = Inputs::new().with(port, &counts);
    engine.run_recording_with(&rec, &inputs).unwrap();
    let report = Checker::with_engine(&engine).unwrap().check_with(&rec, &inputs).unwrap();
    assert_eq!((report.is_clean(), report.downloads().read(out).unwrap()), (true, vec![2; 3]));
    assert_eq!(engine.run_recording_with(&rec, &inputs).unwrap().read(out).unwrap(), [3; 3]);
}

#[test]
fn a_run_that_is_stopped_is_never_clean_and_keeps_its_findings() {
    let engine = TestEngine::cpu_with(Engine::builder().deadline(Duration::from_millis(300)));
    let checker = Checker::with_engine(&engine).unwrap();
    let endless = |index: u32| {
        let main =
            format!("@compute @workgroup_size(1) fn main() {{ while data[{index}] == 0u {{}} }}");
        checker.check(&dispatched(&shader("endless", &format!("{DATA} {main}")), 1))
    };
    assert!(matches!(endless(3).unwrap_err().kind(), ErrorKind::PastDeadline { .. }));
    let report = endless(4).unwrap();
    assert_eq!(report.findings()[0].element(), Some("data[4]"));
    assert!(matches!(
        report.downloads().wait().unwrap_err().kind(),
        ErrorKind::PastDeadline { .. }
    ));
    assert_clean(checker.check(&Recording::new()).unwrap());
}

#[test]
fn it_needs_the_cpu_backend() {
    let error = Checker::with_engine(&TestEngine::start()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Unsupported { .. }), "{error}");
}
