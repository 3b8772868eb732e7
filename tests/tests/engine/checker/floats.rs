//! The first NaN or infinity.

use gpureel::FindingKind::NonFinite;
use gpureel::{BufProxy, CheckReport, Grid, Recording, Reduction};

use super::{Trial, assert_clean, checker, only, summary};

fn trial() -> Trial {
    let trial = Trial::of(
        "enable f16;
         @group(0) @binding(0) var<storage, read_write> data: array<f32>;
         @compute @workgroup_size(4)
         fn main(@builtin(local_invocation_index) i: u32) {
             let x = data[i];
             let y = HOLE;
             data[i] = y - y;
         }",
        |rec, shader| {
            let data = rec.upload(&[4.0f32, 1.0, 0.0, 300.0]);
            rec.dispatch(shader, Grid::groups(1), data);
        },
    );
    Trial { checker: trial.checker.clone().find_non_finite(true), ..trial }
}

#[test]
fn only_the_first_is_reported_with_what_it_came_from() {
    for (bug, twin, lane, message) in [
        ("1.0 / x", "1.0 / (x + 1.0)", 2, "gives inf, from 1.0, 0.0"),
        ("sqrt(x - 2.0)", "sqrt(abs(x - 2.0))", 1, "gives NaN, from -1.0"),
        ("normalize(vec2(x, 0.0)).y", "normalize(vec2(x, 1.0)).y", 2, "gives NaN, from 0.0, 0.0"),
        ("f32(f16(x) * f16(x))", "f32(f16(x)) * f32(f16(x))", 3, "gives inf, from 300.0, 300.0"),
    ] {
        let finding = trial().catches(NonFinite, bug, twin);
        assert_eq!(summary(&finding).1, [lane]);
        assert!(finding.message().ends_with(message), "{finding}");
    }
}

#[test]
fn it_is_found_only_on_request() {
    assert_clean(Trial { checker: checker(), ..trial() }.check("1.0 / x"));
}

fn on(values: [f32; 3], record: fn(&mut Recording, BufProxy<f32>, BufProxy<f32>)) -> CheckReport {
    let mut rec = Recording::new();
    let (x, y) = (rec.upload(&values), rec.label("y").buffer(3));
    record(&mut rec, x, y);
    checker().find_non_finite(true).check(&rec).unwrap()
}

#[test]
fn an_operation_names_the_element_unless_it_was_given_one() {
    let scan = |rec: &mut Recording, x, y| rec.scan(Reduction::Sum, x, y);
    assert_eq!(only(&on([1.0, 3e38, 3e38], scan), NonFinite).element(), Some("y[2]"));
    assert_clean(on([1.0, 3e38, -3e38], scan));
    assert_clean(on([1.0, f32::INFINITY, f32::NAN], scan));
    assert_clean(on([1.0; 3], |rec, x, y| rec.scan_exclusive(Reduction::Min, x, y)));

    let log = |rec: &mut Recording, x: BufProxy<f32>, y| rec.map("log(x)", (("x", x),), y);
    let report = on([1.0, -2.0, 3.0], log);
    assert_eq!(only(&report, NonFinite).element(), Some("y[1]"));
    assert!(report.to_string().ends_with("gives NaN, from -2.0"), "{report}");
    assert_clean(on([1.0, f32::NAN, f32::INFINITY], log));
}
