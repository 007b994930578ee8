#version 460
// SPDX-License-Identifier: MIT
// Finds the cheapest way to code each block as runs of one to three symbols, in one of four codes.

layout(local_size_x = 64) in;

// For each position and code, a byte with the price of each length of run.
layout(binding = 0) readonly buffer Prices { uvec4 prices[]; };
layout(binding = 1) writeonly buffer Result { uvec2 results[]; };
layout(push_constant) uniform Push { uint num_blocks, block_size; };

struct Step { uint cost, choice; };

void main()
{
   uint block = gl_GlobalInvocationID.x;
   Step steps[68];
   for (uint i = 0; i < block_size + 4; i++)
      steps[i] = Step(i == 0 ? 0 : 1 << 30, 0);

   for (uint i = 0; i < block_size; i++) {
      uvec4 here = prices[i * num_blocks + block];
      for (uint code = 0; code < 4; code++) {
         for (int run = 1; run <= 3; run++) {
            uint cost = steps[i].cost + bitfieldExtract(here[code], 8 * run, 8);
            if (cost < steps[i + run].cost)
               steps[i + run] = Step(cost, code * 4 + run);
         }
      }
   }

   uint digest = 0;
   for (uint i = block_size; i > 0; i -= steps[i].choice & 3)
      digest = digest * 17 + steps[i].choice;
   results[block] = uvec2(steps[block_size].cost, digest);
}
