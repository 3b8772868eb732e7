//! What a map's expression may be, and what is said about one that is wrong.

use gpureel::internals::plan;
use gpureel::{Binding, ErrorKind, Recording};

use super::devices::FULL;
use super::trial::Trial;

/// Where `expression`, over an `i32` named `a`, is wrong, and why.
#[track_caller]
fn fault(expression: &str) -> (usize, String) {
    let mut rec = Recording::new();
    let x = rec.upload(&[1i32]);
    rec.map(expression, ("a", x), x);
    match plan(&rec, Default::default()).unwrap_err().kind() {
        ErrorKind::InvalidExpression { position, message, .. } => (*position, message.clone()),
        other => panic!("`{expression}` gave: {other}"),
    }
}

#[track_caller]
fn assert_faults(cases: &[(&str, usize, &str)]) {
    for &(expression, expected_position, words) in cases {
        let (position, message) = fault(expression);
        assert!(message.contains(words), "`{expression}` gave: {message}");
        assert!(!message.contains("gpureel_"), "`{expression}` gave: {message}");
        assert_eq!(position, expected_position, "`{expression}` gave: {message}");
    }
}

fn expect(trial: &mut Trial, expression: &str, values: &[i32], expected: &[i32]) {
    let x = trial.rec.upload(values);
    trial.rec.map(expression, ("a", x), x);
    trial.expect(expression, x, expected);
}

#[test]
fn text_that_is_more_than_one_expression_is_refused_where_it_goes_wrong() {
    assert_faults(&[
        ("a) + (a", 2, "this `)` closes no `(`"),
        ("a); return (1", 2, "this `)` closes no `(`"),
        ("max(a, 1]", 9, "this `]` closes no `[`"),
        ("1 + (a", 5, "this `(` is never closed"),
        ("a; a", 2, "`;` cannot be part of one expression"),
        ("a } fn f() { a", 3, "`}` cannot be part of one expression"),
        ("a // half", 3, "comments are not allowed"),
        ("a /* half */", 3, "comments are not allowed"),
        ("a, a", 2, "expected"),
        ("a a", 3, "expected"),
        ("a = 1", 3, "expected"),
        ("a +", 4, "expected"),
        (" \n", 1, "it is empty"),
    ]);
}

#[test]
fn a_mistake_in_names_or_types_has_its_position_in_characters() {
    assert_faults(&[
        ("a + b", 5, "`b`"),
        ("é + ?", 5, "`?`"),
        ("a + sqr(a)", 5, "`sqr`"),
        ("a + 1 / 0", 5, "zero"),
        ("f32(a)", 1, "f32"),
        ("a > 1", 1, "bool"),
        ("a + a * index", 5, "cannot take `i32` and `u32`"),
        ("a + frexp(f32(a))", 1, "cannot take `i32` and `struct`"),
        ("subgroupAdd(a)", 1, "only on its own element"),
        ("i32(dpdx(f32(a)))", 1, "only on its own element"),
    ]);
}

#[test]
fn integer_division_and_shifts_follow_wgsl() {
    let mut trial = Trial::new();
    let values = [0, -1, 2, 33];
    expect(&mut trial, "7 / a", &values, &[7, -7, 3, 0]);
    expect(&mut trial, "7 % a", &values, &[0, 0, 1, 7]);
    expect(&mut trial, "(-2147483647 - 1) / a", &[0, -1], &[i32::MIN; 2]);
    expect(&mut trial, "i32(7u / u32(a) + 7u % u32(a))", &[0, 2], &[7, 4]);
    expect(&mut trial, "1i << u32(a)", &[0, 2, 33], &[1, 4, 2]);
    trial.run(&FULL);
}

#[test]
fn an_index_out_of_range_gives_an_element_or_zero() {
    for table in ["array(10, 20, 30)", "vec3(10, 20, 30)"] {
        let mut rec = Recording::new();
        let x = rec.upload(&[0, 2, 3, -1, 1 << 28]);
        rec.map(&format!("{table}[a]"), ("a", x), x);
        let found = crate::support::run(&FULL, rec, x);
        assert_eq!(found[..2], [10, 30]);
        assert!(found.iter().all(|value| [0, 10, 20, 30].contains(value)), "{found:?}");
    }
}

