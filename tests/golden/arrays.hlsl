// -T ps_4_0
static const float weights[3] = { 0.25, 0.5, 2 };
float main(uint2 index : INDEX, float a : A) : SV_Target
{
    float local[2] = { 1, 2 };
    local[index.x] = a;
    return local[index.y] * weights[index.x];
}
