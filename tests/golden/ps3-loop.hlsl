// -T ps_3_0
int count;
bool is_lit;
float4 main(float4 colour : TEXCOORD0, float2 pixel : VPOS) : COLOR
{
    for (int i = 0; i < count; i++)
        colour += pixel.x;
    if (is_lit)
        colour = -colour;
    return colour;
}
