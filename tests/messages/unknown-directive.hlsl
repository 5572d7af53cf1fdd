// -T ps_4_0
#defineKEY 1
float4 main() : SV_Target { return 0; }
