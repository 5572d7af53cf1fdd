// -T ps_5_0
float4 main(float4 v : V) : SV_Target {
    for (int i = 0; i < v.x; i++) v.y *= v.z;
    for (int i = 0; i < v.y; i++) v.x *= v.z;
    return v;
}
