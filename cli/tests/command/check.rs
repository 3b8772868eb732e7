//! `gpureel check`.

use serde_json::{Value, json};

use crate::support::{Folder, gpureel, npy};

/// Its shader's store is on line 11.
fn job(statement: &str) -> Folder {
    Folder::with_job(&format!(
        r#"buffers.x = {{ type = "f32", shape = ["n"] }}
commands = [
    {{ op = "upload", buffer = "x", values = [1, 0, 3] }},
    {{ op = "dispatch", shader = "invert", threads = ["n"], bind = {{ x = "x" }}, label = "flip" }},
]
shaders.invert.wgsl = '''
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u) {{
    {statement}
}}
'''
"#
    ))
}

#[test]
fn a_finding_gives_status_1_and_the_line_of_the_file() {
    let folder = job("x[id.x] = 1.0;");
    let outcome = folder.gpureel("check job.toml");
    assert_eq!(
        outcome.fails(1, &[]).stdout,
        "job.toml:5: command 1 (`flip`): out-of-bounds write in shader `invert`: `x[3]` is outside `x`, \
         whose length is 3\n   ┌─ job.toml:11:5\n11 │     x[id.x] = 1.0;\n   │     ^^^^^^^^^^^^^ \
         global invocation (3, 0, 0) in workgroup (0, 0, 0) writes it\n\njob.toml: 1 finding\n"
    );

    let outcome = folder.gpureel("check job.toml --json");
    let printed: Value = serde_json::from_str(&outcome.fails(1, &[]).stdout).unwrap();
    let (finding, witness) = (&printed["findings"][0], &printed["findings"][0]["witnesses"][0]);
    assert_eq!(
        json!([finding["kind"], finding["element"], witness["line"], witness["global_id"]]),
        json!(["OutOfBoundsWrite", "x[3]", 11, [3, 0, 0]])
    );

    folder.write("four.npy", npy("<f4", "(4,)", &[0f32; 4]));
    let outcome = folder.gpureel("check job.toml --in x=four.npy");
    assert_eq!(outcome.succeeds().stdout, "job.toml: no findings\n");
}

#[test]
fn an_infinity_is_a_finding_on_request() {
    let folder = job("if id.x < 3u { x[id.x] = 1.0 / x[id.x]; }");
    folder.gpureel("check job.toml").succeeds();
    let outcome = folder.gpureel("check job.toml --non-finite");
    assert!(outcome.fails(1, &[]).stdout.contains("gives inf, from 1.0, 0.0"), "{outcome:?}");
}

#[test]
fn a_run_that_cannot_end_or_start_is_no_pass() {
    job("while x[1] == 0.0 {}").gpureel("check job.toml --deadline 0.05").fails(3, &["deadline"]);
    job("while x[9] == 0.0 {}").gpureel("check job.toml --deadline 0.3").fails(1, &["not checked"]);
    job("x[0] = ;").gpureel("check job.toml").fails(2, &["job.toml:11"]);
}

#[test]
fn folders_are_searched_and_one_failure_does_not_stop_the_rest() {
    let folder = job("x[id.x] = 1.0;");
    folder.write("all/a.toml", folder.read("job.toml"));
    folder.write("all/b/recording.toml", job("x[id.x % 3u] *= 1.0;").read("job.toml"));
    folder.write("all/c.toml", job("if id.x < 3u { x[id.x] = 1.0; }").read("job.toml"));
    let outcome = folder.gpureel("check all");
    let printed = &outcome.fails(1, &[]).stdout;
    assert!(printed.contains("all/a.toml: 1 finding\n"), "{printed}");
    assert!(printed.ends_with("all/c.toml: no findings\n1 passed, 2 failed\n"), "{printed}");
    let clean = folder.gpureel("check all/c.toml --json").json();
    assert_eq!(clean, json!({ "findings": [], "unchecked": [] }));

    folder.write("none/notes.txt", "");
    let outcome = folder.gpureel("check absent.toml none all --json");
    let printed: Value =
        serde_json::from_str(&outcome.fails(2, &["absent.toml", "holds no"]).stdout).unwrap();
    let files = |key: &str| {
        let entries = printed[key].as_array().unwrap().iter();
        let mut files = Vec::from_iter(entries.map(|entry| entry["file"].as_str().unwrap()));
        files.dedup();
        files
    };
    assert_eq!(files("findings"), ["all/a.toml", "all/b/recording.toml"]);
    assert_eq!(files("unchecked"), ["absent.toml", "none"]);
}

/// The same, with a draw as command 2.
fn frame(statement: &str) -> Folder {
    let folder = job(statement);
    let draw = "{ op = 'draw', shader = 'flat', targets = ['picture'], vertices = 3 },
        ]
        images.picture = { format = 'rgba8unorm', size = [4, 4] }
        shaders.flat.vertex = 'place'
        shaders.flat.wgsl = '''
            @vertex fn place() -> @builtin(position) vec4f { return vec4f(); }
            @fragment fn shade() -> @location(0) vec4f { return vec4f(); }'''
        shaders.invert";
    let text = String::from_utf8(folder.read("job.toml")).unwrap();
    folder.write("job.toml", text.replace("]\nshaders.invert", draw));
    folder
}

#[test]
fn what_comes_before_a_draw_is_checked_and_the_file_never_passes() {
    let gap = ["cannot draw", "nothing from command 2 on was checked"];
    let folder = frame("x[id.x] = 1.0;");
    let outcome = folder.gpureel("check job.toml");
    assert!(outcome.fails(1, &gap).stdout.contains("`x[3]` is outside"), "{outcome:?}");
    folder.gpureel("shrink job.toml -o small.reel").succeeds();
    assert!(folder.gpureel("check small.reel").fails(1, &[]).stdout.ends_with(": 1 finding\n"));

    let folder = frame("if id.x < 3u { x[id.x] = 1.0; }");
    let outcome = folder.gpureel("check job.toml");
    assert_eq!(
        outcome.fails(3, &gap).stdout,
        "job.toml: no findings in the part that was checked\n"
    );
    let outcome = folder.gpureel("check job.toml --json");
    let printed: Value = serde_json::from_str(&outcome.fails(3, &gap).stdout).unwrap();
    assert!(printed["unchecked"][0]["reason"].as_str().unwrap().contains(gap[1]), "{printed}");
    folder.gpureel("shrink job.toml -o small.reel").fails(3, &gap);
}

#[test]
fn the_examples_that_do_not_draw_are_clean() {
    for example in ["smooth", "percentiles"] {
        gpureel(&format!("check examples/{example}.toml")).succeeds();
    }
}
