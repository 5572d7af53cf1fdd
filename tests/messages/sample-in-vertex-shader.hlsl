// -T vs_4_0
Texture2D image;
SamplerState smooth;
float4 main(float2 uv : UV) : SV_Position { return image.Sample(smooth, uv); }
