#version 460
// SPDX-License-Identifier: MIT
// Counts the leaves of a tree of intervals that hold each point. The whole wave walks the tree
// together, so its stack is the same in every lane.
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x = 64) in;

layout(binding = 0) uniform Tree { ivec4 nodes[128]; }; // x: centre, y: radius
layout(binding = 1) readonly buffer Points { int points[]; };
layout(binding = 2) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Push { uint first_leaf; };

void main()
{
   int point = points[gl_GlobalInvocationID.x];
   uint count = 0;
   uint stack[16];
   int top = 0;

   stack[top++] = 1;
   while (top > 0) {
      uint node = stack[--top];
      bool inside = abs(point - nodes[node].x) <= nodes[node].y;
      if (node >= first_leaf) {
         count += uint(inside);
      } else if (subgroupAny(inside)) {
         stack[top++] = 2 * node + 1;
         stack[top++] = 2 * node;
      }
   }
   counts[gl_GlobalInvocationID.x] = count;
}
