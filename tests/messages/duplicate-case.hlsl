// -T ps_4_0
int mode;
float4 main() : SV_Target { switch (mode) { case 1: return 1; case 1: return 2; } return 0; }
