// -T ps_5_0
float4 main(min16int i : I) : SV_Target { return i / 3; }
