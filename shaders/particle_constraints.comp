#version 460
// SPDX-License-Identifier: MIT
// Sums the corrections that a cloth's constraints ask of each particle, through device addresses.
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 64) in;

layout(buffer_reference, buffer_reference_align = 4) readonly buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Floats { float at[]; };
layout(buffer_reference, buffer_reference_align = 4) writeonly buffer Sums { float at[]; };
layout(push_constant) uniform Push {
   Words counts;
   Words constraints;
   Floats corrections;
   Sums sums;
   uint particles;
};

void main()
{
   uint particle = gl_GlobalInvocationID.x;
   float sum = 0.0;
   for (uint i = 0; i < counts.at[particle]; i++)
      sum += corrections.at[constraints.at[i * particles + particle]];
   sums.at[particle] = sum;
}
