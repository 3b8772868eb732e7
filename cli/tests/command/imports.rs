//! Imports in the shader files of a recording file.

use serde_json::json;

use crate::support::Folder;

#[test]
fn a_shader_file_imports_its_neighbours_and_errors_point_into_them() {
    let folder = Folder::with_job(
        r#"commands = [
            { op = "dispatch", shader = "s", groups = [1], bind = { dst = "y", by = { n = 2 } } },
            { op = "download", buffer = "y" },
        ]
        buffers.y = { type = "u32", shape = [1] }
        shaders.s = { file = "s.wgsl", constants = { base = 21 } }"#,
    );
    let module = "struct By { n: u32 } override base: u32;
        @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        @group(0) @binding(1) var<uniform> by: By;
        fn store() { dst[0] = base * by.n; }";
    folder.write(
        "s.wgsl",
        "import super::m::store; @compute @workgroup_size(1) fn main() { store(); }",
    );
    folder
        .gpureel("plan job.toml")
        .fails(2, &["job.toml:7", "s.wgsl:1:1", "`m.wgsl` does not exist"]);
    folder.write("m.wgsl", module.replace("by.n", "by.m"));
    folder.gpureel("plan job.toml").fails(2, &["job.toml:7", "m.wgsl:4:"]);
    folder.write("m.wgsl", module);
    assert_eq!(folder.gpureel("run job.toml --json").download("y"), json!([42]));
}
