// -T ds_5_0
struct Point { float4 position : POSITION; };
[domain("isoline")]
float4 main(OutputPatch<Point, 2> points, float2 at : SV_DomainLocation, float edges[2] : SV_TessFactor) : SV_Position
{
    return lerp(points[0].position, points[1].position, at.x);
}
