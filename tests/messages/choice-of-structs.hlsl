// -T ps_5_0
struct S { float a; };
float4 main(float4 p : P) : SV_Target { S a = { p.y }, b = { p.z }; S c = p.x > 0 ? a : b; return c.a; }
