// -T ps_5_0
float4 main(float4 v : V) : SV_Target { min16float m = v.x; return m; }
