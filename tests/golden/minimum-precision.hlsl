// -T ps_6_0
min16float2 main(min16float a : A, min16int b : B) : SV_Target { return min16float2(a * a, b >> 1); }
