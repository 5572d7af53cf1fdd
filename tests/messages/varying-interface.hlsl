// -T ps_5_0
interface I { float f(); };
class A : I { float f() { return 1; } };
class B : I { float f() { return 2; } };
I many[2];
float4 main(float4 v : V) : SV_Target { return many[v.x].f(); }
