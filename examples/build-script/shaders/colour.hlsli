float luminance(float3 colour)
{
    return dot(colour, float3(0.2126, 0.7152, 0.0722));
}
