// /T ps_5_0
interface I { float f(); }; class A : I { float v; float f() { return v; } };
I chosen; A a;
float4 main() : SV_Target { return chosen.f(); }
