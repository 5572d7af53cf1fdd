// -T ps_5_0
Texture2D picture;
SamplerState linearly;
float4 main(float2 at : AT) : SV_Target {
    float4 sum = 0;
    for (int i = -7; i < 8; i++)
        for (int j = -7; j < 8; j++) sum += picture.SampleLevel(linearly, at, 0, int2(i, j));
    return sum;
}
