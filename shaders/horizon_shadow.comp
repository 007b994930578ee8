#version 460
// SPDX-License-Identifier: MIT
// Marches from each point of a height field towards the sun, until the ground blocks the ray.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, r32f) uniform readonly image2D heights;
layout(binding = 1, r32ui) uniform writeonly uimage2D distances;
layout(push_constant) uniform Push { ivec2 direction; float rise; uint max_steps; };

void main()
{
   ivec2 p = ivec2(gl_GlobalInvocationID.xy);
   float ray = imageLoad(heights, p).x;
   uint steps = 1;
   for (; steps < max_steps; steps++) {
      ray += rise;
      if (imageLoad(heights, p + int(steps) * direction).x > ray)
         break;
   }
   imageStore(distances, p, uvec4(steps));
}
