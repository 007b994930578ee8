#version 460
// SPDX-License-Identifier: MIT
// A matrix of 4-bit weights times a vector, as in one step of a language model's decoding.
// Each word holds eight weights, and each four words share a scale.

layout(local_size_x = 32) in;

layout(binding = 0) readonly buffer Weights { uint weights[]; };
layout(binding = 1) readonly buffer Scales { float scales[]; };
layout(binding = 2) readonly buffer Vector { vec4 vector[]; };
layout(binding = 3) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint words; };

shared float partial[32];

void main()
{
   uint row = gl_WorkGroupID.x * words, lane = gl_LocalInvocationID.x;
   float sum = 0.0;
   for (uint i = lane; i < words; i += 32) {
      uvec4 pairs = uvec4(weights[row + i]) >> uvec4(0, 8, 16, 24);
      sum += scales[(row + i) / 4] * (dot(vec4(pairs & 15) - 8.0, vector[2 * i]) +
                                      dot(vec4(pairs >> 4 & 15) - 8.0, vector[2 * i + 1]));
   }

   partial[lane] = sum;
   for (uint distance = 16; distance > 0; distance /= 2) {
      barrier();
      if (lane < distance)
         partial[lane] += partial[lane + distance];
   }
   if (lane == 0)
      result[gl_WorkGroupID.x] = partial[0];
}