#[test]
fn built_in_functions_vectors_and_logic_work() {
    let mut trial = Trial::new();
    let values = [-3, 0, 5];
    expect(&mut trial, "select(a, 9, a < 0 || (a > 1 && a != 4))", &values, &[9, 0, 9]);
    expect(&mut trial, "dot(vec2(a, 1).yx, vec2(2, 3))", &values, &[-7, 2, 17]);
    expect(&mut trial, "i32(modf(f32(a) * 1.5).whole)", &values, &[-4, 0, 7]);
    expect(&mut trial, "frexp(f32(a)).exp", &values, &[2, 0, 3]);
    expect(&mut trial, "i32((mat2x2f(1, 2, 3, 4) * vec2f(f32(a))).y)", &values, &[-18, 0, 30]);
    expect(&mut trial, "- -a - -1\n\t* ~a", &values, &[-1, -1, -1]);
    expect(&mut trial, "min(a, -2147483647 - 1)", &values, &[i32::MIN; 3]);
    trial.run(&FULL);
}

#[test]
fn a_name_may_be_one_that_the_kernels_use() {
    let mut trial = Trial::new();
    let names = ["output", "source", "THREADS", "step", "größe"];
    let inputs = [1, 2, 3, 4, 5].map(|value| trial.rec.upload(&[value]));
    let sum = trial.rec.scratch::<i32>(1);
    trial.rec.map(&names.join(" + "), Vec::from_iter(names.into_iter().zip(inputs)), sum);
    trial.expect("the sum", sum, &[15]);
    trial.run(&FULL);
}

/// Ways to make an expression of any size, each with its value where `a` is 1.
const GROWTHS: [fn(usize) -> (String, i32); 9] = [
    |n| (format!("a{}", " + a".repeat(n)), n as i32 + 1),
    |n| (format!("{}a", "- ".repeat(n)), 1 - 2 * (n as i32 % 2)),
    |n| (format!("{}a{}", "(".repeat(n), ")".repeat(n)), 1),
    |n| (format!("{}a{}", "abs(".repeat(n), ")".repeat(n)), 1),
    |n| (format!("{}a{}", "a * (a * a * ".repeat(n), ")".repeat(n)), 1),
    |n| (format!("vec2(a){}.x", ".yx".repeat(n)), 1),
    |n| (format!("i32(a > 0{})", " && a > 0".repeat(n)), 1),
    |n| (format!("a + {}i32{}(){}", "array<".repeat(n), ", 1>".repeat(n), "[0]".repeat(n)), 1),
    |n| (format!("array(a{})[0]", ", a * a".repeat(n)), 1),
];

#[test]
fn an_expression_of_any_size_runs_or_is_refused_on_an_ordinary_stack() {
    let check = |grow: fn(usize) -> (String, i32)| {
        let is_accepted = |&size: &usize| {
            let mut rec = Recording::new();
            let x = rec.upload(&[1i32]);
            rec.map(&grow(size).0, ("a", x), x);
            rec.download(x);
            plan(&rec, Default::default()).is_ok()
        };
        let sizes = Vec::from_iter(1..5000);
        let largest = sizes.partition_point(is_accepted);
        assert!(largest >= 8, "only {largest} of `{}`", grow(2).0);
        for size in [largest + 1, 100_000] {
            let (_, message) = fault(&grow(size).0);
            assert!(message.contains("more than"), "{size} of `{}`: {message}", grow(2).0);
        }
        let (mut trial, (expression, value)) = (Trial::new(), grow(largest));
        expect(&mut trial, &expression, &[1], &[value]);
        trial.run(&FULL);
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    thread.spawn(move || GROWTHS.map(check)).unwrap().join().unwrap();
}

#[test]
fn a_map_takes_as_many_names_as_a_function_has_arguments() {
    let names: Vec<String> = (0..255).map(|index| format!("v{index}")).collect();
    let record = |rec: &mut Recording, count: usize| {
        let values = (0i32..).zip(&names[..count]);
        let arguments = values.map(|(value, name)| (name.as_str(), Binding::inline(value)));
        let x = rec.buffer::<i32>(1);
        rec.map("v1 + v253", Vec::from_iter(arguments), x);
        x
    };
    let mut rec = Recording::new();
    record(&mut rec, 255);
    let error = plan(&rec, Default::default()).unwrap_err().to_string();
    assert!(error.ends_with("it has 255 names, and the most is 254"), "{error}");

    let mut trial = Trial::new();
    let x = record(&mut trial.rec, 254);
    trial.expect("254 names", x, &[254]);
    trial.run(&FULL);
}
