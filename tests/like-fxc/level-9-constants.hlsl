// /T vs_4_0_level_9_1
// A buffer that is indexed comes first, from its first row on.
cbuffer Frame { float4 unused, scale; }
cbuffer Bones { float4 before; float4 bones[3]; int4 factor; }
float4 main(float4 p : POSITION) : SV_Position { return bones[p.x] * factor * scale; }
