// /T ps_5_0
cbuffer C{float b:packoffset(c2.z);}
float4 main():SV_Target{return b;}
