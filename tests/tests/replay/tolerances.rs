//! Comparing number by number. No device is needed.

use bytemuck::{Pod, cast_slice};
use gpureel::internals::DataLayout;
use gpureel::internals::Mismatch;
use gpureel::{ErrorKind, Job, Scalar, Tolerance};
use half::f16;

fn compare<T: Pod>(tolerance: Tolerance, actual: &[T], expected: &[T]) -> Option<Mismatch> {
    let layout = DataLayout::numbers(Scalar::of::<T>().unwrap(), &[actual.len() as u64]);
    tolerance.compare(&layout, cast_slice(actual), cast_slice(expected)).unwrap()
}

fn passes<T: Pod>(tolerance: Tolerance, actual: T, expected: T) -> bool {
    compare(tolerance, &[actual], &[expected]).is_none()
}

#[track_caller]
fn assert_ulps<T: Pod>(a: T, b: T, ulps: u64) {
    for (a, b) in [(a, b), (b, a)] {
        assert!(passes(Tolerance::new().ulps(ulps), a, b));
        let mismatch = compare(Tolerance::new().ulps(ulps - 1), &[a], &[b]).unwrap();
        assert_eq!(mismatch.worst_error(), ulps as f64);
    }
}

#[test]
fn ulps_are_steps_of_the_own_type_even_across_zero() {
    assert_ulps(f16::from_f32(1.0), f16::from_f32(2.0), 1 << 10);
    assert_ulps(-1f32, -2.0, 1 << 23);
    assert_ulps(1f64, 2.0, 1 << 52);
    assert_ulps(1f32.next_down(), 1f32.next_up(), 2);
    assert_ulps(f16::from_bits(2), -f16::from_bits(1), 3);
    assert_ulps(f32::from_bits(2), -f32::from_bits(1), 3);
    assert_ulps(f64::from_bits(1), -0.0, 1);
    assert_ulps(f64::MAX, f64::MIN, 2 * f64::MAX.to_bits());
}

#[test]
fn no_tolerance_reaches_infinity_or_nan() {
    let wide = Tolerance::new().atol(1e300).rtol(1.0).ulps(u64::MAX);
    let (infinity, nan) = (f32::INFINITY, f32::NAN);
    for (a, b) in [(f32::MAX, infinity), (-infinity, infinity), (nan, 1.0), (nan, infinity)] {
        assert!(!passes(wide, a, b) && !passes(wide, b, a), "{a} {b}");
    }
    for (a, b) in [(infinity, infinity), (nan, -nan), (-0.0, 0.0)] {
        assert!(passes(Tolerance::new(), a, b), "{a} {b}");
    }
}

#[test]
fn large_integers_compare_exactly() {
    assert!(!passes(Tolerance::new(), u64::MAX - 1, u64::MAX));
    assert!(passes(Tolerance::new().atol(1.5), u64::MAX - 1, u64::MAX));
    assert!(!passes(Tolerance::new().atol(1.5), u64::MAX - 2, u64::MAX));
}

#[test]
fn rtol_scales_with_the_expected_value_and_any_bound_is_enough() {
    assert!(passes(Tolerance::new().rtol(0.5), 1f32, 2.0));
    assert!(!passes(Tolerance::new().rtol(0.5), 2f32, 1.0));
    let either = Tolerance::new().atol(1e-6).ulps(1);
    assert!(passes(either, 1e-7f32, 0.0) && passes(either, 1e9f32.next_up(), 1e9));
    assert!(!passes(either, 1.001f32, 1.0));
}

#[test]
fn a_mismatch_has_the_first_the_count_and_the_worst() {
    let expected = vec![1f32; 3000];
    let mut actual = expected.clone();
    (actual[5], actual[256], actual[1777], actual[2999]) = (1.125, 1.5, -2.0, 3.0);
    let (layout, tolerance) =
        (DataLayout::numbers(Scalar::F32, &[30, 100]), Tolerance::new().atol(0.25));
    let mismatch = tolerance.compare(&layout, cast_slice(&actual), cast_slice(&expected));
    let mismatch = mismatch.unwrap().unwrap();
    assert_eq!((mismatch.first_index(), mismatch.count()), (256, 3));
    assert_eq!((mismatch.worst_index(), mismatch.worst_error()), (1777, 3.0));
    assert_eq!(
        mismatch.to_string(),
        "3 of 3000 elements differ (atol 0.25); the first is element 256 at [2, 56], which is 1.5, \
         not 1.0; the worst is element 1777 at [17, 77], which is -2.0, not 1.0: an error of 3.0, \
         or 2139095040 ULPs"
    );
    let with_nan = compare(Tolerance::new(), &[1e30, f32::NAN], &[0.0, 0.0]).unwrap();
    assert_eq!((with_nan.worst_index(), with_nan.worst_error()), (1, f64::INFINITY));
}

#[test]
fn a_tolerance_that_cannot_apply_is_an_error_even_for_equal_data() {
    let new = Tolerance::new;
    for (tolerance, words) in [
        (new().ulps(1), "`ulps` is only for f16, f32 and f64, but the data is a buffer of u8"),
        (new().perceptual(0.1), "`perceptual` is only for uncompressed colour images"),
        (new().perceptual(1.0), "from 0 to below 1"),
        (new().atol(-1.0), "`atol` must be a finite number from 0 up, not -1"),
        (new().rtol(f64::NAN), "`rtol` must be"),
    ] {
        let error =
            tolerance.compare(&DataLayout::numbers(Scalar::U8, &[1]), &[0], &[0]).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::InvalidTolerance { .. }), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_file_is_refused_at_the_key_that_cannot_apply() {
    for (format, key) in [
        ("rgba8unorm", "ulps = 1"),
        ("rgba8uint", "perceptual = 0.1"),
        ("rgba8snorm", "perceptual = 0.1"),
        ("depth32float", "perceptual = 0.1"),
        ("bc1-rgba-unorm", "perceptual = 0.1"),
        ("bc1-rgba-unorm", "atol = 1"),
        ("rgb10a2unorm", "rtol = 0.1"),
    ] {
        let text = format!(
            "format = 1\nimages.x = {{ format = '{format}', size = [4, 4] }}\n\
             [[commands]]\nop = 'download'\nimage = 'x'\n{key}"
        );
        let error = Job::parse(&text, "job.toml").unwrap_err().to_string();
        let ends_well = error.ends_with(&format!("but `x` is {format}"));
        assert!(error.starts_with("job.toml:6: command 0") && ends_well, "{error}");
    }
}
