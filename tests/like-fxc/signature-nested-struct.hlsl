// /T ps_5_0
// A struct starts a register.
struct Inner { float2 b : B; };
struct In { float2 a : A; Inner inner; };
float4 main(In i) : SV_Target { return float4(i.a, i.inner.b); }
