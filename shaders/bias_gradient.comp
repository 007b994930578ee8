#version 460
// SPDX-License-Identifier: MIT
// The gradient of a layer's bias: the sum of each column over a batch, where the unit was active.

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Gradients { float gradients[]; };
layout(binding = 1) readonly buffer Outputs { float outputs[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint units; uint batch; };

void main()
{
   uint unit = gl_GlobalInvocationID.x;
   if (unit >= units)
      return;

   float sum = 0.0;
   for (uint row = 0; row < batch; row++) {
      if (outputs[row * units + unit] > 0.0)
         sum += gradients[row * units + unit];
   }
   result[unit] = sum;
}
