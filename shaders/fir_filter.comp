#version 460
// SPDX-License-Identifier: MIT
// A filter of any length over a signal that is zero before its start.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Signal { float signal[]; };
layout(binding = 1) readonly buffer Taps { float taps[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint length; };

void main()
{
   uint i = gl_GlobalInvocationID.x;
   float sum = 0.0;
   for (uint tap = 0; tap < length; tap++) {
      if (tap <= i)
         sum += taps[tap] * signal[i - tap];
   }
   result[i] = sum;
}
