// /T vs_2_0
int n; float4 k;
float4 main(float4 p : POSITION, float4 w : BLENDWEIGHT) : POSITION {
    float a[4] = (float[4])w;
    for (int i = 0; i < n - 1; i++) p += k * a[i];
    return p;
}
