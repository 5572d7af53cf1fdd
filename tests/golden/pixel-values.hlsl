// -T ps_5_0
float4 main(float4 position : SV_Position, centroid float a : A, noperspective float b : B,
            bool is_front : SV_IsFrontFace, out float depth : SV_Depth) : SV_Target1
{
    if (!is_front)
        discard;
    depth = position.z;
    return float4(a, b, position.xw);
}
