// -T ps_5_0
#define J(a,b) a##b
float4 main():SV_Target{float k=2;return J(k,);}
