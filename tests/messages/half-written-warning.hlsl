// -T ps_5_0
float4 main(float4 v : V) : SV_Target { float a; [branch] if (v.x > 0) a = v.y; return a * 2; }
