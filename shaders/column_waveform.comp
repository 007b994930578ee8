#version 460
// SPDX-License-Identifier: MIT
// The darkest, brightest and total level of each column of a picture, as a video scope shows them.
#extension GL_EXT_samplerless_texture_functions : require

layout(local_size_x = 64) in;

layout(binding = 0) uniform utexture2D picture;
layout(binding = 1) writeonly buffer Levels { uvec4 levels[]; };

void main()
{
   int x = int(gl_GlobalInvocationID.x);
   ivec2 size = textureSize(picture, 0);
   uvec3 level = uvec3(~0u, 0, 0);
   for (int y = 0; y < size.y; y++) {
      uint value = texelFetch(picture, ivec2(x, y), 0).x;
      level = uvec3(min(level.x, value), max(level.y, value), level.z + value);
   }
   levels[x] = uvec4(level, size.y);
}
