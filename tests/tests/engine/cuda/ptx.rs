//! Users' PTX on a card.

use gpureel::{
    Binding, Download, Engine, ErrorKind, Grid, Inputs, Job, JobArguments, Recording, Replay,
    Shader,
};
use gpureel_tests::{TestEngine, increment};

use crate::cases::check;
use crate::ptx::{
    ECHOED, KERNELS, build, declare_saxpy, echo, extent, load_trusted, reverse, saxpy, saxpy_file,
};
use crate::support::assert_works;

/// As a single run and as a graph.
#[track_caller]
fn assert_gives<T>(engine: &Engine, rec: &Recording, out: Download<T>, expected: &[T])
where
    T: bytemuck::Pod + PartialEq + std::fmt::Debug,
{
    assert_eq!(engine.run_recording(rec).unwrap().read(out).unwrap(), expected);
    let program = engine.compile(rec).unwrap();
    assert_eq!(program.run(&Inputs::new()).unwrap().read(out).unwrap(), expected);
}

#[test]
#[ignore = "needs CUDA"]
fn values_of_every_size_arrive_and_any_range_is_aligned() {
    let engine = TestEngine::cuda();
    for start in [0, 1, 2] {
        let mut rec = Recording::new();
        let bytes = rec.upload(&[1u8, 2, 9]);
        let out = echo(&mut rec, bytes.slice(start..));
        assert_gives(&engine, &rec, out, &ECHOED);
    }
}

#[test]
#[ignore = "needs CUDA"]
fn a_buffer_may_pass_the_limit_of_a_binding() {
    let mut rec = Recording::new();
    let bytes = rec.buffer::<u8>((2usize << 30) + 4);
    let last = rec.upload(&[0u8, 0, 0, 9]);
    rec.copy(last, bytes.slice(bytes.len() - 4..));
    let out = echo(&mut rec, bytes);
    assert_gives(&TestEngine::cuda(), &rec, out, &ECHOED);
}

#[test]
#[ignore = "needs CUDA"]
fn a_graph_takes_new_parameters_and_writes_only_its_range() {
    let mut rec = Recording::new();
    let (all, a) = (rec.upload(&[1f32, 2.0, 10.0, 20.0, 5.0]), rec.param::<f32>("a"));
    let (n, x, y) = (Binding::inline(2u32), all.slice(..2), all.slice(2..4));
    rec.dispatch(&saxpy(), Grid::threads(2), (("y", y), ("x", x), ("a", a), ("n", n.clone())));
    rec.dispatch(&saxpy(), Grid::threads(2), (n, Binding::inline(100f32), x, y));
    let out = rec.download(all);
    let engine = TestEngine::cuda();
    let program = engine.compile(&rec).unwrap();
    for value in [1.0, 2.0, 2.0, -4.0] {
        let downloads = program.run(&Inputs::new().with(a, value)).unwrap();
        assert_eq!(
            downloads.read(out).unwrap(),
            [1.0, 2.0, 110.0 + value, 220.0 + 2.0 * value, 5.0]
        );
    }
    assert_eq!(engine.statistics().baked_runs, 4);
}

#[test]
#[ignore = "needs CUDA"]
fn it_keeps_its_place_among_wgsl_and_gets_shared_memory() {
    // More than a kernel gets without asking.
    const SHARED_BYTES: u32 = 60 << 10;
    let (reverse, increment, mut rec) = (reverse(SHARED_BYTES), increment(), Recording::new());
    let data = rec.upload(Vec::from_iter(0..64u32));
    for _ in 0..51 {
        rec.dispatch(&increment, Grid::threads(64), data);
        rec.dispatch(&reverse, Grid::groups(1), (Binding::inline(SHARED_BYTES / 4 - 64), data));
    }
    let out = rec.download(data);
    assert_gives(&TestEngine::cuda(), &rec, out, &Vec::from_iter((51..115).rev()));
}

#[test]
#[ignore = "needs CUDA"]
fn a_grid_has_three_dimensions_and_may_be_wide() {
    let mut rec = Recording::new();
    let most = rec.buffer::<u32>(3);
    rec.dispatch(&extent(), Grid::groups([70_000, 2, 1]), most);
    let out = rec.download(most);
    assert_gives(&TestEngine::cuda(), &rec, out, &[280_000, 6, 2]);
}

#[test]
#[ignore = "needs CUDA"]
fn what_the_driver_refuses_is_an_error_and_the_engine_works_on() {
    let engine = TestEngine::cuda();
    let of = |text: &str, threads| {
        let builder = Shader::ptx("faulty", text).entry("saxpy").workgroup_size([threads, 1, 1]);
        build(declare_saxpy(builder)).unwrap()
    };
    for (shader, words) in [
        (of(&KERNELS.replace("fma.rn", "nonsense.rn"), 128), ["`faulty`", "nonsense"]),
        (of(&KERNELS.replace(".version 7.0", ".version 99.0"), 128), ["`faulty`", "driver"]),
        (of(KERNELS, 2048), ["`faulty`", "1024"]),
        (reverse(1 << 30), ["`reverse`", "shared memory"]),
    ] {
        let error = engine.warm_up([&shader]).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
        assert_works(&engine);
    }
}

#[test]
#[ignore = "needs CUDA"]
#[allow(unsafe_code, reason = "PTX is not checked")]
fn a_file_runs_only_if_it_is_trusted_and_so_does_its_capture() {
    let (engine, file) = (TestEngine::cuda(), saxpy_file());
    let trusted = load_trusted(&file);
    check(&file, &trusted, &engine.run_recording(trusted.recording()).unwrap());

    // The engine has the same code by now.
    let planned = Job::load(&file).unwrap().record(&JobArguments::new().plan_only()).unwrap();
    let error = engine.run_recording(planned.recording()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::PtxNotAllowed { .. }), "{error}");

    let folder = tempfile::tempdir().unwrap();
    let reel = folder.path().join("saxpy.reel");
    engine.capture(trusted.recording(), &Inputs::new()).unwrap().save(&reel).unwrap();
    let error = Replay::new(&reel).run(&engine).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::PtxNotAllowed { .. }), "{error}");
    // SAFETY: the file is the test's own.
    unsafe { Replay::new(&reel).allow_ptx() }.run(&engine).unwrap();
}
