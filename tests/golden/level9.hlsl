// -T ps_4_0_level_9_1
Texture2D image;
SamplerState smooth;
float4 main(float2 uv : TEXCOORD) : SV_Target { return image.Sample(smooth, uv); }
