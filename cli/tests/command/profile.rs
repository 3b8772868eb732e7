//! `gpureel profile`, and the files that it and `plan --html` write.

use serde_json::{Value, json};

use crate::support::{Folder, Outcome, gpureel};

/// All that a page, JSON or a terminal could take for something else.
pub const LABEL: &str = "</script><img src=x onerror=alert(1)><!-- \"q\" 'é' 日本 & \\ /* data */ \u{1b}[2J\u{9b}\u{202e}\n\0";

/// [`LABEL`] as people are shown it.
pub const SHOWN: &str = "</script><img src=x onerror=alert(1)><!-- \"q\" 'é' 日本 & \\ /* data */ \
                         \\u001b[2J\\u009b\\u202e\\u000a\\u0000";

/// Command 1 is fused into 2, which has [`LABEL`]; 3 is culled; 4 is far the slowest.
pub fn mixed() -> Folder {
    let label: String =
        LABEL.chars().map(|character| format!("\\u{:04x}", character as u32)).collect();
    Folder::with_job(&format!(
        r#"commands = [
            {{ op = "upload", buffer = "x", values = [1, 2, 3, 4] }},
            {{ op = "map", label = "squares", inputs = {{ v = "x" }}, expr = "v * v", output = "y" }},
            {{ op = "map", label = "{label}", inputs = {{ v = "y" }}, expr = "v + 1", output = "z" }},
            {{ op = "map", label = "unread", inputs = {{ v = "x" }}, expr = "v", output = "w" }},
            {{ op = "dispatch", shader = "churn", threads = [64], bind = {{ seeds = "z", data = "big" }} }},
            {{ op = "download", buffer = "big" }},
        ]
        [buffers]
        x = {{ type = "u32", shape = [4] }}
        y = {{ type = "u32", shape = [4] }}
        z = {{ type = "u32", shape = [4] }}
        w = {{ type = "u32", shape = [4] }}
        big = {{ type = "u32", shape = [64] }}
        [shaders.churn]
        wgsl = '''
        @group(0) @binding(0) var<storage, read> seeds: array<u32>;
        @group(0) @binding(1) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {{
            var x = seeds[id.x % 4u];
            for (var i = 0u; i < 20000u; i++) {{ x = (x ^ (x >> 7u)) * 747796405u + i; }}
            data[id.x] = x;
        }}'''
        "#
    ))
}

fn has_no_controls(text: &str) -> bool {
    !text.contains(|character: char| {
        character == '\u{202e}' || character.is_control() && character != '\n'
    })
}

#[test]
fn json_has_each_command_with_its_time_or_its_fate() {
    for backend in ["wgpu", "cpu"] {
        let outcome = mixed()
            .gpureel(&format!("profile job.toml --json --runs 3 --warm-up 0 --backend {backend}"));
        let (profile, text) = (outcome.json(), outcome.stdout);
        assert!(has_no_controls(&text), "{text}");
        let commands = profile["commands"].as_array().unwrap();
        let column =
            |key: &str| Value::from_iter(commands.iter().map(|command| command[key].clone()));
        assert_eq!(column("op"), json!(["upload", "map", "map", "map", "dispatch", "download"]));
        assert_eq!(column("label"), json!([null, "squares", LABEL, "unread", null, null]));
        assert_eq!(column("line"), json!([3, 4, 5, 6, 7, 8]));
        assert_eq!(column("fused_into"), json!([null, 2, null, null, null, null]));
        assert_eq!(column("culled"), json!([false, false, false, true, false, false]));
        assert!(commands[1]["time"].is_null() && commands[3]["time"].is_null());

        let spread =
            |time: &Value| ["min_ns", "median_ns", "max_ns"].map(|key| time[key].as_u64().unwrap());
        let [heavy, total, untimed] =
            [&commands[4]["time"], &profile["total"], &profile["untimed"]].map(spread);
        assert!(heavy.is_sorted() && heavy[1] <= total[1], "{profile}");
        // A busy machine can stretch any time, but none does a round of the loop in under a nanosecond.
        assert!(heavy[2] > 20_000 && untimed[0] > 20_000, "{profile}");
        assert_eq!(profile["runs"], 3);
    }
}

#[test]
fn the_table_has_a_line_for_each_command() {
    let folder = mixed();
    let outcome = folder.gpureel("profile job.toml --runs 1 --warm-up 0 --backend cpu");
    let lines: Vec<_> = outcome.succeeds().stdout.lines().collect();
    assert!(lines[0].contains("median") && lines[1].ends_with("%  upload x"), "{lines:#?}");
    assert!(lines[2].contains("fused into #2") && lines[2].ends_with("squares"), "{lines:#?}");
    assert!(lines[3].ends_with(SHOWN) && lines[4].contains("culled"), "{lines:#?}");
    assert!(lines.last().unwrap().starts_with("1 timed run on "), "{lines:#?}");

    let slowest = folder
        .gpureel("profile job.toml --runs 3 --warm-up 0 --slowest 1 --json --backend cpu")
        .json();
    let [only] = &slowest["commands"].as_array().unwrap()[..] else { panic!("{slowest}") };
    assert_eq!(only["command"], 4);
}

