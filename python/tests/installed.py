"""The main job, in an environment that holds only the wheel and what it requires."""

import sys
from importlib.metadata import files
from pathlib import Path

import numpy as np

import gpureel

package = Path(gpureel.__file__).resolve()
assert package.is_relative_to(Path(sys.prefix).resolve()), f"{package} is not the installed copy"
shipped = {file.name for file in files("gpureel") or []}
assert {"LICENSE-APACHE", "LICENSE-MIT", "py.typed", "_native.pyi"} <= shipped, shipped

job = gpureel.Job.parse("""
format = 1
commands = [
    { op = "upload", buffer = "x" },
    { op = "dispatch", shader = "double", threads = ["n"], bind = { data = "x" } },
    { op = "reduce", kind = "sum", input = "x", output = "sum" },
    { op = "download", buffer = "sum" },
]

[buffers]
x = { type = "f32", shape = ["n"] }
sum = { type = "f32", shape = [] }

[shaders.double]
wgsl = '''
@group(0) @binding(0) var<storage, read_write> data: array<f32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&data) { data[id.x] *= 2.0; }
}
'''
""")
for backend in ("wgpu", "cpu"):
    assert job.run({"x": np.float32([1, 2, 3])}, backend=backend)["sum"] == 12
