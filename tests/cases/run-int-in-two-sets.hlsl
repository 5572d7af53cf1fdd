// -T ps_3_0
int n;
float4 main(float4 a : TEXCOORD) : COLOR { float4 r = 0; for (int i = 0; i < n; i++) r += a * i; return r + i; }
