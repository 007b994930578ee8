#version 460
// SPDX-License-Identifier: MIT
// Mixes the voices that are playing into a block of sound, each from its place in its sample.

layout(local_size_x = 64) in;

struct Voice {
   uint position;
   uint end;
   float gain;
};

layout(binding = 0) readonly buffer Voices { Voice voices[]; };
layout(binding = 1) readonly buffer Samples { float samples[]; };
layout(binding = 2) writeonly buffer Block { float block[]; };
layout(push_constant) uniform Push { uint count; };

void main()
{
   uint time = gl_GlobalInvocationID.x;
   float sum = 0.0;
   for (uint i = 0; i < count; i++) {
      Voice voice = voices[i];
      if (voice.position + time < voice.end)
         sum += samples[voice.position + time] * voice.gain;
   }
   block[time] = sum;
}
