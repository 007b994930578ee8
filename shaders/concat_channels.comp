#version 460
// SPDX-License-Identifier: MIT
// Joins two tensors along their channels, four values for each invocation.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Joined { float joined[]; };
layout(push_constant) uniform Push { uint a_channels; uint b_channels; uint count; };

void main()
{
   for (uint item = 0; item < 4; item++) {
      uint i = (gl_WorkGroupID.x * 4 + item) * 64 + gl_LocalInvocationID.x;
      if (i >= count)
         continue;
      uint pixel = i / (a_channels + b_channels), channel = i % (a_channels + b_channels);
      if (channel < a_channels)
         joined[i] = a[pixel * a_channels + channel];
      else
         joined[i] = b[pixel * b_channels + channel - a_channels];
   }
}
