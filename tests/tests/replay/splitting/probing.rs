//! Promises that do not hold are found before any work.

use super::*;

#[test]
fn a_wrong_promise_is_caught_and_blamed() {
    let bind = "src = 'x', dst = 'y'";
    let to_rows = |body| case().shader(body, bind, "halo = 1").get("y");
    let to_one = |body, kind| {
        case()
            .shader(
                body,
                "src = 'x', acc = 'one'",
                &format!("halo = 0, combine = {{ one = '{kind}' }}"),
            )
            .get("one")
    };
    let scaled =
        case().stencil("x", "y", 2, "halo = 1").map(&["y"], "1 + f32(a) * 1e-5", "f").get("f");
    for (case, words) in [
        (case().stencil("x", "y", 2, "halo = 1").get("y"), "of `y at 1` is"),
        (
            case().stencil("x", "y", 2, "halo = 1").reduce("sum", "y", "one").get("one"),
            "element 0 of `one`",
        ),
        (scaled, "of `f at 2` is"),
        (to_rows("dst[i] = src[i] + i;"), "in one piece but"),
        (to_rows("dst[i] = src[i] * len;"), "`n.origin` and `n.total`"),
        (to_rows("dst[i] = src[(i + len - 1) % len];"), "row 0 of"),
        (to_rows("dst[i] = src[i & ~1u];"), "in one piece but"),
        (to_one("atomicAdd(&acc[0], src[i]);", "max"), "element 0 of `one`"),
        (to_one("atomicMax(&acc[0], src[i]);", "sum"), "element 0 of `one`"),
    ] {
        let error = assert_refused(Data::new(300).runner(&CPU, &case.split(300).unwrap()), words);
        assert!(
            error.to_string().contains("command 4 (shader `s0`, line 6) does not hold"),
            "{error}"
        );
    }
}

/// These leave the identity of the promised kind as it is, so all pieces that start from it agree.
#[test]
fn a_wrong_way_to_combine_is_caught_by_what_the_buffer_held() {
    for (fill, atomic, kind) in [(0, "Max", "min"), (99, "Min", "max"), (99, "Min", "sum")] {
        let case = case().op("upload", &format!("buffer = 'one', fill = {fill}")).shader(
            &format!("atomic{atomic}(&acc[0], src[i]);"),
            "src = 'x', acc = 'one'",
            &format!("combine = {{ one = '{kind}' }}"),
        );
        let split = case.get("one").split(30).unwrap();
        assert_refused(Data::new(30).runner(&CPU, &split), "a promise of command 5 (shader");
    }
}

#[test]
fn an_extreme_of_bits_needs_a_number_to_start_from() {
    let least = |case: Case| {
        let body = "atomicMin(&acc[0], bitcast<u32>(f32(src[i])));";
        case.shader(body, "src = 'x', acc = 'real as u32'", "combine = { real = 'min' }").split(30)
    };
    let split = least(case().op("upload", "buffer = 'real', fill = nan")).unwrap();
    assert_refused(Data::new(30).runner(&CPU, &split), "`real as u32` holds a NaN");
    assert_refused(least(case().reduce("min", "m", "real")), "compares with the bits of `real`");
}

#[test]
fn the_end_of_the_data_is_sampled_too() {
    let mut data = Data::new(5000);
    let x = Vec::from_iter((0..5000u32).map(|row| row.saturating_sub(4000)));
    data.0[0].1 = Array::new(&[5000], x).unwrap();
    let probe =
        |halo| data.runner(&CPU, &case().stencil("x", "y", 2, halo).get("y").split(5000).unwrap());
    probe("halo = 2").unwrap();
    assert_refused(probe("halo = 1"), "does not hold");
}

#[test]
fn each_suspect_is_named_with_its_line() {
    let case = case().stencil("x", "y", 2, "halo = 1").stencil("y", "z", 1, "halo = 1").get("z");
    assert_refused(
        Data::new(30).runner(&CPU, &case.split(30).unwrap()),
        "command 4 (shader `s0`, line 6) or command 5 (shader `s1`, line 7) does not hold",
    );
}

/// The job has more rows than a sample, so no sample of it ends where the total says.
#[test]
fn the_total_may_give_a_place_but_not_the_end_of_a_chunk() {
    let with = |count: &str, body: &str| {
        let bind = format!("src = 'x', dst = 'y', p = {{ count = '{count}', by = 'n.origin' }}");
        case().shader(body, &bind, "halo = 1").get("y")
    };
    let clamped = "dst[i] = select(7u, src[min(i + 1, len - 1)], i + 1 < p.count);";
    for count in ["n.total", "triple.total / 3"] {
        let split = with(count, clamped).split(1500).unwrap();
        assert_refused(Data::new(1500).runner(&CPU, &split), "by that and not by `n.total`");
    }
    let placed = "dst[i] = select(7u, src[min(i + 1, len - 1)], p.by + i + 1 < p.count);";
    for case in [with("n", clamped), with("n.total", placed), with("n.total - 1400", placed)] {
        case.assert_equals_whole(&CPU, 1500, &[400]);
    }
}

#[test]
fn without_promises_nothing_is_read() {
    let split = case().shader(NEXT, "src = 'x', dst = 'y'", "").get("y").split(9).unwrap();
    let runner = ChunkRunner::new(&CPU, &split, &Data::new(9).0).unwrap();
    runner.probe(|_, _, _| panic!("it read")).unwrap();
}
