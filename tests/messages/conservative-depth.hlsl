// -T ps_5_0
void main(float4 p : SV_Position, out float d : SV_DepthGreaterEqual) { d = p.z + 0.1; }
