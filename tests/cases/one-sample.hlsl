// -T ps_5_0
Texture2DMS<float4, 1> image;
float4 main(int2 at : AT) : SV_Target { return image.Load(at, 0); }
