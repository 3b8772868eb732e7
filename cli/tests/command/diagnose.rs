//! `gpureel diff` and `gpureel shrink`.
//!
//! A subgroup has 16 invocations on the CPU backend, 8 on lavapipe and 32 on NVIDIA.

use serde_json::{Value, json};

use crate::support::{Folder, Outcome};

const SUBGROUP_SUM: &str = "dst[i] = select(src[i], subgroupAdd(src[i]), i >= 3u);";

/// A job of these commands over the scratch buffers `b0` to `b199`. Command `n` is on line `n + 3`.
/// The shader `next` adds 1, and `odd` runs `body`.
fn job(commands: impl IntoIterator<Item = String>, body: &str) -> Folder {
    let commands = String::from_iter(commands.into_iter().map(|keys| format!("{{ {keys} }},\n")));
    let buffer = |n| format!("buffers.b{n} = {{ type = 'u32', shape = [64], scratch = true }}\n");
    let shader = |(name, body)| {
        format!(
            "shaders.{name}.wgsl = '''
            @group(0) @binding(0) var<storage, read> src: array<u32>;
            @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
            @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{ {body} }}'''\n"
        )
    };
    let buffers = String::from_iter((0..200).map(buffer));
    let shaders = [("next", "dst[i] = src[i] + 1u;"), ("odd", body)].map(shader).concat();
    Folder::with_job(&format!("commands = [\n{commands}]\n{buffers}{shaders}"))
}

fn upload(to: usize) -> String {
    format!("op = 'upload', buffer = 'b{to}', fill = 1")
}

fn dispatch(from: usize, to: usize, is_odd: bool) -> String {
    let shader = if is_odd { "'odd', label = 'planted'" } else { "'next'" };
    format!(
        "op = 'dispatch', groups = [1], bind = {{ src = 'b{from}', dst = 'b{to}' }}, shader = {shader}"
    )
}

fn download(from: usize) -> String {
    format!("op = 'download', buffer = 'b{from}'")
}

/// `len` commands, each fed by the one before.
fn chain(len: usize, odd: usize, body: &str) -> Folder {
    let dispatches = (1..len - 1).map(|n| dispatch(n - 1, n, n == odd));
    job([upload(0)].into_iter().chain(dispatches).chain([download(len - 2)]), body)
}

#[track_caller]
fn prints<'a>(outcome: &'a Outcome, words: &[&str]) -> &'a Outcome {
    for word in words {
        assert!(outcome.stdout.contains(word), "no {word:?} in: {outcome:#?}");
    }
    outcome
}

#[track_caller]
fn difference(outcome: &Outcome) -> Value {
    serde_json::from_str::<Value>(&outcome.fails(1, &[]).stdout).unwrap()["difference"].take()
}

#[test]
fn a_divergence_in_a_chain_of_200_is_named_and_shrunk_to_a_test() {
    let folder = chain(200, 137, SUBGROUP_SUM);
    let words = [
        "job.toml:140: command 137 (`planted`): this dispatch of shader `odd` is the first to differ",
        "`b137`: 61 of 64 elements differ (exact); the first and worst is element 3,",
        // Sixteen lanes of 137.
        "not 2192: an error of ",
        "the download that differs is command 199 at job.toml:202",
    ];
    prints(folder.gpureel("diff job.toml --against cpu").fails(1, &[]), &words);

    let outcome = folder.gpureel("shrink job.toml --against cpu -o small.reel");
    let words = [
        "small.reel: shrunk from 200 commands to 3; those kept from the original: 137\n",
        "command 1 (`planted`)",
    ];
    prints(outcome.fails(0, &["commands left after"]), &words);
    folder.gpureel("test small.reel").fails(1, &["not 2192"]);
    folder.gpureel("test small.reel --backend cpu").succeeds();
}

#[test]
fn so_is_one_among_200_independent_commands() {
    let jobs = (0..50).flat_map(|n| {
        let first = 3 * n;
        [
            upload(first),
            dispatch(first, first + 1, n == 31),
            dispatch(first + 1, first + 2, false),
            download(first + 2),
        ]
    });
    let folder = job(jobs, SUBGROUP_SUM);
    let found = difference(&folder.gpureel("diff job.toml --against cpu --json"));
    let keys =
        ["command", "label", "line", "resource", "first_index", "count", "downloads", "notes"];
    assert_eq!(
        json!(keys.map(|key| &found[key])),
        json!([125, "planted", 128, "`b94`", 3, 61, [127], []])
    );

    let outcome = folder.gpureel("shrink job.toml --against cpu -o small.toml");
    prints(outcome.succeeds(), &["from 200 commands to 3;"]);
    let text = String::from_utf8(folder.read("small.toml")).unwrap();
    assert!(text.contains("b94") && !text.contains("b95") && !text.contains("next"), "{text}");
}

#[test]
fn optimised_is_compared_with_as_written() {
    let folder = chain(200, 77, "dst[i] += src[i];");
    let outcome = folder.gpureel("diff job.toml --backend cpu --against as-written");
    let words =
        ["command 77 (`planted`)", "between cpu and cpu as written", "`b77` starts as zeros"];
    prints(outcome.fails(1, &[]), &words);
    let outcome =
        folder.gpureel("shrink job.toml --backend cpu --against as-written -o small.reel");
    prints(outcome.succeeds(), &["from 200 commands to 4;"]);
}

#[test]
fn a_finding_among_200_is_shrunk() {
    let folder = chain(200, 90, "dst[i] = src[i]; if i == 0u { dst[src[0]] = 0u; }");
    let outcome = folder.gpureel("shrink job.toml -o small.reel");
    prints(outcome.succeeds(), &["from 200 commands to 2; those kept from the original: 90\n"]);
    prints(
        folder.gpureel("check small.reel").fails(1, &[]),
        &["`dst[90]` is outside", ": 1 finding"],
    );
}

#[test]
fn a_file_that_agrees_gives_status_0_and_has_nothing_to_shrink() {
    let folder = chain(5, 2, "dst[i] = 3u * src[i];");
    prints(folder.gpureel("diff job.toml --against cpu").succeeds(), &["job.toml: no difference"]);
    assert_eq!(
        folder.gpureel("diff job.toml --against as-written --json").json(),
        json!({ "difference": null })
    );
    folder.gpureel("diff job.toml --backend cpu --against cpu").fails(0, &["both sides are cpu"]);
    folder
        .gpureel("shrink job.toml --against cpu -o out.reel")
        .fails(2, &["ignores `expect`", "no difference"]);
    folder.gpureel("shrink job.toml -o out.reel").fails(2, &["ignores `expect`", "no findings"]);
    assert_eq!(folder.names(), ["job.toml"]);
}

#[test]
fn a_tolerance_comes_from_the_file_or_the_command_line_and_is_saved() {
    let commands = [upload(0), dispatch(0, 1, true), download(1) + ", atol = 50"];
    let folder = job(commands, SUBGROUP_SUM);
    folder.gpureel("diff job.toml --against cpu").succeeds();
    prints(folder.gpureel("diff job.toml --against cpu --atol 2").fails(1, &[]), &["(atol 2.0)"]);
    folder.gpureel("shrink job.toml --against cpu --atol 2 -o small.reel").succeeds();
    folder.gpureel("test small.reel").fails(1, &["(atol 2.0)"]);
    folder
        .gpureel("diff job.toml --against cpu --ulps 2")
        .fails(2, &["`ulps` applies to no download"]);
    folder.gpureel("diff job.toml --against cpu --atol nan").fails(2, &["finite"]);
}

#[test]
fn a_run_that_differs_from_itself_is_said_to() {
    let folder = Folder::with_job(
        "buffers.counter = { type = 'u32', shape = [1] }
        buffers.order = { type = 'u32', shape = [1024] }
        commands = [
            { op = 'dispatch', shader = 'queue', groups = [1024], bind = { counter = 'counter', order = 'order' } },
            { op = 'download', buffer = 'order' },
        ]
        shaders.queue.wgsl = '''
            @group(0) @binding(0) var<storage, read_write> counter: atomic<u32>;
            @group(0) @binding(1) var<storage, read_write> order: array<u32>;
            @compute @workgroup_size(256) fn main(@builtin(workgroup_id) group: vec3u) {
                for (var i = 0; i < 8; i++) { order[group.x] = atomicAdd(&counter, 1u); }
            }'''",
    );
    let mut command = folder.command("diff job.toml --backend cpu --against cpu");
    command.env("RAYON_NUM_THREADS", "8");
    prints(Outcome::of(command).fails(1, &[]), &["command 0", "cpu differs from itself"]);
}

#[test]
fn a_draw_is_shrunk_on_wgpu_and_refused_by_the_cpu() {
    let draw = |from, column| {
        format!(
            "op = 'draw', shader = 'flat', targets = ['samples'], vertices = 3, \
             scissor = [{column}, 0, 1, 4], bind = {{ shades = 'b{from}' }}"
        )
    };
    let draws = [draw(3, 0), draw(9, 1), draw(3, 2)];
    let ending =
        ["op = 'resolve', from = 'samples', to = 'picture'", "op = 'download', image = 'picture'"];
    let start = [upload(0)].into_iter().chain((1..4).map(|n| dispatch(n - 1, n, false)));
    let folder = job(start.chain(draws).chain(ending.map(String::from)), "");
    let declarations = "
        images.samples = { format = 'rgba8unorm', size = [4, 4], samples = 4 }
        images.picture = { format = 'rgba8unorm', size = [4, 4] }
        shaders.flat.vertex = 'place'
        shaders.flat.wgsl = '''
            @group(0) @binding(0) var<storage, read> shades: array<u32>;
            @vertex fn place(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
                return vec4f(f32(i & 1u) * 4.0 - 1.0, f32(i & 2u) * 2.0 - 1.0, 0.5, 1.0);
            }
            @fragment fn shade() -> @location(0) vec4f { return vec4f(f32(shades[0]) / 255.0); }'''";
    folder.write("job.toml", [folder.read("job.toml"), declarations.into()].concat());

    let outcome = folder.gpureel("shrink job.toml --against as-written -o small.reel");
    let words =
        ["this draw of shader `flat`", "texel (1, 0)", "compared through", "`b9` starts as zeros"];
    prints(outcome.fails(0, &["around command 5"]), &words);
    folder.gpureel("test small.reel --no-optimize").succeeds();

    let outcome = folder.gpureel("diff job.toml --against cpu");
    outcome.fails(3, &["on cpu: job.toml:7: command 4", "cannot draw", "so nothing was compared"]);
    outcome.fails(3, &["to compare what comes before command 4, delete"]);
    assert_eq!(outcome.stdout, "");
}

#[test]
fn mistakes_are_found_before_any_work() {
    let folder = chain(3, 1, SUBGROUP_SUM);
    for (arguments, word) in [
        ("diff job.toml", "--against"),
        ("diff job.toml --against metal", "`as-written`"),
        ("shrink job.toml -o out.zip", "`.reel` or `.toml`"),
        ("shrink job.toml -o missing/out.reel", "cannot write `missing/out.reel`"),
        ("shrink job.toml -o ./job.toml", "is the recording file"),
        ("shrink job.toml -o out.reel --atol 1", "--against"),
    ] {
        folder.gpureel(arguments).fails(2, &[word]);
    }
    job([upload(0)], "").gpureel("diff job.toml --against cpu").fails(2, &["no download"]);
}
