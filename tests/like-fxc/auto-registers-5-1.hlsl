// /T ps_5_1
// An array whose first element is not used comes last.
Texture2D a[2]; Texture2D b; Texture2D c[3]; Texture2D d : register(t1); SamplerState s;
float4 main(float2 u : UV) : SV_Target { return c[2].Sample(s,u) + b.Sample(s,u) + a[1].Sample(s,u) + d.Sample(s,u); }
