// -T ps_4_0
float numbers[2];
float4 main() : SV_Target { return numbers[2]; }
