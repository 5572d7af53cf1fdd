// -T ps_2_0
sampler2D base;
float4 tint;
float4 main(float2 uv : TEXCOORD0, float4 light : COLOR0) : COLOR { return tex2D(base, uv) * light + tint; }
