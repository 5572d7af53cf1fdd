// -T vs_1_1
float4x2 transform;
float4 main(float4 position : POSITION, out float fog : FOG) : POSITION
{
    fog = position.z;
    return mul(position, transform).xyxy;
}
