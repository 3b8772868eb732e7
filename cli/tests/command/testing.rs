//! `gpureel test` in several places, with a tolerance, and the pictures that it leaves.

use crate::support::{Folder, echo};

/// The widths of subgroups differ between the backends, and no tolerance hides that.
pub const UNEVEN: &str = r#"commands = [
        { op = "dispatch", shader = "uneven", threads = [1], bind = { x = "x" } },
        { op = "download", buffer = "x", expect = [] },
    ]
    buffers.x = { type = "u32", shape = [1] }
    shaders.uneven.wgsl = """
        @group(0) @binding(0) var<storage, read_write> x: u32;
        @compute @workgroup_size(1) fn main(@builtin(subgroup_size) size: u32) { x = size; }"""
    "#;

fn pixels(folder: &Folder, name: &str) -> Vec<[u8; 4]> {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(folder.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

fn image(format: &str, values: &str, download: &str) -> String {
    format!(
        "commands = [
            {{ op = 'upload', image = 'x', values = {values} }},
            {{ op = 'download', image = 'x', {download} }},
        ]
        images.x = {{ format = '{format}', size = [2, 2] }}"
    )
}

#[test]
fn a_folder_of_texts_and_reels_runs_in_each_place() {
    let folder = Folder::with_job(&echo("u8", "[1]", ", values = [1]", ", expect = [1]"));
    folder.gpureel("pack job.toml -o all/a.reel").succeeds();
    folder.write(
        "all/b.toml",
        format!("format = 1\n{}", echo("u8", "[1]", ", fill = 1", ", expect = [2]")),
    );
    folder.write("all/gpureel-failures/c.reel", "");
    let outcome = folder.gpureel("test all --backend cpu,wgpu:abacus --backend wgpu:0,cpu");
    assert_eq!(
        outcome.fails(3, &["abacus", "1, not 2"]).stdout.replace('\\', "/"),
        "ok     all/a.reel on cpu\nFAILED all/a.reel on wgpu:abacus\nok     all/a.reel on wgpu:0\n\
         FAILED all/b.toml on cpu\nFAILED all/b.toml on wgpu:abacus\nFAILED all/b.toml on wgpu:0\n\
         2 passed, 4 failed\n"
    );
    let outcome = folder.gpureel("test job.toml --device 0 --device abacus");
    assert!(outcome.fails(3, &[]).stdout.starts_with("ok     job.toml on wgpu:0\nFAILED"));
}

#[cfg(unix)]
#[test]
fn a_broken_link_or_a_loop_does_not_stop_the_search() {
    let folder = Folder::with_job(&echo("u8", "[1]", ", values = [1]", ", expect = [1]"));
    let link = |name, to| std::os::unix::fs::symlink(to, folder.path(name)).unwrap();
    link("again", ".");
    link("notes.txt", "nowhere");
    link("gone.reel", "nowhere");
    link(".#job.toml", "an editor's lock");
    assert_eq!(
        folder.gpureel("test . --backend cpu").fails(2, &["gone.reel"]).stdout,
        "FAILED ./gone.reel\nok     ./job.toml\n1 passed, 1 failed\n"
    );
}

#[test]
fn only_test_takes_several_places() {
    let folder = Folder::with_job("");
    for (arguments, words) in [
        ("run job.toml --backend cpu,wgpu", "only `gpureel test` takes several"),
        ("batch job.toml --device 0 --device 1", "choose one of wgpu:0, wgpu:1"),
        ("test job.toml --backend cpu,wgpu --device 0", "`--backend wgpu:0`"),
        ("test job.toml --backend wgpu:", "a device must follow"),
    ] {
        folder.gpureel(arguments).fails(2, &[words]);
    }
}

#[test]
fn a_tolerance_replaces_the_file_s_keys_where_it_suits() {
    let job = |count| {
        Folder::with_job(&format!(
            "commands = [
                {{ op = 'upload', buffer = 'x', values = [100] }},
                {{ op = 'upload', buffer = 'n', values = [100] }},
                {{ op = 'download', buffer = 'x', expect = [102], atol = 1 }},
                {{ op = 'download', buffer = 'n', expect = [{count}] }},
            ]
            buffers = {{ x = {{ type = 'f32', shape = [1] }}, n = {{ type = 'u32', shape = [1] }} }}"
        ))
    };
    let test =
        |count, options| job(count).gpureel(&format!("test job.toml --backend cpu {options}"));
    test(100, "--rtol 0.01").succeeds();
    test(100, "--ulps 262144").succeeds();
    test(100, "--ulps 262143").fails(1, &["(atol 1.0, ulps 262143)", "2.0, or 262144 ULPs"]);
    test(100, "--rtol 0.01 --atol 0").fails(1, &["`x`"]);
    test(101, "--rtol 0.5").fails(1, &["`n`", "(exact)"]);
    test(101, "--atol 2").succeeds();
    test(100, "--perceptual 0.1").fails(2, &["`perceptual` applies to no download"]);
    test(100, "--atol nan").fails(2, &["`atol` must be a finite number"]);
}

