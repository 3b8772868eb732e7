//! PTX in recording files.

use std::fs;

use gpureel::{Binding, Capture, ErrorKind, Grid, Job, JobArguments, Recording, Replay, Shader};
use gpureel_tests::TestEngine;

use super::{echo, load_trusted, reverse, saxpy, saxpy_file};

fn shaders(recording: &Recording) -> Vec<&Shader> {
    recording.commands().filter_map(|command| command.shader()).collect()
}

#[test]
fn a_file_needs_leave_to_dispatch_ptx() {
    let (job, engine) = (Job::load(saxpy_file()).unwrap(), TestEngine::cpu());
    let recorded = job.record(&JobArguments::new()).unwrap_err();
    assert_eq!(*recorded.kind(), ErrorKind::PtxNotAllowed { shader: "saxpy".to_owned() });
    assert_eq!(recorded.location().unwrap().line(), Some(5));
    assert_eq!(Replay::new(saxpy_file()).run(&engine), Err(recorded));

    assert_eq!(shaders(load_trusted(&saxpy_file()).recording()), [&saxpy()]);
    let planned = job.record(&JobArguments::new().plan_only()).unwrap();
    let text = |shader: &Shader| shader.kernel().ptx().unwrap().trusted_text("saxpy").is_ok();
    assert!(text(&saxpy()) && !text(shaders(planned.recording())[0]));
    assert_ne!(shaders(planned.recording()), [&saxpy()]);
}

#[test]
fn a_saved_recording_has_the_same_shaders_and_values_but_not_the_trust() {
    let mut rec = Recording::new();
    let (bytes, words) = (rec.upload(&[1u8, 2, 9]), rec.buffer::<u32>(64));
    echo(&mut rec, bytes);
    rec.dispatch(&reverse(256), Grid::groups(1), (Binding::inline(0u32), words));
    rec.download(words);

    let folder = tempfile::tempdir().unwrap();
    let saved = |recording: &Recording, name: &str| {
        let path = folder.path().join(name);
        Capture::from_recording(recording).unwrap().save(&path).unwrap();
        path
    };
    let reel = saved(&rec, "first.reel");
    let error = Job::load(&reel).unwrap().record(&JobArguments::new()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::PtxNotAllowed { .. }), "{error}");
    let loaded = load_trusted(&reel);
    assert_eq!(shaders(loaded.recording()), shaders(&rec));

    let text = fs::read_to_string(saved(&rec, "first.toml")).unwrap();
    assert_eq!(fs::read_to_string(saved(loaded.recording(), "again.toml")).unwrap(), text);
    for part in [r#"{ name = "table", value = "300 bytes" }"#, "byte = 200", "narrow = -3"] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(folder.path().join("shaders").read_dir().unwrap().count(), 1);
}

#[test]
fn mistakes_in_the_keys_are_named() {
    let text = fs::read_to_string(saxpy_file()).unwrap();
    for (right, wrong, words) in [
        ("[128]", "[1, 1, 1, 1]", "a list of 1 to 3 integers"),
        ("[128]", "[-1]", "each item of `workgroup_size`"),
        ("workgroup_size = [128]", "", "`workgroup_size` must be given"),
        ("workgroup_size", "workgroupsize", "`workgroup_size`"),
        ("entry =", "vertex =", "unknown key `vertex`"),
        ("reads =", "read =", "`reads`"),
        (r#", reads = "f32""#, "", "one of `value`, `reads`, `writes`"),
        ("reads =", r#"writes = "f32", reads ="#, "cannot both be given"),
        (r#"reads = "f32""#, r#"reads = "float""#, "unknown type `float`"),
        (r#"reads = "f32""#, r#"reads = "0 bytes""#, "a size such as"),
        (r#"value = "u32""#, r#"value = "4294967295 bytes""#, "parameter 0 of `saxpy` is `.u32`"),
        (r#"reads = "f32""#, r#"reads = "4294967295 bytes""#, "an element of `x` may have"),
        (r#"reads = "f32""#, r#"reads = "2147483647 bytes""#, "take u32 or bytes"),
        ("kernels.ptx", "absent.ptx", "absent.ptx"),
        (r#"file = "kernels.ptx""#, r#"wgsl = """#, "`workgroup_size` is only for a `.ptx` file"),
    ] {
        let error = Job::parse(&text.replace(right, wrong), saxpy_file())
            .and_then(|job| job.record(&JobArguments::new().plan_only()))
            .and_then(|job| Capture::from_recording(job.recording()))
            .unwrap_err();
        assert!(error.to_string().contains(words), "{wrong}: {error}");
        assert!(error.location().unwrap().line().is_some(), "{error}");
    }
}
