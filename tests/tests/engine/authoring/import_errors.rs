//! Mistakes in and around imports, and where their errors point.

use gpureel::{ErrorKind, Shader};

use super::Folder;

const MAIN: &str = "import package::lib::a::f;\n@compute @workgroup_size(1) fn main() { f(); }";

#[track_caller]
fn refusal(main: &str, module: &str) -> String {
    let back = "import package::lib::a::f;\nconst B = 1;";
    let files = [("main.wgsl", main), ("lib/a.wgsl", module), ("lib/b.wgsl", back)];
    let folder = Folder::with(&files);
    let error = folder.shader("main.wgsl").build().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::InvalidShader { .. }), "{error}");
    folder.tidy(&error)
}

#[track_caller]
fn assert_has(message: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(message.contains(part), "no {part:?} in\n{message}"));
}

#[test]
fn a_type_error_in_a_module_is_quoted_from_its_file() {
    let module = "\u{feff}// A library.\r\nfn unused() {}\r\nfn main() -> f32 { return 1; }\r\n\r\n\
                  fn f() {\r\n    _ = main(); let x: u32 = main();\r\n}";
    insta::assert_snapshot!(refusal(MAIN, module), @"
    shader `s` is not valid: the type of `x` is expected to be `u32`, but got `f32`
      ┌─ lib/a.wgsl:6:21
      │
    6 │     _ = main(); let x: u32 = main();
      │                     ^ definition of `x`
    ");
}

#[test]
fn an_error_that_spans_two_files_quotes_both() {
    let main = MAIN.replace("f();", "f(vec2f());");
    let module = "\n\nfn f(x: f32) {}";
    assert_has(&refusal(&main, module), &["main.wgsl:2:", "f(vec2f())"]);
    let main = format!("{MAIN}\n@group(0) @binding(0) var<uniform> x: f32;");
    let module = "@group(0) @binding(1) var<uniform> x: f32; fn f() { _ = x; }";
    let parts = ["two modules declare `x`", "main.wgsl:3:1", "lib/a.wgsl:1:1"];
    assert_has(&refusal(&main, module), &parts);
}

#[test]
fn mistakes_in_a_module_name_their_line() {
    for (module, place, words) in [
        ("fn f() {\n let x = 1\n}", "3:1", "unexpected token"),
        ("fn f() {\n let x = 1;", "2:12", "unexpected end of file"),
        ("fn f() {\n let x = 1 $ + 2; }", "2:12", "unexpected character \"$\""),
        ("fn f() {\n let x = 5000000000u; }", "2:10", "5000000000u"),
        ("fn f() {\n absent(); }", "2:2", "`absent`"),
        ("fn f() {\n let p = 1; let q = *p; }", "2:", "*p"),
        ("var<uniform> u: bool;\nfn f() { _ = u; }", "1:1", "is invalid"),
        ("fn f() {}\nconst_assert 1 > 2;", "2:14", "const_assert"),
        ("fn f() { g(); }\nfn g() { f(); }", "1:4", "cyclic"),
        ("fn f() {}\nfn f() {}", "1:1", "`f` is declared twice"),
        ("\nenable nothing;\nfn f() {}", "2:8", "`nothing`"),
        ("\nimport package::;\nfn f() {}", "2:17", "unexpected token"),
        ("\n@if(x) import package::lib;\nfn f() {}", "2:", "import"),
        ("\nimport super::c::g;\nfn f() {}", "2:1", "`package::lib::c`; `lib/c.wgsl` does not"),
        ("\nimport package::c;\nfn f() {}", "2:1", "`package::c`; `c.wgsl` does not exist"),
        ("fn f() {\n super::c::g(); }", "2:2", "there is no module `package::lib::c`"),
        ("\nimport b::B;\nfn f() {}", "2:1", "starts with `package::` or `super::`"),
    ] {
        assert_has(&refusal(MAIN, module), &[&format!("lib/a.wgsl:{place}"), words]);
    }
}

#[test]
fn mistakes_in_imports_name_their_line() {
    let module = "fn f() {} fn noise() {} override step = 1.0;";
    for (more, words) in [
        (
            "import package::lib::a::nosie;",
            "`lib/a.wgsl` declares no `nosie`; did you mean `noise`?",
        ),
        ("fn g() { package::lib::a::nosie(); }", "did you mean `noise`?"),
        ("import package::lib::a::noise as f;", "`f` is imported twice"),
        ("import package::lib::a::noise as main;", "`main` is both imported and declared"),
        ("fn g() { noise(); }", "no definition in scope for identifier: `noise`"),
        ("fn g() { _ = step(package::lib::a::step, 1.0); }", "rename it if a builtin is meant"),
    ] {
        assert_has(&refusal(&format!("{MAIN}\n{more}"), module), &["main.wgsl:3:", words]);
    }
}

#[test]
fn a_cycle_is_listed() {
    let cycle = "imports form a cycle: lib/a.wgsl -> lib/b.wgsl -> lib/a.wgsl";
    assert_has(&refusal(MAIN, "import super::b::B; fn f() {}"), &[cycle, "lib/b.wgsl:1:1"]);
    let cycle = "main.wgsl -> lib/a.wgsl -> main.wgsl";
    assert_has(&refusal(MAIN, "fn f() { package::main::main(); }"), &[cycle]);
}

#[test]
fn modules_in_memory_are_named_by_their_paths() {
    let refusal = |path, source| {
        Shader::wgsl("s", MAIN).module(path, source).build().unwrap_err().to_string()
    };
    assert_has(&refusal("package::lib::a", "fn f() {\n x(); }"), &["package::lib::a:2:2"]);
    assert_has(&refusal("package::lib::aa", ""), &["s:1:1", "did you mean `package::lib::aa`?"]);
    assert_has(&refusal("other", ""), &["has only the modules given to it"]);
    assert_has(&refusal("lib/a.wgsl", ""), &["like `package::noise`", "not `lib/a.wgsl`"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder = Folder::with(&[("main.wgsl", MAIN)]);
    let error = folder.shader("absent.wgsl").build().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Io { kind: std::io::ErrorKind::NotFound, .. }));
    assert_has(&folder.tidy(&error), &["cannot read `absent.wgsl`"]);
    folder.save("lib/a.wgsl", b"fn f() {}\n// \xff");
    let error = folder.shader("main.wgsl").build().unwrap_err();
    assert_has(&folder.tidy(&error), &["lib/a.wgsl:2: this is not UTF-8"]);
}

#[test]
fn imports_too_deep_for_the_stack_are_refused() {
    let chain = (0..200).fold(Shader::wgsl("s", "import m0::x;"), |builder, i| {
        builder.module(&format!("m{i}"), &format!("const x = m{}::x;", i + 1))
    });
    assert_has(&chain.build().unwrap_err().to_string(), &["more than 100 modules deep"]);
    let nested = format!("import {}x{};", "a::{".repeat(20_000), "}".repeat(20_000));
    assert_has(&Shader::wgsl("s", &nested).build().unwrap_err().to_string(), &["100 lists"]);
}

/// As hot reload can find a file while it is being written.
#[test]
fn no_half_of_a_module_crashes_the_linker() {
    let module =
        "enable f16; import other::{x as é}; /* ü */ struct S { @size(4) a: array<u32, 1> }
        @diagnostic(off, a.b) fn f() { let y = other::x + é + u32(1.5e+1f); }";
    for (end, _) in module.char_indices() {
        let builder = Shader::wgsl("s", MAIN).module("package::lib::a", &module[..end]);
        let message = builder.module("other", "const x = 1u;").build().unwrap_err().to_string();
        assert_has(&message, &["┌─ "]);
    }
}
