// -T ps_5_0
float4 main(float4 v : V) : SV_Target { float4 r = v; if (v.x > 0) half r = 1; return r; }
