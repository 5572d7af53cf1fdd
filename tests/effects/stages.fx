// fx_5_0
// The stages of Direct3D 11.
struct V { float3 p : POSITION; }; struct T { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; }; float f; RWTexture2D<float4> o; StructuredBuffer<V> sb; groupshared float4 cache[64]; AppendStructuredBuffer<V> ap;
struct L { float4 a; float3 d; float pad; }; cbuffer c { L gl[3]; };
V VS(V v) { return v; } T C(InputPatch<V,3> p) { T t = (T)f; return t; }
[domain("tri")][partitioning("fractional_odd")][outputtopology("triangle_cw")][outputcontrolpoints(3)][patchconstantfunc("C")] V HS(InputPatch<V,3> p, uint i : SV_OutputControlPointID) { return p[i]; }
[domain("tri")] float4 DS(T t, float3 b : SV_DomainLocation, const OutputPatch<V,3> p) : SV_Position { return float4(b.x * p[0].p + b.y * p[1].p, 1); }
float4 PS(uniform int n, uniform bool a = true) : SV_Target { float4 c = 0; [unroll] for (int i = 0; i < n; ++i) c += gl[i].a; return a ? c : -c; }
[numthreads(64,1,1)] void CS(int3 g : SV_GroupThreadID, uniform float k) { cache[g.x] = sb[g.x].p.xyzz * k; GroupMemoryBarrierWithGroupSync(); o[g.xy] = cache[63 - g.x]; }
technique11 Tess { pass P0 { SetVertexShader(CompileShader(vs_5_0, VS())); SetHullShader(CompileShader(hs_5_0, HS())); SetDomainShader(CompileShader(ds_5_0, DS())); SetGeometryShader(NULL); SetPixelShader(CompileShader(ps_5_0, PS(3, false))); } pass P1 { SetPixelShader(CompileShader(ps_5_0, PS(2))); } }
technique11 Blur { pass P0 { SetVertexShader(NULL); SetPixelShader(NULL); SetComputeShader(CompileShader(cs_5_0, CS(2))); } }
