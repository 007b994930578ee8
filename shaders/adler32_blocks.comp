#version 460
// SPDX-License-Identifier: MIT
// The Adler-32 checksum of each block of a file, one block for each invocation.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Data { uint data[]; };
layout(binding = 1) readonly buffer Starts { uint starts[]; };
layout(binding = 2) writeonly buffer Sums { uint sums[]; };

void main()
{
   uint block = gl_GlobalInvocationID.x;
   uint low = 1, high = 0;
   for (uint i = starts[block]; i < starts[block + 1]; i++) {
      low += bitfieldExtract(data[i / 4], int(i % 4 * 8), 8);
      high += low;
   }
   sums[block] = high % 65521 << 16 | low % 65521;
}
