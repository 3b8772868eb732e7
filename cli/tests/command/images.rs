//! Images and draws in recording files: the shapes of their data, and mistakes.

use crate::support::{Folder, gpureel, npy, split_npy};

#[test]
fn data_settles_an_images_sizes_and_comes_back_in_its_shape() {
    let folder = Folder::with_job(
        "commands = [
            { op = 'upload', image = { of = 'stack', mip = 0 } },
            { op = 'upload', image = 'volume' },
            { op = 'upload', image = 'flat' },
            { op = 'download', image = { of = 'stack', mip = 0 } },
            { op = 'download', image = { of = 'stack', mip = 0, layer = 1 }, name = 'layer' },
            { op = 'download', image = { of = 'stack', mip = 1, layers = '1..' }, name = 'small' },
            { op = 'download', image = { of = 'stack', layer = 0 }, name = 'levels' },
            { op = 'download', image = 'volume' },
            { op = 'download', image = 'flat' },
        ]
        [images]
        stack = { format = 'rg8uint', size = ['w', 'h'], layers = 'n', mips = 'all' }
        volume = { format = 'r16float', size = ['x', 'y', 'z'] }
        flat = { format = 'rgb10a2unorm', size = ['len'] }",
    );
    let counts = Vec::from_iter(0..12i64);
    folder.write("stack.npy", npy("<i8", "(2, 1, 3, 2)", &counts));
    folder.write("volume.npy", npy("<f4", "(2, 1, 1)", &[0.5f32, -2.0]));
    folder.write("flat.bin", [1, 0, 0, 0, 2, 0, 0, 0]);
    let outcome = folder.gpureel(
        "run job.toml --in stack=stack.npy --in volume=volume.npy --in flat=flat.bin \
         --out stack=out.npy",
    );
    assert_eq!(
        outcome.succeeds().stdout,
        "layer: u8[1, 3, 2] = [6, 7, 8, 9, 10, 11]\n\
         small: u8[1, 1, 1, 2] = [0, 0]\n\
         levels: u8[8] = [0, 1, 2, 3, 4, 5, 0, 0]\n\
         volume: f16[2, 1, 1, 1] = [0.5, -2.0]\n\
         flat: u32[2, 1] = [1, 2]\n"
    );
    let file = folder.read("out.npy");
    let (header, data) = split_npy(&file);
    assert!(header.contains("'|u1'") && header.contains("(2,1,3,2"), "{header}");
    assert_eq!(data, Vec::from_iter(0..12u8));
}

#[test]
fn compressed_data_is_rows_of_blocks() {
    let folder = Folder::with_job(
        "commands = [{ op = 'upload', image = 'x' }]
        images.x = { format = 'bc1-rgba-unorm', size = [12, 4] }",
    );
    let plan = |shape| {
        folder.write("x.npy", npy("|u1", shape, &[0u8; 24])).gpureel("plan job.toml --in x=x.npy")
    };
    plan("(3, 1, 8)").fails(2, &["but `x` has [1, 3, 8]"]);
    plan("(1, 3, 8)").succeeds();
}

#[test]
fn fractions_are_not_taken_for_the_integers_of_a_unorm_format() {
    let folder = Folder::with_job(
        "commands = [{ op = 'upload', image = 'x' }]
        images.x = { format = 'rg8unorm', size = ['w', 'h'] }",
    );
    let plan = |values: [f32; 4]| {
        folder
            .write("x.npy", npy("<f4", "(2, 1, 2)", &values))
            .gpureel("plan job.toml --in x=x.npy")
    };
    plan([0.0, 1.0, 0.0, 0.5]).fails(2, &["not fractions", "the green of texel (0, 1) is 0.5"]);
    assert!(plan([0.0, 1.0, 0.0, 1.0]).succeeds().warnings()[0].contains("not fractions"));
    assert_eq!(plan([0.0, 1.0, 0.0, 255.0]).succeeds().warnings(), [""; 0]);
}

