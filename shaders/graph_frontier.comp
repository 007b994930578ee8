#version 460
// SPDX-License-Identifier: MIT
// One level of a breadth-first search: each unvisited vertex looks for a parent in the frontier.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer FirstEdge { uint first_edge[]; };
layout(binding = 1) readonly buffer Neighbours { uint neighbours[]; };
layout(binding = 2) readonly buffer Frontier { uint frontier[]; };
layout(binding = 3) buffer Parents { uint parents[]; };

void main()
{
   uint vertex = gl_GlobalInvocationID.x;
   if (parents[vertex] != ~0u)
      return;

   for (uint edge = first_edge[vertex]; edge < first_edge[vertex + 1]; edge++) {
      uint other = neighbours[edge];
      if ((frontier[other / 32] >> other % 32 & 1) != 0) {
         parents[vertex] = other;
         break;
      }
   }
}
