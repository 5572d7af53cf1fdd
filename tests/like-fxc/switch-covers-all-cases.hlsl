// /T ps_5_0
float pick(uint n) { switch (int(n) & 1) { case 0: return 2; case 1: return 5; } }
float4 main(uint n : N) : SV_Target { return pick(n); }
