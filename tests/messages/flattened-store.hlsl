// -T ps_5_0
RWBuffer<int> o : register(u1);
float4 main(float4 v : V) : SV_Target { [flatten] if (v.x > 0) o[0] = 1; return v; }
