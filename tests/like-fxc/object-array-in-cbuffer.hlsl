// /T ps_5_0
struct M{Texture2D t;SamplerState s;};cbuffer C{float a;M m;float post;Texture2D u[2];float z;};
float4 main():SV_Target{return m.t.Sample(m.s,a)+post+z+u[0].Load(0);}
