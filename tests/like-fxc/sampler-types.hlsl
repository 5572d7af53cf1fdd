// /T ps_3_0
// The constant table has the declared type and length.
sampler1D line_sampler;
sampler many[3];
Texture2D picture;
SamplerState state;
float4 main(float2 uv : TEXCOORD1) : COLOR { return tex1D(line_sampler, uv.x) + tex2D(many[0], uv) + picture.Sample(state, uv); }
