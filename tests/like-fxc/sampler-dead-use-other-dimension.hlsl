// /T ps_2_0
sampler s : register(s0);
float4 main(float3 t : TEXCOORD0) : COLOR { float4 c = tex2D(s, t.xy); c = texCUBE(s, t); return c; }
