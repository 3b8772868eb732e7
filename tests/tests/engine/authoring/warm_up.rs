//! Building pipelines ahead of use.

use gpureel::{Binding, ErrorKind, Grid, Recording, Shader};
use gpureel_tests::{TestEngine, shader};

use super::STORE;
use crate::shaders::{constant_source, output};
use crate::support::{plain, run};

#[test]
fn each_pipeline_is_built_once_and_before_it_is_used() {
    let engine = TestEngine::start();
    let shaders: Vec<Shader> = (0..8).map(|value| shader("s", &constant_source(value))).collect();
    engine.warm_up(shaders.iter().chain(&shaders)).unwrap();
    assert_eq!(engine.statistics().pipelines_created, 8);
    engine.warm_up(&shaders).unwrap();
    for (value, shader) in (0..).zip(&shaders) {
        assert_eq!(output(&engine, shader, 1), [value]);
    }
    assert_eq!(engine.statistics().pipelines_created, 8);
}

#[test]
fn an_immediate_is_warmed_in_the_form_that_the_device_runs() {
    let copy = shader("copy", &format!("var<immediate> value: u32; {STORE} out = value; }}"));
    for engine in [TestEngine::start(), plain()] {
        engine.warm_up([&copy]).unwrap();
        assert_eq!(engine.statistics().pipelines_created, 1);
        let mut rec = Recording::new();
        let out = rec.buffer::<u32>(1);
        rec.dispatch(&copy, Grid::groups(1), (out, Binding::inline(7u32)));
        assert_eq!((run(&engine, rec, out), engine.statistics().pipelines_created), (vec![7], 1));
    }
}

#[test]
fn a_shader_that_the_device_cannot_run_is_named_before_any_is_built() {
    let engine = plain();
    let wide = shader("wide", &format!("enable wgpu_f64; {STORE} out = u32(f64(out)); }}"));
    let error = engine.warm_up([&shader("s", &constant_source(1)), &wide]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::MissingFeature { shader, .. } if shader == "wide"));
    assert_eq!(engine.statistics().pipelines_created, 0);
}
