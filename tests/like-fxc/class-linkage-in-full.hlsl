// /T ps_5_0
// Arrays of interfaces and of instances, a base class, and objects within an instance.
interface I { float f(float x); float2 g(); };
interface J { float h(); };
class A : I { float3 pad; float2 v; Texture2D t; SamplerState s; float f(float x) { return v.y*x+t.Sample(s,x).x; } float2 g(){return v;} };
class B : I, J { float f(float x) { return x*x; } float2 g(){return 2;} float h(){return 7;} };
class C : A { int k[2]; float f(float x) { return k[x]; } };
class N { float z; };
I one; J unused; I many[3]; J jj;
cbuffer K { float4 q; A a; B b; C cs[2]; N n; }
A ga;
float4 main(float4 p:P) : SV_Target { float r = one.f(p.x); r += many[q.x].f(r) + many[2].g().x + one.g().y; return r + jj.h(); }
