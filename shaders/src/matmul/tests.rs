use gpureel_recording::{Feature, Scalar};

use super::MatmulShape;
use super::method::{Method, sum_type};
use super::tiling::Tiling;
use super::unroll::unrolled;
use crate::Target;
use crate::common::THREADS;

const SCALARS: [Scalar; 7] =
    [Scalar::F16, Scalar::F32, Scalar::F64, Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64];

fn plain() -> Target {
    Target {
        features: [].into_iter().collect(),
        subgroup_sizes: 4..=128,
        multiplies_f16_blocks: false,
        workgroup_memory_bytes: 16 << 10,
        max_workgroups: 65_535,
        max_binding_bytes: 128 << 20,
    }
}

fn full() -> Target {
    Target {
        features: Feature::ALL.into_iter().collect(),
        subgroup_sizes: 32..=32,
        multiplies_f16_blocks: true,
        workgroup_memory_bytes: 48 << 10,
        ..plain()
    }
}

fn shape([batch, m, k, n]: [u64; 4]) -> MatmulShape {
    MatmulShape { batch, m, k, n }
}

#[test]
fn every_kernel_is_valid_and_needs_what_its_tiling_says() {
    let mut unseen = Tiling::ALL.to_vec();
    for scalar in SCALARS {
        let mut outputs = vec![scalar, sum_type(scalar)];
        outputs.dedup();
        for output in outputs {
            Method::Direct.kernel(scalar, output, false).unwrap();
            for tiling in Tiling::available(&full(), scalar) {
                unseen.retain(|&other| other != tiling);
                for aligned in [false, true] {
                    let kernel = Method::Tiled(tiling).kernel(scalar, output, aligned).unwrap();
                    assert_eq!(
                        kernel.workgroup_memory_bytes(),
                        tiling.workgroup_memory_bytes(scalar)
                    );
                    assert!(u64::from(kernel.workgroup_size()[0]) <= THREADS);
                }
            }
        }
    }
    assert_eq!(unseen, []);
}

#[test]
fn cooperative_matrices_need_their_shape_and_subgroups_of_32() {
    let cooperates = |target: Target| {
        let method = Method::choose(&target, Scalar::F16, shape([1, 4096, 4096, 4096]));
        let kernel = method.kernel(Scalar::F16, Scalar::F16, true).unwrap();
        kernel.features().contains(Feature::CooperativeMatrix)
    };
    assert!(cooperates(full()));
    assert!(!cooperates(Target { multiplies_f16_blocks: false, ..full() }));
    assert!(!cooperates(Target { subgroup_sizes: 32..=64, ..full() }));
    let features = [Feature::F16, Feature::CooperativeMatrix].into_iter().collect();
    assert!(!cooperates(Target { features, ..full() }));
}

#[test]
fn tiles_grow_with_the_product() {
    let tile = |sizes| match Method::choose(&plain(), Scalar::F32, shape(sizes)) {
        Method::Direct => None,
        Method::Tiled(tiling) => Some([tiling.rows, tiling.columns]),
    };
    assert_eq!(tile([1, 4096, 4096, 1]), None);
    assert_eq!(tile([100_000, 4, 4, 4]), None);
    assert_eq!(tile([1, 100, 100, 100]), Some([32, 32]));
    assert_eq!(tile([1000, 30, 30, 30]), Some([32, 32]));
    assert_eq!(tile([1, 4096, 4096, 4096]), Some([64, 128]));
}

#[test]
fn parts_cover_k_fit_a_binding_and_keep_loops_short() {
    let target = plain();
    let sizes = [1, 3, 20, 257, 2048, 4100, 5792, 8192, 16_385, 100_000, 1 << 24];
    let shapes = sizes.iter().flat_map(|&m| sizes.map(|k| sizes.map(|n| [1, m, k, n]))).flatten();
    for sizes @ [_, m, k, n] in shapes {
        for scalar in SCALARS {
            let fits = |len: u64, scalar: Scalar| {
                len * u64::from(scalar.size_bytes()) <= target.max_binding_bytes
            };
            if !fits((m * k).max(k * n).max(m * n), scalar) {
                continue;
            }
            let split =
                Method::choose(&target, scalar, shape(sizes)).split(&target, scalar, shape(sizes));
            assert_eq!(split.parts, k.div_ceil(split.part_len), "{sizes:?}");
            assert!(split.parts == 1 || fits(m * n * split.parts, sum_type(scalar)), "{sizes:?}");
            assert!(split.part_len < 1 << 15, "{sizes:?}");
        }
    }
}

#[test]
fn only_loops_over_the_given_counts_are_written_out() {
    let wgsl = "for (var i = 0u; i < TWO; i++) {\n  for (var j = 0u; j < n; j++) {\n  }\n}\nend();";
    let copy = |i| format!("{{\nconst i = {i}u;\nfor (var j = 0u; j < n; j++) {{\n}}\n}}\n");
    let expected = format!("const TWO = 2u;\n{}{}end();\n", copy(0), copy(1));
    assert_eq!(unrolled(wgsl, &[("TWO", 2)]), expected);
}
