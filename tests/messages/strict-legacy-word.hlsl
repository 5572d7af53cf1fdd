// -T ps_5_0 -Ges
sampler2D picture;
float4 main(float2 at : AT) : SV_Target { return at.xyxy; }
