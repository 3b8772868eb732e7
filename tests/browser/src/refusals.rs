//! What the browser refuses, which it says only later.

use gpureel::wgpu::BufferUsages;
use gpureel::{ErrorKind, Grid, Inputs, Recording, Result, Shader};

use crate::support::{Host, add_one, next};

#[track_caller]
pub fn assert_rejected<T: std::fmt::Debug>(result: Result<T>, reason: &str) {
    let error = result.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Rejected { .. }), "{error}");
    assert!(error.to_string().contains(reason), "{error}");
}

pub async fn a_rejected_run_fails_alone_and_shows_no_old_bytes() {
    let host = Host::start().await;
    let mut rec = Recording::new();
    let (port, y) = (rec.external::<u32>("port", 1), rec.scratch::<u32>(1));
    rec.dispatch(&next(), Grid::threads(1), (port.buffer(), y));
    let out = rec.download(y);
    let [sound, destroyed] = [(); 2].map(|()| host.buffer(BufferUsages::STORAGE));
    destroyed.destroy();
    let start = |buffer| host.engine.run_recording_with(&rec, &Inputs::new().with(port, buffer));

    assert_eq!(start(&sound).unwrap().read_async(out).await.unwrap(), [1]);
    let [bad, good] = [&destroyed, &sound].map(|buffer| start(buffer).unwrap());
    assert_rejected(bad.read_async(out).await, "destroyed");
    assert_eq!(good.read_async(out).await.unwrap(), [1]);
    assert_eq!(host.errors_heard().await, [""; 0]);
}

pub async fn a_refused_shader_gives_its_reason_every_time() {
    // naga accepts this barrier, which not every thread reaches.
    let wgsl = "
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
            if data[i] == 0u { return; }
            workgroupBarrier();
            data[i] = 7u;
        }";
    let host = Host::start().await;
    let (engine, mut rec) = (&host.engine, Recording::new());
    let data = rec.buffer::<u32>(2);
    rec.dispatch(&engine.add_shader("diverges", wgsl).unwrap(), Grid::groups(1), data);
    let out = rec.download(data);
    let reason = "uniform control flow";

    // These all start before the browser has answered.
    let program = engine.compile(&rec).unwrap();
    let (good_rec, good_out) = add_one(&[1]);
    let good = engine.run_recording(&good_rec).unwrap();
    let early = program.run(&Inputs::new()).unwrap();
    assert_rejected(engine.compile_async(&rec).await, reason);
    assert_rejected(early.read_async(out).await, reason);
    assert_eq!(good.read_async(good_out).await.unwrap(), [2]);

    for _ in 0..2 {
        let late = program.run(&Inputs::new()).unwrap();
        assert_rejected(late.read_async(out).await, reason);
        assert_rejected(late.wait(), "diverges");
    }
    assert_eq!(host.errors_heard().await, [""; 0]);
}

pub async fn a_shader_that_wgsl_cannot_express_is_an_error() {
    // `x = isnan(x) ? 0.0 : x`, and WGSL has no `isnan`.
    #[rustfmt::skip]
    let words: &[&[u32]] = &[
        &[0x0723_0203, 0x1_0300, 0, 17, 0],
        &[0x2_0011, 1],                                 // OpCapability Shader
        &[0x3_000e, 0, 1],                              // OpMemoryModel Logical GLSL450
        &[0x5_000f, 5, 1, u32::from_le_bytes(*b"main"), 0], // OpEntryPoint GLCompute %1
        &[0x6_0010, 1, 17, 1, 1, 1],                    // OpExecutionMode LocalSize
        &[0x3_0047, 5, 2],                              // OpDecorate %5 Block
        &[0x5_0048, 5, 0, 35, 0],                       // OpMemberDecorate %5 Offset
        &[0x4_0047, 7, 34, 0],                          // OpDecorate %7 DescriptorSet
        &[0x4_0047, 7, 33, 0],                          // OpDecorate %7 Binding
        &[0x2_0013, 2],                                 // %2 = OpTypeVoid
        &[0x3_0021, 3, 2],                              // %3 = OpTypeFunction
        &[0x3_0016, 4, 32],                             // %4 = OpTypeFloat
        &[0x3_001e, 5, 4],                              // %5 = OpTypeStruct
        &[0x4_0020, 6, 12, 5],                          // %6 = OpTypePointer StorageBuffer
        &[0x2_0014, 8],                                 // %8 = OpTypeBool
        &[0x4_002b, 4, 9, 0],                           // %9 = OpConstant 0.0
        &[0x4_003b, 6, 7, 12],                          // %7 = OpVariable
        &[0x5_0036, 2, 1, 0, 3],                        // %1 = OpFunction
        &[0x2_00f8, 10],                                // OpLabel
        &[0x4_003d, 5, 11, 7],                          // %11 = OpLoad
        &[0x5_0051, 4, 12, 11, 0],                      // %12 = OpCompositeExtract
        &[0x4_009c, 8, 13, 12],                         // %13 = OpIsNan
        &[0x6_00a9, 4, 14, 13, 9, 12],                  // %14 = OpSelect
        &[0x4_0050, 5, 15, 14],                         // %15 = OpCompositeConstruct
        &[0x3_003e, 7, 15],                             // OpStore
        &[0x1_00fd, 0x1_0038],                          // OpReturn, OpFunctionEnd
    ];
    let shader =
        Shader::spirv("nan to zero", bytemuck::cast_slice(&words.concat())).build().unwrap();
    let (host, mut rec) = (Host::start().await, Recording::new());
    let data = rec.buffer::<f32>(1);
    rec.dispatch(&shader, Grid::groups(1), data);
    rec.download(data);
    assert_rejected(host.engine.run_recording(&rec), "`nan to zero` cannot be written as WGSL");
    assert_eq!(host.errors_heard().await, [""; 0]);
}
