#version 460
// SPDX-License-Identifier: MIT
// The vertical pass of a summed-area table. Each invocation accumulates one column.

layout(local_size_x = 64) in;

layout(binding = 0, r32ui) uniform restrict readonly uimage2D rows;
layout(binding = 1, r32ui) uniform restrict writeonly uimage2D table;

void main()
{
   int x = int(gl_GlobalInvocationID.x);
   ivec2 size = imageSize(rows);
   if (x >= size.x)
      return;

   uint sum = 0;
   for (int y = 0; y < size.y; y++) {
      sum += imageLoad(rows, ivec2(x, y)).x;
      imageStore(table, ivec2(x, y), uvec4(sum));
   }
}
