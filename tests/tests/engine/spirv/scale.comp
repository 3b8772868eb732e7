// After a change: glslangValidator -V scale.comp -o scale.spv
#version 450

layout(local_size_x = 2) in;
layout(constant_id = 3) const uint TERM = 0;
layout(set = 0, binding = 0) readonly buffer Source { uint src[]; };
layout(set = 0, binding = 1) buffer Destination { uint dst[]; };
layout(push_constant) uniform Settings { uint factor; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < dst.length()) {
        dst[i] = src[i] * factor + TERM;
    }
}
