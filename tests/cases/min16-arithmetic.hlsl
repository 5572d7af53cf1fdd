// -T ps_6_0
Texture2D<min16float4> narrow;
Texture2D<float4> wide;
RWTexture2D<min16float4> copy : register(u2);
SamplerState linearSampler;
cbuffer Counts { uint rounds; };

float2 main(min16float4 tint : TINT, float2 uv : UV, nointerpolation min16uint2 cell : CELL,
            out min16uint index : SV_Target1) : SV_Target {
  min16float4 colour = narrow.Sample(linearSampler, uv) * tint;
  copy[uint2(uv)] = colour;
  min16float light = dot(colour.xyz, tint.xyz);
  [loop] for (uint round = 0; round < (rounds & 3); round++) light = light * tint.x + (min16float)uv.x;
  index = cell.x * cell.y + 5;
  light = light < colour.w ? colour.x : tint.y;
  return float2(ddx(light), wide.Sample(linearSampler, uv).x * uv.y);
}
