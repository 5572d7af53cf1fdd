// -T vs_5_0
cbuffer Bones : register(b0) { float4 bones[12]; };
float4 main(uint i : BLENDINDICES) : SV_Position { return bones[i]; }
