// -T ps_4_0
int n; float4 main(float2 u:TEXCOORD0) : SV_Target { float s=0; [loop] for (int i=0;i<n;i++) s+=u.x; return s; }
