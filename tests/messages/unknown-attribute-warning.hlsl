// -T ps_5_0
float4 main(float4 v : V) : SV_Target { [unroll] if (v.x > 0) v *= v; return v; }
