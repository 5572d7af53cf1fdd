// -T vs_2_0
float4 bones[8];
float4 main(float index : BLENDINDICES) : POSITION { return bones[index]; }
