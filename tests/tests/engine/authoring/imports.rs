//! What imports mean.

use gpureel::{Binding, DrawState, Grid, Recording, Shader, ShaderBuilder};
use gpureel_tests::TestEngine;

use super::{Folder, STORE};
use crate::shaders::output;
use crate::support::run;

fn linked(source: &str, modules: &[(&str, &str)]) -> ShaderBuilder {
    let add = |builder: ShaderBuilder, (path, source): &(&str, &str)| builder.module(path, source);
    modules.iter().fold(Shader::wgsl("s", source), add)
}

#[track_caller]
fn stored(builder: ShaderBuilder) -> u32 {
    output(&TestEngine::start(), &builder.build().unwrap(), 1)[0]
}

#[test]
fn every_form_of_path_finds_its_file() {
    let main = format!(
        "import package::lib::{{a::ONE, b::{{TEN as ten}}}};
         import super::super::common::c;
         {STORE} out = ONE + ten + c::HUNDRED + package :: lib /* :: */ ::a::THOUSAND; }}"
    );
    let folder = Folder::with(&[
        ("passes/main.wgsl", &main),
        ("passes/lib/a.wgsl", "const ONE = 1u; const THOUSAND = super::b::TEN * 100;"),
        ("passes/lib/b.wgsl", "import package::five::FIVE; const TEN = 2 * FIVE;"),
        ("passes/five.wgsl", "const FIVE = 5u;"),
        ("common/c.wgsl", "import super::d::D; const HUNDRED = D;"),
        ("common/d.wgsl", "const D = 100u;"),
    ]);
    assert_eq!(stored(folder.shader("passes/main.wgsl")), 1111);
}

#[test]
fn a_file_reached_by_two_paths_is_one_module() {
    let main = format!(
        "import package::count::total; import super::super::s::count::add;
         {STORE} add(); add(); out = total; }}"
    );
    let count = "var<private> total: u32; fn add() { total += 1; }";
    let folder = Folder::with(&[("s/main.wgsl", &main), ("s/count.wgsl", count)]);
    assert_eq!(stored(folder.shader("s/main.wgsl")), 2);
}

#[test]
fn modules_in_memory_form_packages_and_come_before_files() {
    let main = format!("{STORE} out = package::config::N + library::maths::twice(10); }}");
    let folder = Folder::with(&[("main.wgsl", &main), ("config.wgsl", "const N = 1u;")]);
    let builder = (folder.shader("main.wgsl"))
        .module("library::maths", "fn twice(x: u32) -> u32 { return x * package::config::N; }")
        .module("library::config", "const N = 2u;");
    assert_eq!(stored(builder.clone()), 21);
    assert_eq!(stored(builder.module("package::config", "const N = 7u;")), 27);
}

#[test]
fn identity_is_the_content_after_imports() {
    let main = format!("import package::a::N;\n{STORE}\nout = N; }}");
    let module = "const N =\n1u;\nfn unused() {}";
    let build = |module| linked(&main, &[("package::a", module)]).build().unwrap();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::with(&[("other.wgsl", &windows(&main)), ("a.wgsl", &windows(module))]);
    assert_eq!(folder.shader("other.wgsl").build().unwrap(), build(module));
    assert_eq!(build("const N =\n1u;"), build(module));
    assert_ne!(build("const N =\n2u;"), build(module));

    let whole = build(module);
    assert_eq!(Shader::wgsl("saved", whole.linked_wgsl().unwrap()).build().unwrap(), whole);
}

#[test]
fn a_source_with_no_import_is_left_as_it_is() {
    let source = format!("// import a::b;\n/* /* :: */ import */ {STORE} let important = 1;\n}}");
    let plain = Shader::wgsl("s", &source).module("unused", "not WGSL").build().unwrap();
    assert_eq!(plain.linked_wgsl(), Some(&*source));
    assert_eq!(Folder::with(&[("s.wgsl", &source)]).shader("s.wgsl").build().unwrap(), plain);
}

#[test]
fn imported_bindings_overrides_and_entry_points_keep_their_names() {
    let module = "enable f16; enable wgpu_f64;
        struct Step { by: u32 }
        var<immediate> stepping: Step;
        override factor: u32 = 1;
        @group(0) @binding(0) var<storage, read> never_reached: array<u32>;
        @group(0) @binding(1) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1) fn advance(@builtin(global_invocation_id) id: vec3u) {
            data[id.x] = u32(f64(data[id.x] * factor) + 0.5lf + f64(f32(0.5h))) + stepping.by;
        }
        @compute @workgroup_size(1) fn not_imported() {}";
    let builder = linked("enable f16; import package::m::advance;", &[("package::m", module)]);
    let shader = builder.clone().entry("advance").constant("factor", 10).build().unwrap();
    assert_eq!(shader, builder.constant("factor", 10).build().unwrap());

    let mut rec = Recording::new();
    let x = rec.upload(&[1u32, 2]);
    rec.dispatch(&shader, Grid::threads(2), (("stepping", Binding::inline(3u32)), ("data", x)));
    rec.dispatch(&shader, Grid::threads(1), (x, Binding::inline(0u32)));
    assert_eq!(run(&TestEngine::start(), rec, x), [141, 24]);
}

