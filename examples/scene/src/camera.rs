//! Where the city is seen from.

use bytemuck::{Pod, Zeroable};

/// The tangent of half the vertical field of view.
const HALF_HEIGHT: f32 = 0.36;

#[derive(Clone, Copy)]
pub struct Camera {
    eye: [f32; 3],
    yaw: f32,
    pitch: f32,
    seconds: f32,
}

/// `View` in `common.wgsl`, where a `vec3f` takes the room of four numbers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    eye: [f32; 3],
    seconds: f32,
    right: [f32; 4],
    up: [f32; 4],
    forward: [f32; 4],
}

impl Camera {
    /// It drifts up the river and back.
    pub fn at(seconds: f32) -> Self {
        let progress = 0.5 - 0.5 * (seconds / 12.0).cos();
        let eye = [60.0 - 110.0 * progress, 105.0 + 60.0 * progress, 760.0 - 900.0 * progress];
        Self { eye, yaw: 0.3 * (seconds / 9.0).sin(), pitch: -0.03 - 0.1 * progress, seconds }
    }

    /// As far under the water as this one is above it.
    pub fn mirrored(self) -> Self {
        let [x, y, z] = self.eye;
        Self { eye: [x, -y, z], pitch: -self.pitch, ..self }
    }

    pub fn view(self, aspect: f32) -> View {
        let (sin_yaw, cos_yaw) = self.yaw.sin_cos();
        let (sin_pitch, cos_pitch) = self.pitch.sin_cos();
        let up = [-sin_yaw * sin_pitch, cos_pitch, cos_yaw * sin_pitch, 0.0];
        View {
            eye: self.eye,
            seconds: self.seconds,
            right: [cos_yaw, 0.0, sin_yaw, 0.0].map(|x| x * HALF_HEIGHT * aspect),
            up: up.map(|x| x * HALF_HEIGHT),
            forward: [sin_yaw * cos_pitch, sin_pitch, -cos_yaw * cos_pitch, 0.0],
        }
    }
}