#[test]
fn a_clear_warns_of_a_value_that_looks_like_a_byte() {
    let folder = Folder::with_job(
        "commands = [{ op = 'clear', image = 'x', value = [1, 128, 0, 1] }]
        images.x = { format = 'rgba8unorm', size = [1, 1] }",
    );
    let warning = "warning: job.toml:2: command 0: `x` is rgba8unorm, whose channels end at 1, so \
                   128 is clamped";
    assert_eq!(folder.gpureel("plan job.toml").succeeds().warnings(), [warning]);
}

#[test]
fn a_difference_is_placed_in_the_whole_image() {
    let folder = Folder::with_job(
        "commands = [
            { op = 'download', image = { of = 'x', mip = 0, layer = 1, origin = [1, 1] }, expect = [0, 0, 7] },
            { op = 'download', image = { of = 'x', mips = '1..' }, name = 'rest', expect = [0, 0, 0, 0, 0, 8] },
        ]
        images.x = { format = 'r8uint', size = [4, 2], layers = 2, mips = 3 }",
    );
    let first = "texel (3, 1) of layer 1 of mip level 0, which is 0, not 7";
    let second = "texel (0, 0) of layer 1 of mip level 2, which is 0, not 8";
    folder.gpureel("test job.toml").fails(1, &[first, second]);
}

#[test]
fn a_plan_counts_draws_and_needs_no_data() {
    let plan = gpureel("plan tests/cases/draws/multisampling.toml --json").json();
    let figures = ["draws", "render_passes", "discarded_targets"].map(|key| plan[key].as_u64());
    assert_eq!(figures, [Some(1); 3]);

    let folder = Folder::with_job(
        "commands = [{ op = 'upload', image = 'x' }, { op = 'download', image = 'x' }]
        images.x = { format = 'rgba8unorm', size = ['n', 'n'] }",
    );
    let plan = folder.gpureel("plan job.toml --size n=64");
    assert!(plan.succeeds().stdout.contains("16384 bytes, 64x64 rgba8unorm"), "{plan:#?}");
    folder.gpureel("plan job.toml --size n=5000000000").fails(2, &["job.toml:3", "a u32"]);
}

