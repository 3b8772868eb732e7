//! Mistakes in a recording file, and what is said about them.

use crate::support::Folder;

const DECLARATIONS: &str = r#"
[buffers]
counts = { type = "u32", shape = [4] }
floats = { type = "f32", shape = [4] }
[shaders.bump]
wgsl = '''
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(1) fn main() { data[0] += 1; }
'''"#;

#[test]
fn a_mistake_in_a_command_names_its_line_index_and_label() {
    let upload = |keys| format!("op = 'upload', buffer = 'counts', {keys}");
    let dispatch = |keys| format!("op = 'dispatch', shader = 'bump', {keys}");
    let download = |keys| format!("op = 'download', buffer = 'floats', {keys}");
    let map = |keys| format!("op = 'map', inputs.a = 'floats', output = 'floats', {keys}");
    let unary = |op, keys| format!("op = '{op}', input = 'floats', output = 'counts', {keys}");
    for (keys, words) in [
        ("buffer = 'counts'".into(), "`op` is missing"),
        ("op = 'uplaod'".into(), "did you mean `upload`"),
        ("op = 'clear'".into(), "one of `buffer`, `image` is needed"),
        ("op = 'clear', buffer = 'count'".into(), "did you mean `counts`"),
        ("op = 'clear', buffer = 'counts[1:2]'".into(), "\"counts[4..8]\""),
        ("op = 'clear', buffer = 'counts[3..2]'".into(), "3..2"),
        (
            "op = 'copy', from = 'counts', to = 'floats'".into(),
            "`floats` holds f32, but must hold u32",
        ),
        ("op = 'copy', from = 'counts[..1]', to = 'counts[1..]'".into(), "has 1 elements"),
        ("op = 'dispatch', shader = 'bumb'".into(), "did you mean `bump`"),
        ("op = 'download', buffer = 'counts[..1]'".into(), "two downloads are named `counts`"),
        (upload("values = [1, 2, 3, -4]"), "from 0 to 4294967295 (u32), not -4"),
        (upload("values = [[1, 2], [3, 4]]"), "must be a number, not a list of 2"),
        (upload("fill = 1.5"), "not 1.5"),
        (upload("fill = 1, values = []"), "`fill` and `values` cannot both be given"),
        (dispatch("bind = {}"), "one of `threads`, `groups`, `indirect`"),
        (dispatch("threads = 4"), "a list of 1 to 3 sizes, not 4"),
        (dispatch("threads = [1, 1, 1, 1]"), "not a list of 4"),
        (dispatch("groups = [4294967296], bind.data = 'counts'"), "4294967296"),
        (dispatch("indirect = 'floats'"), "a buffer of u32"),
        (dispatch("indirect = 'counts[2..]', bind.data = 'counts[..1]'"), "`counts`"),
        (dispatch("groups = [1], bind.dta = 'counts'"), "did you mean `data`"),
        (dispatch("groups = [1], bind.data = 'count'"), "did you mean `counts`"),
        (dispatch("groups = [1], bind.data = [1]"), "needs a buffer"),
        (download("atol = -1"), "`atol` must be a finite number from 0 up"),
        (download("expect = [1e39]"), "the range of f32"),
        (map("expr = 'a + b'"), "at character 5"),
        (map("expr = 'a', params.a = 1"), "the name `a` is given twice"),
        (map("expr = 'a', params.k = [1]"), "`k` must be a number or a size"),
        (map("expr = 'a', params.k = 'counts'"), "`counts` is a buffer"),
        (map("expr = 'a', params.k = '18446744073709551616'"), "at most 64 bits"),
        (unary("reduce", "kind = 'mean'"), "expected one of `sum`, "),
        ("op = 'mean'".into(), "`reduce`"),
        (unary("reduce", "kind = 'summ'"), "did you mean `sum`"),
        (unary("reduce", "kind = 'sum', axis = 0.5"), "`axis` must be an integer, not 0.5"),
        (unary("reduce", "kind = 'argmin', axis = -2"), "no axis -2"),
        (unary("scan", "kind = 'sum', exclusive = 1"), "true or false"),
        (unary("histogram", "range = [1]"), "[low, high], not a list of 1"),
        (unary("histogram", "range = [1, 0]"), "from 1 to 0"),
        ("op = 'sort', keys = 'floats', decending = true".into(), "did you mean `descending`"),
        ("op = 'matmul', a = 'floats', output = 'floats'".into(), "`b` is missing"),
    ] {
        let first = "{ op = 'download', buffer = 'counts' }";
        let job = format!("commands = [{first},\n{{ label = 'L', {keys} }}]{DECLARATIONS}");
        let place = "job.toml:3: command 1 (`L`): ";
        Folder::with_job(&job).gpureel("run job.toml").fails(2, &[place, words]);
    }
}

#[test]
fn a_mistake_elsewhere_names_its_line() {
    for (text, words) in [
        ("[bufers]", "did you mean `buffers`"),
        ("buffers.x = { type = 'f23', shape = [1] }", "did you mean `f32`"),
        ("buffers.x = { type = 'f32' }", "`shape` is missing in `x`"),
        ("buffers.x = { type = 'f32', shape = ['n+'] }", "`n+` is not a size"),
        ("buffers.x = { type = 'f32', shape = [1], scratch = 1 }", "true or false"),
        ("buffers.commands = [{ op = 'clear' }]", "above the first table"),
        ("shaders.s = { entry = 'main' }", "one of `wgsl`, `file`"),
        ("shaders.s = { file = 's.glsl' }", "`.wgsl`, `.spv` or `.ptx`"),
        ("commands = [{ op = 'clea", "not valid TOML"),
    ] {
        Folder::with_job(text).gpureel("run job.toml").fails(2, &["job.toml:2: ", words]);
    }
}

#[test]
fn the_format_is_checked_first() {
    let folder = Folder::with_job("");
    for (contents, words) in [
        (&b"novel = 1\nformat = 2\n<<<"[..], "job.toml:2: this file has format 2"),
        (b"format = '1'", "`format` must be 1, not '1'"),
        (b"", "`format = 1` is missing"),
        (b"\xff\xfef\0", "UTF-8"),
    ] {
        folder.write("job.toml", contents).gpureel("run job.toml").fails(2, &[words]);
    }
}
