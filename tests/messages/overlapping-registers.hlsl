// -T ps_4_0
Texture2D first : register(t0);
Texture2D second : register(t0);
float4 main() : SV_Target { return first.Load(0) + second.Load(0); }
