// /T ps_5_0
// What takes no room still ends a row, and so does a change of precision.
struct Empty {};
Buffer<float> buffers[2] : register(t4);
float first : register(c1);
Empty nothing : register(c9);
min16float3 narrow : register(c4);
float wide;
cbuffer Targeted { Texture2D a : register(t8); Texture2D b : register(ps, t0); };
float4 main(min16float4 at : AT) : SV_Target { return at * narrow.x + first + wide + buffers[1][0]; }
