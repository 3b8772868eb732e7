//! Planning with PTX, and the backends that refuse it.

use gpureel::internals::{Settings, plan};
use gpureel::{Binding, BufProxy, Checker, ErrorKind, Grid, Recording};
use gpureel_tests::TestEngine;

use super::{build, extent, kernel, saxpy};

fn add(rec: &mut Recording, x: BufProxy<f32>, y: BufProxy<f32>) {
    let n = Binding::inline(y.len() as u32);
    rec.dispatch(&saxpy(), Grid::threads(y.len()), (n, Binding::inline(1f32), x, y));
}

fn mistake(record: impl FnOnce(&mut Recording)) -> gpureel::Error {
    let mut rec = Recording::new();
    record(&mut rec);
    plan(&rec, Settings::default()).unwrap_err()
}

#[test]
fn what_is_declared_decides_hazards_and_culling() {
    let figures = |pairs: [[usize; 2]; 2], wanted: &[usize]| {
        let mut rec = Recording::new();
        let buffers = [(); 3].map(|()| rec.upload(&[1f32; 4]));
        pairs.iter().for_each(|&[x, y]| add(&mut rec, buffers[x], buffers[y]));
        wanted.iter().for_each(|&index| _ = rec.download(buffers[index]));
        let summary = plan(&rec, Settings::default()).unwrap().summary();
        (summary.dispatches, summary.waves)
    };
    assert_eq!(figures([[0, 1], [0, 2]], &[1, 2]), (2, 1), "both only read the first");
    assert_eq!(figures([[0, 1], [1, 2]], &[2]), (2, 2), "a read after a write");
    assert_eq!(figures([[0, 1], [2, 0]], &[0, 1]), (2, 2), "a write after a read");
    assert_eq!(figures([[0, 1], [1, 2]], &[1]), (1, 1), "nothing needs the second");
}

#[test]
fn a_declared_array_takes_that_array() {
    let builder = kernel("saxpy").workgroup_size([128, 1, 1]).value::<u32>("n");
    let builder = builder.value::<f32>("a").reads::<[f32; 4]>("x").writes::<[f32; 4]>("y");
    let mut rec = Recording::new();
    let [x, y] = [(); 2].map(|()| rec.buffer::<[f32; 4]>(1));
    let bindings = (Binding::inline(4u32), Binding::inline(1f32), x, y);
    rec.dispatch(&build(builder).unwrap(), Grid::threads(4), bindings);
    rec.download(y);
    assert_eq!(plan(&rec, Settings::default()).unwrap().summary().dispatches, 1);
}

#[test]
fn bindings_are_checked_against_what_is_declared() {
    let with = |name: &'static str, wrong: fn(&mut Recording) -> Binding<'static>| {
        let error = mistake(|rec| {
            let [x, y] = [(); 2].map(|()| Binding::from(rec.buffer::<f32>(4)));
            let right =
                [("n", Binding::inline(4u32)), ("a", Binding::inline(1f32)), ("x", x), ("y", y)];
            let bindings = right.map(|own| if own.0 == name { (name, wrong(rec)) } else { own });
            rec.dispatch(&saxpy(), Grid::threads(4), bindings);
        });
        error.kind().clone()
    };
    assert!(matches!(with("a", |_| Binding::inline(1f64)), ErrorKind::ScalarMismatch { .. }));
    assert!(matches!(with("n", |_| Binding::inline(1u8)), ErrorKind::BindingSize { .. }));
    assert!(matches!(with("x", |_| Binding::inline(1f32)), ErrorKind::InlineStorage { .. }));
    assert!(matches!(
        with("y", |rec| rec.buffer::<u32>(4).into()),
        ErrorKind::ScalarMismatch { .. }
    ));
    let buffer_as_value = with("n", |rec| rec.buffer::<u32>(1).into()).to_string();
    assert!(
        buffer_as_value.contains("`n` of shader `saxpy` needs an inline value"),
        "{buffer_as_value}"
    );

    let missing = mistake(|rec| rec.dispatch(&saxpy(), Grid::threads(1), Binding::inline(1u32)));
    assert!(missing.to_string().contains("uses `a`, but nothing is bound"), "{missing}");
    let aliased = mistake(|rec| {
        let both = rec.buffer(4);
        add(rec, both, both);
    });
    assert!(matches!(aliased.kind(), ErrorKind::OverlappingBindings { .. }), "{aliased}");
}

#[test]
fn a_grid_is_one_launch_or_is_refused() {
    let record = |rec: &mut Recording, grid| {
        let most = rec.buffer::<u32>(3);
        rec.dispatch(&extent(), grid, most);
        rec.download(most);
    };
    let mut rec = Recording::new();
    record(&mut rec, Grid::groups([i32::MAX, 65_535, 65_535]));
    assert_eq!(plan(&rec, Settings::default()).unwrap().summary().dispatches, 1);
    for groups in [[1u32 << 31, 1, 1], [1, 65_536, 1], [1, 1, 65_536]] {
        let error = mistake(|rec| record(rec, Grid::groups(groups)));
        assert!(error.to_string().contains("`extent` is PTX and takes up to"), "{error}");
    }
    let error = mistake(|rec| {
        let counts = rec.upload(&[1u32; 3]);
        record(rec, Grid::indirect(counts));
    });
    assert!(error.to_string().contains("indirect, but shader `extent` is PTX"), "{error}");
}

#[test]
fn other_backends_and_the_checker_refuse_it_by_name() {
    let mut rec = Recording::new();
    let [x, y] = [(); 2].map(|()| rec.buffer(4));
    add(&mut rec, x, y);
    rec.download(y);
    let mut errors =
        vec![Checker::with_engine(&TestEngine::cpu()).unwrap().check(&rec).unwrap_err()];
    for engine in [TestEngine::cpu(), TestEngine::start()] {
        errors.push(engine.run_recording(&rec).unwrap_err());
        errors.push(engine.compile(&rec).unwrap_err());
        errors.push(engine.warm_up([&saxpy()]).unwrap_err());
    }
    for error in errors {
        assert!(matches!(error.kind(), ErrorKind::Unsupported { .. }), "{error}");
        assert!(error.to_string().contains("shader `saxpy`, which is PTX"), "{error}");
    }
}
