#version 460
// SPDX-License-Identifier: MIT
// Picks the most likely token: one workgroup finds the largest of a vocabulary's scores.

layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Scores { float scores[]; };
layout(binding = 1) writeonly buffer Choice { uint choice[]; };
layout(push_constant) uniform Push { uint vocabulary; };

shared float best_scores[256];
shared uint best_tokens[256];

void main()
{
   uint lane = gl_LocalInvocationID.x;
   float best = -1e30;
   uint token = 0;
   for (uint i = lane; i < vocabulary; i += 256) {
      float score = scores[gl_WorkGroupID.x * vocabulary + i];
      if (score > best) {
         best = score;
         token = i;
      }
   }

   best_scores[lane] = best;
   best_tokens[lane] = token;
   for (uint distance = 128; distance > 0; distance /= 2) {
      barrier();
      if (lane < distance && best_scores[lane + distance] > best_scores[lane]) {
         best_scores[lane] = best_scores[lane + distance];
         best_tokens[lane] = best_tokens[lane + distance];
      }
   }
   if (lane == 0)
      choice[gl_WorkGroupID.x] = best_tokens[0];
}