const SOURCE: &str = "wgsl = '''
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var how: sampler;
@vertex fn place() -> @builtin(position) vec4f { return vec4f(); }
@fragment fn paint() -> @location(0) vec4f { return textureSample(picture, how, vec2f()); }
'''";

#[test]
fn a_mistake_in_a_command_is_named() {
    let download = |keys| format!("op = 'download', image = {{ of = 'color', {keys} }}");
    let draw = |keys| format!("op = 'draw', shader = 'paint', targets = ['color'], {keys}");
    let bind = |keys| draw(format!("vertices = 3, bind = {{ {keys} }}"));
    for (keys, words) in [
        ("op = 'clear', image = 'colour'".into(), "did you mean `color`"),
        ("op = 'clear', buffer = 'color'".into(), "`color` is an image, but `buffer` takes"),
        ("op = 'clear', image = 'bytes'".into(), "`bytes` is a buffer, but `image` takes"),
        ("op = 'clear', buffer = 'bytes', value = 1".into(), "only to zeros"),
        ("op = 'clear', image = 'color', value = [1, 1, 1]".into(), "each channel of rgba8unorm"),
        ("op = 'clear', image = { of = 'color', size = [1] }".into(), "makes a rectangle"),
        ("op = 'clear', image = 'both'".into(), "aspect = \"depth-only\""),
        ("op = 'clear', buffer = 'bytes[1..5] as u32'".into(), "4 bytes from byte 1"),
        ("op = 'clear', buffer = 'bytes as u33'".into(), "did you mean `u32`"),
        ("op = 'upload', image = 'color', fill = [1, 2]".into(), "a list of 4 for rgba8unorm"),
        ("op = 'upload', image = 'color', fill = 0.5".into(), "from 0 to 255"),
        ("op = 'copy', from = 'colr', to = 'bytes'".into(), "did you mean `color`"),
        ("op = 'copy', from = 'color', to = 'bytes'".into(), "has 8 elements"),
        ("op = 'copy', from = { of = 'chain', size = [1] }, to = 'bytes'".into(), "add `mip`"),
        ("op = 'resolve', from = 'color', to = 'chain'".into(), "not a multisampled"),
        ("op = 'dispatch', shader = 'paint', groups = [1]".into(), "only a `draw` can run it"),
        ("op = 'draw', shader = 'idle'".into(), "`idle` has no `vertex`"),
        (download("mop = 1"), "did you mean `mip`"),
        (download("mips = 1"), "a range such as \"1..3\""),
        (download("layers = '0..2'"), "the layers 0..2 are outside `color`, which has 1"),
        (download("aspect = 'depth-only'"), "rgba8unorm has no depth"),
        (download("format = 'r32uint'"), "cannot be seen as r32uint"),
        (download("origin = [0, 0, 0]"), "a list of 1 to 2 sizes"),
        (download("origin = [3]"), "covers 3..3 of the width"),
        (draw("label = 'none'".into()), "one of `vertices`, `indices`, `indirect`"),
        (draw("vertices = 3, indices = 'bytes'".into()), "cannot both be given"),
        (draw("vertices = '3..'".into()), "a count, or a range"),
        (draw("vertices = 3, scissor = [1, 1]".into()), "[x, y, width, height]"),
        (draw("vertices = 3, stencil_reference = 256".into()), "from 0 to 255"),
        (bind("picture = 'color', how = {}"), "overlaps a target"),
        (bind("picture = 'both', how = {}"), "aspect = \"depth-only\""),
        (bind("picture = 'chain', how = 'linear'"), "a sampler such as"),
        (bind("picture = 'chain', how.filter = 'linaer'"), "did you mean `linear`"),
        (bind("picture = 'chain', how.max_anisotropy = 4"), "every filter must be linear"),
    ] {
        let folder = Folder::with_job(&format!(
            "commands = [{{ {keys} }}]
            buffers.bytes = {{ type = 'u8', shape = [8] }}
            images.color = {{ format = 'rgba8unorm', size = [2, 2] }}
            images.chain = {{ format = 'rgba8unorm', size = [2, 2], mips = 2 }}
            images.both = {{ format = 'depth24plus-stencil8', size = [2, 2] }}
            shaders.idle.wgsl = '@compute @workgroup_size(1) fn main() {{}}'
            [shaders.paint]\nvertex = 'place'\n{SOURCE}"
        ));
        folder.gpureel("plan job.toml").fails(2, &["job.toml:2: command 0", words]);
    }
}

#[test]
fn a_mistake_in_a_declaration_is_named() {
    let image = |keys| format!("images.x = {{ format = 'r8unorm', {keys} }}");
    let shader = |keys| format!("shaders.s = {{ {keys} {SOURCE} }}");
    for (text, words) in [
        (image("size = []"), "a list of 1 to 3 sizes"),
        (image("size = [2, 2], mip = 2"), "did you mean `mips`"),
        (image("size = [2, 2], mips = 3"), "its size allows 1 to 2"),
        (image("size = [2, 2], samples = 3"), "it has 3 samples"),
        (image("size = ['x']"), "`x` is an image, so it cannot also be a size"),
        (image("size = [1]") + "\nbuffers.x = { type = 'u8', shape = [] }", "also be an image"),
        (shader(""), "names its vertex entry point with `vertex`"),
        (shader("topology = 'line-list',"), "`topology` is only for draws"),
        (shader("vertex = 'plase',"), "did you mean `place`"),
        (shader("vertex = 'place', fragment = true,"), "an entry point, or false"),
        (shader("vertex = 'place', cull_mod = 'back',"), "did you mean `cull_mode`"),
        (shader("vertex = 'place', topology = 'line_list',"), "did you mean `line-list`"),
        (shader("vertex = 'place', write_mask = 'xyz',"), "the letters of \"rgba\""),
        (shader("vertex = 'place', stencil.pass = 'zero',"), "unknown key `pass`"),
    ] {
        Folder::with_job(&text).gpureel("plan job.toml").fails(2, &["job.toml:2: ", words]);
    }
}
