// /T ps_4_0_level_9_3
Texture2D t[1] : register(t2); SamplerState s;
float4 main(float2 uv : UV) : SV_Target { Texture2D one = t[0]; return one.Sample(s, uv); }
