#version 460
// SPDX-License-Identifier: MIT
// Merges two sorted lists. Each invocation takes a run of the output from where its split says.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) writeonly buffer Merged { uint merged[]; };

void main()
{
   uint first = gl_GlobalInvocationID.x * 8;
   uint i = first / 2, j = first / 2;
   uint x = a[i], y = b[j];
   for (uint k = 0; k < 8; k++) {
      merged[first + k] = min(x, y);
      if (x <= y)
         x = a[++i];
      else
         y = b[++j];
   }
}
