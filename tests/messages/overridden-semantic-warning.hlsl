// -T ps_5_0
struct S { float4 a : A; }; float4 main(S s : B) : SV_Target { return s.a; }
