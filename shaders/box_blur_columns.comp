#version 460
// SPDX-License-Identifier: MIT
// The vertical half of a box blur of any radius. Each invocation slides a sum down one column.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Push { ivec2 size; int radius; };

void main()
{
   int x = int(gl_GlobalInvocationID.x);
   if (x >= size.x)
      return;

   uint sum = 0;
   for (int y = -radius; y < size.y; y++) {
      if (y + radius < size.y)
         sum += source[(y + radius) * size.x + x];
      if (y > radius)
         sum -= source[(y - radius - 1) * size.x + x];
      if (y >= 0)
         result[y * size.x + x] = sum;
   }
}
