// /T ps_3_0
sampler2D picture;
float steps;
float4 main(float2 at : TEXCOORD0) : COLOR {
    float4 sum = 0;
    for (int i = 0; i < 8 && i < steps; i++) sum += tex2D(picture, at + i * 0.1);
    return sum;
}
