// -T ps_5_0
Texture2D t;
SamplerState s;
float4 main(float4 v : V) : SV_Target { for (int i = 0; i < v.w; i++) v.xy += t.Sample(s, v.xy).xy; return v; }