#[test]
fn labels_cannot_command_the_terminal_from_a_plan_or_an_error() {
    let folder = mixed();
    let plan = folder.gpureel("plan job.toml");
    let text = String::from_utf8(folder.read("job.toml")).unwrap().replace("v + 1", "v +");
    let error = folder.write("job.toml", text).gpureel("plan job.toml");
    for text in [&plan.succeeds().stdout, &error.fails(2, &[]).stderr] {
        assert!(has_no_controls(text) && text.contains("\\u001b[2J"), "{text}");
    }
}

/// The slices of a trace in nanoseconds, once they are seen to nest on tracks that have names.
fn slices(trace: &[u8]) -> Vec<(Value, u64, u64)> {
    let trace: Value = serde_json::from_slice(trace).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let nanoseconds = |microseconds: &Value| (microseconds.as_f64().unwrap() * 1e3).round() as u64;
    let slices: Vec<_> = (events.iter().filter(|event| event["ph"] == "X"))
        .map(|event| (event.clone(), nanoseconds(&event["ts"]), nanoseconds(&event["dur"])))
        .map(|(event, start, length)| (event, start, start + length))
        .collect();
    for (index, (event, start, end)) in slices.iter().enumerate() {
        let on_track = |other: &Value| other["tid"] == event["tid"] && other["pid"] == event["pid"];
        assert!(events.iter().any(|name| name["name"] == "thread_name" && on_track(name)));
        for (later, from, to) in slices[index + 1..].iter().filter(|later| on_track(&later.0)) {
            assert!(from >= end || (from >= start && to <= end), "{event} and {later}");
        }
    }
    slices
}

#[test]
fn the_trace_is_the_median_run_in_microseconds() {
    let folder = mixed();
    let profile = folder.gpureel("profile job.toml --runs 3 --json --trace trace.json").json();
    let slices = slices(&folder.read("trace.json"));
    let end = slices.iter().map(|&(_, _, end)| end).max();
    assert_eq!(end, profile["total"]["median_ns"].as_u64());
    let (host, ..) = slices.iter().find(|(event, ..)| event["name"] == LABEL).unwrap();
    assert_eq!((&host["args"]["command"], &host["args"]["fused"]), (&json!(2), &json!([1])));
    assert!(slices.iter().any(|(event, ..)| event["name"] == "wave 0"));
}

#[test]
fn a_trace_has_draws_inside_their_render_pass() {
    let folder = Folder::with_job("");
    let path = folder.path("trace.json");
    gpureel(&format!("profile examples/blur.toml --runs 1 --trace {}", path.display())).succeeds();
    let slices = slices(&folder.read("trace.json"));
    for label in ["across", "down"] {
        let at = slices.iter().position(|(event, ..)| event["name"] == label).unwrap();
        let ((pass, from, to), (_, start, end)) = (&slices[at - 1], &slices[at]);
        assert!(pass["name"] == "render pass" && from <= start && end <= to, "{slices:#?}");
    }
}

#[test]
fn a_wrong_output_is_refused_before_anything_is_written() {
    let folder = mixed();
    let before = folder.read("job.toml");
    for (arguments, words) in [
        ("profile job.toml --trace a.json --html missing/b.html", "missing/b.html"),
        ("profile job.toml --trace a.json --html ./a.json", "two outputs"),
        ("profile job.toml --trace ./job.toml", "is the recording file"),
        ("plan job.toml --html job.toml", "is the recording file"),
        ("profile job.toml --runs 0", "--runs"),
    ] {
        folder.gpureel(arguments).fails(2, &[words]);
    }
    let mut capturing = folder.command("profile job.toml");
    capturing.env("GPUREEL_CAPTURE", "captures");
    Outcome::of(capturing).fails(2, &["GPUREEL_CAPTURE"]);
    assert_eq!((folder.names(), folder.read("job.toml")), (vec!["job.toml".to_owned()], before));
}

#[test]
fn a_page_holds_its_labels_as_data_and_is_the_same_each_time() {
    let folder = mixed();
    let plan = folder.gpureel("plan job.toml").stdout;
    assert_eq!(folder.gpureel("plan job.toml --html a.html").succeeds().stdout, plan);
    assert_eq!(folder.gpureel("plan job.toml --html b.html --json").json()["fused"], 1);
    assert_eq!(folder.read("a.html"), folder.read("b.html"));

    let page = String::from_utf8(folder.read("a.html")).unwrap();
    assert!(
        page.matches("</script").count() == 2 && !page.contains("<!--") && !page.contains("<img")
    );
    let data = page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["commands"][2]["name"], LABEL);
    let lives = data["resources"]
        .as_array()
        .unwrap()
        .iter()
        .map(|r| json!([r["name"], r["first"], r["last"]]));
    assert_eq!(
        Value::from_iter(lives),
        json!([["big", 0, 4], ["x", 1, 2], ["inline values", 1, 2], ["z", 2, 3]])
    );
}
