// -T ps_5_0 -E ps
void vs(float4 p : POSITION, out float4 o : SV_Position, out float4 t : TEXCOORD0) { o = p; t = p; }
float4 ps(float4 o : SV_Position, float2 t : TEXCOORD0) : SV_Target { return t.xyxy; }
