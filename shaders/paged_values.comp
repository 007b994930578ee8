#version 460
// SPDX-License-Identifier: MIT
// The last step of attention while decoding: a weighted sum of values that lie in pages.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Weights { float weights[]; };
layout(binding = 1) readonly buffer Pages { uint pages[]; };
layout(binding = 2) readonly buffer Values { float values[]; };
layout(binding = 3) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint tokens; };

const uint PAGE = 16;

void main()
{
   uint head = gl_WorkGroupID.x;
   float sum = 0.0;
   for (uint token = 0; token < tokens; token++) {
      uint slot = pages[token / PAGE] * PAGE + token % PAGE;
      sum += weights[head * tokens + token] *
             values[(slot * gl_NumWorkGroups.x + head) * 64 + gl_LocalInvocationID.x];
   }
   result[gl_GlobalInvocationID.x] = sum;
}