#[test]
fn a_tolerance_without_a_reference_fails() {
    let job = echo(
        "f32",
        "[1]",
        ", fill = 1",
        ", expect = [1] }, { op = 'download', buffer = 'x', name = 'y', ulps = 1",
    );
    Folder::with_job(&job)
        .gpureel("test job.toml")
        .fails(1, &["`y` has a tolerance, but no `expect`"]);
}

#[test]
fn an_image_that_differs_leaves_pictures_until_it_passes() {
    let folder = Folder::with_job(&image(
        "r8unorm",
        "[12, 21, 130, 250]",
        "expect = [12, 20, 30, 50], atol = 1",
    ));
    let outcome = folder.gpureel("test job.toml --backend cpu");
    outcome
        .fails(1, &["the first is texel (0, 1)", "the worst is texel (1, 1)", "an error of 200"]);
    let picture = |kind| {
        let name = format!("job.toml.x.cpu.{kind}.png");
        assert!(outcome.stderr.contains(&name), "{outcome:?}");
        pixels(&folder, &format!("gpureel-failures/{name}"))
    };
    let greys = |values: [u8; 4]| values.map(|value| [value, value, value, 255]);
    assert_eq!(picture("actual"), greys([12, 21, 130, 250]));
    assert_eq!(picture("expected"), greys([12, 20, 30, 50]));
    assert_eq!(
        picture("diff"),
        [[3, 3, 3, 255], [40, 90, 255, 255], [255, 127, 0, 255], [255, 255, 0, 255]]
    );

    folder.gpureel("test . --backend cpu --atol 200").succeeds();
    assert_eq!(std::fs::read_dir(folder.path("gpureel-failures")).unwrap().count(), 1);
    assert_eq!(folder.read("gpureel-failures/.gitignore"), b"*\n");
}

#[test]
fn any_label_gives_safe_names_of_its_own() {
    let labels = ["../up", "..\\up", "A", "a", "", "con", &"é".repeat(300)];
    let downloads = labels.map(|label| format!("name = '{label}', expect = [0, 0, 0, 0]"));
    let downloads = downloads.join(" }, { op = 'download', image = 'x', ");
    let folder = Folder::with_job(&image("r32float", "[nan, -1, 0.5, 1e9]", &downloads));
    folder.gpureel("test job.toml --backend cpu --failures-in out").fails(1, &["values: out"]);
    assert_eq!(folder.names(), ["job.toml", "out"]);
    let entries = std::fs::read_dir(folder.path("out/gpureel-failures")).unwrap();
    let names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    assert_eq!(names.len(), 1 + 4 * labels.len(), "{names:?}");
    assert!(names.iter().all(|name| name.is_ascii() && *name == name.to_lowercase()), "{names:?}");
}

#[test]
fn a_mismatch_is_reported_even_if_its_pictures_cannot_be_saved() {
    let folder = Folder::with_job(&image("r8uint", "[1, 2, 3, 4]", "expect = [1, 2, 3, 5]"));
    let outcome = folder.write("gpureel-failures", "").gpureel("test job.toml --backend cpu");
    outcome.fails(1, &["4, not 5", "no pictures were saved"]);
}