#[test]
fn a_draw_can_import_its_vertex_stage() {
    let module =
        "struct Out { @builtin(position) position: vec4f, @location(0) @interpolate(flat) i: u32 }
        @vertex fn cover(@builtin(vertex_index) i: u32) -> Out { return Out(vec4f(), i); }";
    let source = "import package::screen::{cover, Out};
        @fragment fn paint(in: Out) -> @location(0) vec4f { return in.position; }";
    let builder = linked(source, &[("package::screen", module)]);
    let named = builder.clone().build_draw(&DrawState::new().vertex("cover").fragment("paint"));
    assert_eq!(named.unwrap(), builder.build_draw(&DrawState::new()).unwrap());
}

#[test]
fn names_that_clash_keep_their_meanings() {
    let source = format!(
        "import package::a::{{get_a, LIMIT as limit}}; import package::b::get_b;
         fn helper() -> u32 {{ return 1; }}
         fn max(a: u32, b: u32) -> u32 {{ return 0; }}
         {STORE}
             let LIMIT = 1000u; let helper_1 = 0u;
             out = helper() + get_a() + get_b() + LIMIT + limit + max(1, 2) + helper_1;
         }}"
    );
    let a = "const LIMIT = 20000u; const out = 10u;
        fn helper() -> u32 { return out; } fn get_a() -> u32 { return helper(); }";
    let b = "fn helper() -> u32 { return max(100u, 0u); } fn get_b() -> u32 { return helper(); }";
    assert_eq!(stored(linked(&source, &[("package::a", a), ("package::b", b)])), 21111);
}

#[test]
fn a_local_never_hides_an_imported_override() {
    let source = format!(
        "import package::a::scale as shared_scale;
         struct Pair {{ scale: u32 }}
         fn f(scale: Pair) -> u32 {{ return scale.scale * package::a::scale; }}
         {STORE} let scale = 3u; out = scale * shared_scale + f(Pair(100)); }}"
    );
    let builder = linked(&source, &[("package::a", "override scale: u32;")]);
    assert_eq!(stored(builder.constant("scale", 2)), 206);
}

#[test]
fn imported_names_work_in_every_position_and_literals_stay_as_written() {
    let source = "diagnostic(off, derivative_uniformity);
        import package::a::{N, Word, Pair};
        alias Row = array<Word, N>;
        struct Padded { @align(N * 2) @size(N * 4) x: Word, pair: Pair }
        const_assert N == 2;
        override über: Word = N;
        @group(N - 2) @binding(N) var<storage, read_write> out: array<Word, (N << 1)>;
        @diagnostic(off, derivative_uniformity)
        fn bump(p: ptr<function, Word>) -> Word { *p += N; return *p; };
        @compute @workgroup_size(N / 2) fn main() {
            var<function> sum = Row()[N - 1] + Padded().pair.N;
            switch über { case N, 7: { sum = N; } default: { sum = 0; } }
            for (var i: Word = N; i < N * 2; i += N) { sum += N; }
            while sum < N * 3 { bump(&sum); }
            loop { const_assert N > 1; continuing { break if sum > N; } }
            if sum == N { sum = 0; } else if sum > N { out[N] = N; } else { sum = N; }
            out[0] = sum;
            out[1] = Word(16.0 - 0x1p+3f - .5e1f - - -1.);
        }";
    let module = "const N = 2; alias Word = u32; struct Pair { N: Word }";
    let shader = linked(source, &[("package::a", module)]).build().unwrap();
    assert_eq!(output(&TestEngine::start(), &shader, 4), [6, 2, 2, 0]);
}

#[test]
fn operators_mix_as_they_do_without_imports() {
    let body = "var m = array<vec2<u32>, 1 << 1>(); var n: array<vec2<u32>,2>= m;
        let p = &n; let a = out + 6; var b = a << 4 | a >> 1 & 1 ^ N;
        b >>= 1; b <<= 2; b |= array<vec2<u32>, 1>(vec2(1))[0].x >> (a - 6) | (*p)[1].y;
        if a < b && b > a || a == 1 { b += u32(a < 7 == true); }
        out = b | u32(a != 0 == true); }";
    let nested = "fn f(x: ptr<function, vec2<u32>>) {}";
    let whole = stored(Shader::wgsl("s", &format!("const N = 8u; {nested} {STORE} {body}")));
    let source = format!("import a::N; {nested} {STORE} {body}");
    assert_eq!(stored(linked(&source, &[("a", "const N = 8u;")])), whole);
}

#[test]
fn a_long_sum_in_a_module_does_not_overflow_the_stack() {
    let module = format!("fn sum(a: u32) -> u32 {{ return a{}; }}", "+a".repeat(1999));
    let source = format!("{STORE} out = package::a::sum(out + 1); }}");
    assert_eq!(stored(linked(&source, &[("package::a", &module)])), 2000);
}
