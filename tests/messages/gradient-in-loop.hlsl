// -T ps_5_0
Texture2D t; SamplerState s;
float4 main(float4 p : SV_Position, float2 uv : TEXCOORD0, float2 d : TEXCOORD1) : SV_Target {
  float h = 1;
  for (int i = 0; i < 4; i++) { if (t.Sample(s, uv).x > h) break; uv += d; h -= 0.25; }
  return float4(uv, h, 1);
}
