#version 460
// SPDX-License-Identifier: MIT
// Lights the pixels of a screen tile from that tile's list of point lights.

layout(local_size_x = 8, local_size_y = 8) in;

struct Light {
   vec4 sphere;
   vec4 colour;
};

layout(binding = 0) readonly buffer Ranges { uvec2 ranges[]; };
layout(binding = 1) readonly buffer Indices { uint indices[]; };
layout(binding = 2) readonly buffer Lights { Light lights[]; };
layout(binding = 3) writeonly buffer Result { vec4 result[]; };

void main()
{
   uint tile = gl_WorkGroupID.x;
   vec3 position = vec3(gl_LocalInvocationID.xy, tile);
   vec3 sum = vec3(0.0);
   for (uint i = ranges[tile].x; i < ranges[tile].y; i++) {
      uint light = indices[i];
      vec3 to_light = lights[light].sphere.xyz - position;
      float strength = lights[light].sphere.w - dot(to_light, to_light);
      if (strength > 0.0)
         sum += lights[light].colour.rgb * strength;
   }
   result[tile * 64 + gl_LocalInvocationIndex] = vec4(sum, 1.0);
}
