#version 460
// SPDX-License-Identifier: MIT
// A product of matrices of any size, through tiles in shared memory.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Push { uint rows; uint columns; uint depth; };

shared float tile_a[8][8], tile_b[8][8];

void main()
{
   uvec2 p = gl_GlobalInvocationID.xy, own = gl_LocalInvocationID.xy;
   float sum = 0.0;
   for (uint k = 0; k < depth; k += 8) {
      tile_a[own.y][own.x] = p.y < rows && k + own.x < depth ? a[p.y * depth + k + own.x] : 0.0;
      tile_b[own.y][own.x] =
         p.x < columns && k + own.y < depth ? b[(k + own.y) * columns + p.x] : 0.0;
      barrier();
      for (uint i = 0; i < 8; i++)
         sum += tile_a[own.y][i] * tile_b[i][own.x];
      barrier();
   }
   if (p.x < columns && p.y < rows)
      c[p.y * columns + p.x] = sum;
}
