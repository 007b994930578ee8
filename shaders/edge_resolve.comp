#version 460
// SPDX-License-Identifier: MIT
// Blends each pixel with the neighbour across its strongest edge, or copies it if it has none.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, r32f) uniform restrict readonly image2D edges;
layout(binding = 1, r32f) uniform restrict readonly image2D colour;
layout(binding = 2, r32f) uniform restrict writeonly image2D result;

void main()
{
   ivec2 p = ivec2(gl_GlobalInvocationID.xy);
   float edge = imageLoad(edges, p).x;
   float blended;
   if (edge > 0.0)
      blended = mix(imageLoad(colour, p).x, imageLoad(colour, p + ivec2(1, 0)).x, edge);
   else
      blended = imageLoad(colour, p).x * (1.0 + edge) - imageLoad(colour, p + ivec2(0, 1)).x * edge;
   imageStore(result, p, vec4(blended));
}
